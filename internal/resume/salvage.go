package resume

// Salvage is children of an earlier run that lie outside its directory, laid out
// as they would have been inside it.
type Salvage struct {
	Dir      string
	Children map[string]bool // by directory, relative to Dir
}

// AddSalvage offers, beside each item that may be carried, the copy of it that
// find has for its run. find is asked once for each run.
func (p *Plan) AddSalvage(find func(run string) (Salvage, error)) (err error) {
	found := map[string]Salvage{}
	for _, step := range p.Steps {
		for id, offers := range step.Items {
			var all []Item
			for _, offer := range offers {
				salvage, known := found[offer.Run]
				if !known {
					if salvage, err = find(offer.Run); err != nil {
						return err
					}
					found[offer.Run] = salvage
				}
				if all = append(all, offer); salvage.Children[offer.At.ChildDir(offer.Call)] {
					offer.ItemOrigin = &ItemOrigin{Origin{offer.Run, salvage.Dir}, offer.At}
					all = append(all, offer)
				}
			}
			step.Items[id] = all
		}
	}
	return nil
}

package inspect

import "bot/internal/record"

// EachEvent reads the record again, as far as Open judged it. So a record of
// any size is shown in flat memory, and a bad one not at all.
func (r *Run) EachEvent(visit func(record.Line) error) error {
	file, err := record.Open(r.Dir(), r.Child)
	if err != nil {
		return err
	}
	defer file.Close()
	reader := record.NewReader(file)
	for range r.Events {
		line, err := reader.Next()
		if err == nil {
			err = visit(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

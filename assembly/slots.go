package assembly

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bot/internal/document"
	"bot/internal/envvar"
	"bot/internal/files"
)

// DeclaredSlots names the slots of the target's ASSEMBLY.md, and reads nothing
// else. Whatever stops it is left for Read to report.
func DeclaredSlots(inv Invocation) []string {
	target, ok := new(faults).locate(inv)
	if !ok {
		return nil
	}
	var data []byte
	err := unpacked(target.dir, target.packed, func(dir string) (err error) {
		data, _, err = files.Read(filepath.Join(dir, assemblyFile), MaxDocumentBytes, 0)
		return err
	})
	if err != nil {
		return nil
	}
	doc, err := document.Parse(data)
	if err != nil {
		return nil
	}
	slots, _ := doc.Front.Get("slots")
	names := make([]string, len(slots.Fields))
	for i, field := range slots.Fields {
		names[i] = field.Key
	}
	return names
}

// declareSlots puts the sound declarations in the plan.
func (r *reader) declareSlots(fields document.Mapping) {
	if len(fields) == 0 {
		return
	}
	env := envvar.Parse(r.inv.Environ)
	claims := map[string]int{}
	for _, field := range fields {
		claims[strings.ToUpper(field.Key)]++
	}
	for _, field := range fields {
		slot := Slot{Name: field.Key, Env: strings.ToUpper(field.Key)}
		_, exported := env[slot.Env]
		if why := whyReserved(slot, claims[slot.Env], exported); why != "" {
			r.refuse(SlotReserved, assemblyFile, "Line %d: Rename the slot %s: %s.", field.Line, brief(slot.Name), why)
		} else if want := folded(&slot.Description)(field.Value); want != "" {
			r.refuse(ValueInvalid, assemblyFile, "Line %d: Describe the slot %s in %s.", field.Line, brief(slot.Name), want)
		} else {
			r.plan.Slots = append(r.plan.Slots, slot)
		}
	}
	slices.SortFunc(r.plan.Slots, func(a, b Slot) int { return cmp.Compare(a.Name, b.Name) })
}

func whyReserved(slot Slot, claims int, exported bool) string {
	const letters = "_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	switch {
	case slot.Name == "" || !strings.Contains(letters, slot.Name[:1]) || strings.Trim(slot.Name, letters+"0123456789") != "":
		return "a name is ASCII letters, digits and underscores, and does not start with a digit"
	case slices.Contains([]string{"INPUT", "OUTPUT", "TMP", "SKILLS", "SUBFLOWS", "PWD", "TMPDIR", "BOT_HOME", "BOT_RUN_ID"}, slot.Env):
		return "$" + slot.Env + " belongs to the runtime"
	case slices.Contains([]string{"correlation", "help", "home", "in", "json", "script", "intelligence", "timeout", "retries"}, slot.Name):
		return "--" + slot.Name + " is already an option"
	case claims > 1:
		return "another slot is also exported as $" + brief(slot.Env)
	case exported:
		return "$" + slot.Env + " is already set in the environment"
	}
	return ""
}

// supplySlots matches the flags that are no option to the declared slots. It
// reports whether all of them were known.
func (r *reader) supplySlots(flags []Flag, declared document.Mapping) bool {
	allKnown := true
	supplied := map[string]string{}
	for _, flag := range flags {
		if _, ok := declared.Get(flag.Name); ok {
			supplied[flag.Name] = flag.Value
			continue
		}
		allKnown = false
		r.refuse(KeyUnknown, "--"+flag.Name, "%s", r.unknown("option", "--", flag.Name, "", r.flagNames))
	}
	for i := range r.plan.Slots {
		slot := &r.plan.Slots[i]
		value, given := supplied[slot.Name]
		slot.Path = absolute(r.inv.CallerDir, value)
		switch {
		case !given:
			r.refuse(SlotMissing, "--"+slot.Name, "Pass --%s PATH: %s", slot.Name, slot.Description)
		case value == "":
			r.refuse(RequestInvalid, "--"+slot.Name, "Give --%s a path.", slot.Name)
		default:
			if _, err := os.Stat(slot.Path); err != nil {
				r.refuse(PathMissing, value, "Give --%s a path that exists.%s", slot.Name, unexpanded(value))
			}
		}
	}
	return allKnown
}

func (r *reader) flagNames() []string {
	names := r.keyNames(new(Options).keys(RungCommand))
	for _, slot := range r.plan.Slots {
		names = append(names, slot.Name)
	}
	for i, name := range names {
		names[i] = "--" + name
	}
	return names
}

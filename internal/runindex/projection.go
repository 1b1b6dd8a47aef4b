package runindex

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"bot/internal/failure"
)

// Fielded is a row of any listing that takes --fields.
type Fielded interface{ Field(name string) any }

// Projection encodes as an object with the chosen fields of a row, in order.
type Projection struct {
	row    Fielded
	fields []string
}

// ProjectOne chooses fields of a row.
func ProjectOne(row Fielded, fields []string) Projection { return Projection{row, fields} }

// MarshalJSON keeps the order of the fields, which a map would not.
func (p Projection) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(p.fields))
	for i, field := range p.fields {
		value, err := json.Marshal(p.row.Field(field))
		if err != nil {
			return nil, err
		}
		members[i] = append([]byte(`"`+field+`":`), value...)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// ChooseFields reads the value of --fields for any subject, such as "a run", and its fields.
func ChooseFields(subject, list string, known []string) ([]string, error) {
	var fields []string
	for field := range strings.SplitSeq(list, ",") {
		field = strings.TrimSpace(field)
		switch {
		case !slices.Contains(known, field):
			return nil, failure.Request("field-unknown", "%s has no field %q; choose from %s", subject, field, strings.Join(known, ", "))
		case slices.Contains(fields, field):
			return nil, failure.Request("value-invalid", "--fields names %s twice; keep one", field)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

package runindex

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"bot/internal/failure"
	"bot/internal/inspect"
)

// Fields are the fields of a row that the format defines, in its order.
func Fields() []string {
	return []string{"id", "assembly", "flow", "startedAt", "endedAt", "duration", "state", "exit", "cause", "tokens", "tokensStatus"}
}

// AllFields adds those that a row has only on request.
func AllFields() []string { return append(Fields(), "cost", "continuedFrom", "skimmed") }

// ParseFields reads the value of --fields.
func ParseFields(list string) ([]string, error) { return ChooseFields("a run", list, AllFields()) }

// ChooseFields is ParseFields for any subject, such as "a run", and its fields.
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

// Field is the value of a field as a document gives it.
func (row *Row) Field(name string) any {
	switch name {
	case "id":
		return row.ID
	case "assembly":
		return inspect.Optional(row.Assembly)
	case "flow":
		return inspect.Optional(row.Flow)
	case "startedAt":
		return inspect.Optional(row.StartedAt)
	case "endedAt":
		return inspect.Optional(row.EndedAt)
	case "duration":
		return row.Duration
	case "state":
		return row.State
	case "exit":
		return row.Exit
	case "cause":
		return inspect.Optional(row.Cause)
	case "tokens":
		return row.Tokens
	case "tokensStatus":
		return inspect.TokensStatus(row.Partial)
	case "cost":
		return row.Cost
	case "continuedFrom":
		return inspect.Optional(row.ContinuedFrom)
	case "skimmed":
		return row.Skimmed
	}
	return nil
}

// Fielded is a row of any listing that takes --fields.
type Fielded interface{ Field(name string) any }

// Projection encodes as an object with the chosen fields of a row, in order.
type Projection struct {
	row    Fielded
	fields []string
}

// ProjectOne chooses fields of a row.
func ProjectOne(row Fielded, fields []string) Projection { return Projection{row, fields} }

// Project chooses fields of every row. Beside the format's own, a row that was
// skimmed says so.
func Project(rows []Row, fields []string) []Projection {
	projected := make([]Projection, len(rows))
	for i := range rows {
		projected[i] = Projection{&rows[i], fields}
		if rows[i].Skimmed && slices.Equal(fields, Fields()) {
			projected[i].fields = append(Fields(), "skimmed")
		}
	}
	return projected
}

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

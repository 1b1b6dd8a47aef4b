package runindex

import (
	"slices"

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

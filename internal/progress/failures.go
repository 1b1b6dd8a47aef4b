package progress

import (
	"regexp"
	"strings"

	"bot/internal/inspect"
	"bot/internal/record"
)

// Failures groups a FANOUT's failed items as `bot run items` does, and counts
// the items in no group that is given.
func (t *Tally) Failures(fanout *record.Fanout) (groups []inspect.FailureGroup, others int) {
	if fanout.Count(record.ItemFailed) == 0 {
		return nil, 0
	}
	page, err := (&inspect.Run{Fold: &t.Fold}).Items(inspect.ItemQuery{Stage: fanout.Start.Stage, Limit: 1})
	if err != nil {
		return nil, fanout.Count(record.ItemFailed)
	}
	return page.Failures, page.FailuresOmitted
}

// Members gives the failed items of each group: those with its very reason, and
// those whose reason fills in its placeholders.
func Members(fanout *record.Fanout, groups []inspect.FailureGroup) [][]*record.Item {
	placeholders := strings.NewReplacer("<item>", `[\pL\p{Nd}_-]+`, "<id>", `[\pL\p{Nd}_-]+`)
	patterns := make([]*regexp.Regexp, len(groups))
	for i, group := range groups {
		if quoted := regexp.QuoteMeta(group.Reason); placeholders.Replace(quoted) != quoted {
			patterns[i], _ = regexp.Compile("^" + placeholders.Replace(quoted) + "$") // without one, only the very reason matches
		}
	}
	groupOf := func(item *record.Item) (found int) {
		found = -1
		for i, group := range groups {
			switch {
			case group.Cause != item.Cause:
			case group.Reason == item.Reason:
				return i
			case found < 0 && patterns[i] != nil && patterns[i].MatchString(item.Reason):
				found = i
			}
		}
		return found
	}
	members := make([][]*record.Item, len(groups))
	for i := range fanout.Items {
		if item := &fanout.Items[i]; item.State == record.ItemFailed {
			if group := groupOf(item); group >= 0 {
				members[group] = append(members[group], item)
			}
		}
	}
	return members
}

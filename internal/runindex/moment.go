package runindex

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// ParseMoment reads a time, a date or a span before now. What has no zone is in
// UTC, as run names are. A date is its first instant, or with dayEnd its last.
func ParseMoment(typed string, now time.Time, dayEnd bool) (time.Time, error) {
	typed = strings.TrimSpace(typed)
	if date, err := time.Parse(time.DateOnly, typed); err == nil {
		if dayEnd {
			date = date.Add(day - time.Nanosecond)
		}
		return date, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.Parse(layout, strings.Replace(typed, " ", "T", 1)); err == nil {
			return moment, nil
		}
	}
	if span, ok := parseSpan(typed); ok {
		return now.Add(-span), nil
	}
	return time.Time{}, errors.New("give a time (2027-01-02T14:22:08Z), a date (2027-01-02) or a span before now (90m, 2h, 7d, 4w)")
}

func parseSpan(typed string) (time.Duration, bool) {
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(typed, suffix); ok {
			count, err := strconv.ParseFloat(number, 64)
			span := count * float64(unit)
			return time.Duration(span), err == nil && span >= 0 && span < math.MaxInt64
		}
	}
	span, err := time.ParseDuration(typed)
	return span, err == nil && span >= 0
}

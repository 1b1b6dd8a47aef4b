// Package cursor spells the place where a page stopped as one word for --after.
package cursor

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"bot/internal/failure"
	"bot/internal/files"
)

type envelope[Place any] struct {
	Listing string `json:"l"`
	Place   Place  `json:"p"`
}

// Encode returns the cursor of a place in the named listing.
func Encode[Place any](listing string, place Place) string {
	data, _ := json.Marshal(envelope[Place]{listing, place}) // places are strings and numbers
	return base64.RawURLEncoding.EncodeToString(data)
}

// Decode returns the place in a cursor of the named listing. No cursor is the
// zero place.
func Decode[Place any](listing, word string) (Place, error) {
	var read envelope[Place]
	if word == "" {
		return read.Place, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(word)
	if err != nil || json.Unmarshal(data, &read) != nil || read.Listing != listing {
		return read.Place, failure.New(failure.CursorInvalid, "cursor-malformed",
			"--after is not a cursor of this listing; pass the one that its last page gave, or leave it out to start again")
	}
	return read.Place, nil
}

// Key is a short name for a listing, or for a set of things listed.
func Key(parts ...string) string {
	return files.Sum([]byte(strings.Join(parts, "\x00"))).SHA256[:12]
}

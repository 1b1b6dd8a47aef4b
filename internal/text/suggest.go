package text

import "strings"

// longestSuggested bounds the quadratic comparison; nobody mistypes a longer name.
const longestSuggested = 128

// Suggest returns the known name that word most likely misspells, or "" when
// none is close. Case is ignored, and the earlier of two equal names wins.
func Suggest(word string, known []string) string {
	if word == "" || len(word) > longestSuggested {
		return ""
	}
	typed := []rune(strings.ToLower(word))
	best, bestDistance := "", min(max(len(typed)/3, 1), 3)+1
	for _, name := range known {
		candidate := []rune(strings.ToLower(name))
		if gap := len(candidate) - len(typed); max(gap, -gap) >= bestDistance {
			continue
		}
		if d := distance(typed, candidate); d < bestDistance && d < max(len(typed), len(candidate)) {
			best, bestDistance = name, d
		}
	}
	return best
}

// distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitute := previous[j-1]
			if a[i-1] != b[j-1] {
				substitute++
			}
			row[j] = min(previous[j]+1, row[j-1]+1, substitute)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

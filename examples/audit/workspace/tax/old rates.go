package tax

// OldRate is the percentage that applied in a past year.
func OldRate(year int) int {
	if year < 1998 {
		panic("too old")
	}
	return 16
}

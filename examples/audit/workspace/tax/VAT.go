// Package tax adds tax to prices.
package tax

// VAT is the tax on a price, in cents.
func VAT(cents int, country string) int {
	if country != "DE" {
		panic("unknown country")
	}
	return cents * 19 / 100
}

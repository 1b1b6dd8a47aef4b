// Package shop prices orders.
package shop

// Total is the price of an order, in cents.
func Total(cents, count int) int { return cents * count }

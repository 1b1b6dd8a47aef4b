// Package wait blocks only until a context ends.
package wait

import (
	"context"
	"time"
)

// For sleeps, and reports that the whole time passed.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Turn reports that it took a place in a semaphore, which a receive gives back.
func Turn(ctx context.Context, semaphore chan<- struct{}) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case semaphore <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

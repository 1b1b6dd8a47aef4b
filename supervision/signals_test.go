package supervision

import (
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnEchoIsNoSecondSignal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent, caught := make(chan os.Signal), make(chan os.Signal, 4)
		go dropEchoes(sent, caught)
		defer close(sent)
		for _, step := range []struct {
			after time.Duration
			want  int
		}{{0, 1}, {time.Millisecond, 1}, {echo, 2}} {
			time.Sleep(step.after)
			sent <- syscall.SIGTERM
			synctest.Wait()
			if len(caught) != step.want {
				t.Fatalf("with one more after %v, %d were caught, want %d", step.after, len(caught), step.want)
			}
		}
	})
}

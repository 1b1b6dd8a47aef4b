package wire

import "testing"

func TestMaskHidesASecretThatHoldsAnother(t *testing.T) {
	access := Access{Secrets: []string{"", "x", "inner-key", "outer-inner-key-tail"}}
	if got := access.mask("x sent outer-inner-key-tail and inner-key"); got != "x sent [redacted] and [redacted]" {
		t.Error(got)
	}
}

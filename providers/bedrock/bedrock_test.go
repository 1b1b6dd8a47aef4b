package bedrock

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"bot/providers"
	"bot/providers/internal/wire"
)

// unplugged notes where a request would go, and sends nothing.
type unplugged struct{ asked string }

func (u *unplugged) RoundTrip(r *http.Request) (*http.Response, error) {
	u.asked = r.URL.String()
	return nil, errors.New("unplugged")
}

func TestAddress(t *testing.T) {
	for _, c := range []struct{ id, region, want string }{
		{"a.b-v1:0", "ap-south-1", "https://bedrock-runtime.ap-south-1.amazonaws.com/model/a.b-v1%3A0/converse-stream"},
		{"m", "cn-north-1", "https://bedrock-runtime.cn-north-1.amazonaws.com.cn/model/m/converse-stream"},
		{"eu.m", "", "https://bedrock-runtime.eu-central-1.amazonaws.com/model/eu.m/converse-stream"},
		{"arn:aws:bedrock:eu-west-3:1:p/x", "us-east-1", "https://bedrock-runtime.eu-west-3.amazonaws.com/model/arn%3Aaws%3Abedrock%3Aeu-west-3%3A1%3Ap%2Fx/converse-stream"},
		{"m", "", ""},
	} {
		host := &unplugged{}
		opened, err := open(wire.Config{
			Info: providers.Info{ID: c.id}, Client: &http.Client{Transport: host}, Idle: time.Minute,
			Access: func(context.Context) (*wire.Access, error) { return &wire.Access{}, nil },
		}, wire.Ambient{Keyed: true, Env: map[string]string{"AWS_REGION": c.region}})
		if err == nil {
			_, err = opened.Complete(t.Context(), &providers.Request{})
		}
		if got := host.asked; got != c.want {
			t.Errorf("%s in %q: got %q, %v", c.id, c.region, got, err)
		}
	}
}

package fleet

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/record"
)

// vet only reads its arguments; nothing here is dialled.
func TestOnlyLoopbackGoesWithoutTLSAndCredentials(t *testing.T) {
	for _, c := range []struct{ typed, credentials, want string }{
		{"nats://127.0.0.1:4222", "", ""},
		{"localhost:4222, [::1]:4222", "", ""},
		{"nats://broker.invalid", "a.creds", "needs TLS"},
		{"nats://127.0.0.1,nats://localhost.invalid", "a.creds", "needs TLS"},
		{"nats://127.0.0.1@broker.invalid", "", "needs TLS"},
		{"tls://broker.invalid", "", "needs NATS credentials"},
		{"tls://me:pw@a.invalid,tls://b.invalid", "", "needs NATS credentials"},
		{"tls://broker.invalid", "a.creds", ""},
		{"tls://token@broker.invalid", "", ""},
	} {
		address, err := ParseAddress(c.typed)
		if err == nil {
			_, err = Access{Address: address, Credentials: c.credentials}.vet()
		}
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", c.typed, err, c.want)
		}
	}
}

func TestAnAddressPrintsNoSecret(t *testing.T) {
	address, err := ParseAddress("tls://me:p%40ss@a.invalid:1,token@127.0.0.1")
	if err != nil || address.String() != "tls://a.invalid:1,nats://127.0.0.1" || !slices.Equal(address.Secrets(), []string{"p@ss", "token"}) {
		t.Errorf("got %v with %q, and %v", address, address.Secrets(), err)
	}
	for _, typed := range []string{"tls://me:12/34@a.invalid", "tls://me:12#34@a.invalid", "tls://me:12?34@a.invalid", "http://a.invalid", "nats://"} {
		if address, err := ParseAddress(typed); err == nil {
			t.Errorf("%s was read as %s", typed, address)
		}
	}
}

func TestSpendingIsCountedOnceInAnyOrder(t *testing.T) {
	var told []Shift
	for _, id := range []string{"a", "b"} {
		for turns := range int64(20) {
			shift := Shift{ID: id, Spent: record.Usage{Tokens: record.Tokens{Input: turns, Total: turns}, CostUSD: new(float64(turns) / 4)}}
			told = append(told, shift, shift)
		}
	}
	for seed := range uint64(50) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(told), func(i, j int) { told[i], told[j] = told[j], told[i] })
		var roster Roster
		var sum record.Usage
		for _, shift := range told {
			sum = sum.Plus(roster.Account(shift))
		}
		if sum.Total != 38 || sum.Input != 38 || sum.Cost() != 9.5 || roster.Spent.Tokens != sum.Tokens {
			t.Fatalf("seed %d: counted %+v and $%g", seed, sum.Tokens, sum.Cost())
		}
	}
}

func TestClaims(t *testing.T) {
	var roster Roster
	var losses Losses
	began, holder := time.Now(), CheckIn{Shift: Shift{ID: "a"}, Slow: []string{"k"}}
	roster.Account(holder.Shift)
	roster.Attend(holder, began)
	for i, step := range []struct {
		after, uptime time.Duration
		delivery      uint64
		alone         bool
		want          Verdict
	}{
		{Beat, time.Hour, 2, false, Later}, // its worker lives
		{lease, Beat, 3, false, Later},     // nobody has had time to check in
		{lease, time.Hour, 4, false, Go},
		{lease, time.Hour, 4, false, Go}, // asked again
		{lease, time.Hour, 5, false, Alone},
		{lease, time.Hour, 5, true, Go},
		{lease, time.Hour, 6, true, Go},
		{lease, time.Hour, 7, true, Drop},
	} {
		if got := roster.Judge(Claim{Key: "k", Delivery: step.delivery, Alone: step.alone}, &losses, began.Add(step.after), step.uptime); got != step.want {
			t.Fatalf("step %d: got %s, want %s", i, got, step.want)
		}
	}
}

func TestOnlyASoundResultIsVerified(t *testing.T) {
	asked, answer := files.Sum([]byte("{}")), files.Sum([]byte("yes"))
	want := &record.RunStart{Run: "1", Flow: "f", AssemblyHash: "aa", Request: record.Request{Ref: record.Ref{Path: "request.json", SHA256: asked.SHA256}, Bytes: 2}}
	flow := &assembly.Flow{Steps: assembly.Sequence{&assembly.Stage{Agent: assembly.Agent{Step: assembly.Step{ID: "01-s", Name: "s"}}, Ext: ".txt"}}}
	const head = `{"ts":"2027-01-02T03:04:05.000Z","event":`
	sound := map[string]string{"request.json": "{}", "output.txt": "yes", record.FileName: head +
		`"run_start","record":1,"run":"1","flow":"f","assembly_hash":"aa","request":{"path":"request.json","sha256":"` + asked.SHA256 + `","bytes":2}}` + "\n" +
		head + `"stage_start","stage":"01-s","retry":1}` + "\n" +
		head + `"stage_end","stage":"01-s","retry":1,"exit":0,"cause":"success","sealed":true,"judged":true,"output":{"path":"output.txt","sha256":"` + answer.SHA256 + `"}}` + "\n" +
		head + `"run_end","exit":0,"cause":"success"}` + "\n"}
	for _, c := range []struct{ file, from, to, want string }{
		{"", "", "", ""},
		{"output.txt", "yes", "no", "recorded hash"},
		{"request.json", "{}", "[]", "recorded hash"},
		{record.FileName, `"aa"`, `"bb"`, "another request or assembly"},
		{record.FileName, asked.SHA256, answer.SHA256, "another request or assembly"},
		{record.FileName, `"success"}` + "\n", `"success"}`, "unfinished"},
		{record.FileName, `"stage_start"`, `"stage_start`, "line 2"},
		{record.FileName, `"sealed":true`, `"sealed":false`, "sealed no output"},
		{record.FileName, `"output.txt"`, `"../output.txt"`, "outside"},
	} {
		dir := t.TempDir()
		for name, content := range sound {
			if name == c.file {
				content = strings.Replace(content, c.from, c.to, 1)
			}
			if err := os.WriteFile(dir+"/"+name, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		verified, err := Verify(dir, want, flow)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) || err == nil && verified.Output.Bytes != 3 {
			t.Errorf("%s with %s: got %v, want %q", c.file, c.to, err, c.want)
		}
	}
}

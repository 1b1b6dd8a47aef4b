package conversation

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"bot/providers"
)

func work(c *Conversation, id string, said int, results ...int) {
	content := []providers.Block{providers.Text(strings.Repeat("s", said))}
	for i := range results {
		content = append(content, providers.ToolCall(fmt.Sprint(id, "-", i), "read", nil))
	}
	c.Add(providers.Assistant(providers.Info{}, content, providers.StopToolUse))
	for i, size := range results {
		c.Add(providers.ToolResult(content[i+1], []providers.Block{providers.Text(strings.Repeat("r", size))}, false))
	}
}

func TestCompactionFitsTheWindowAndKeepsPairs(t *testing.T) {
	for seed := range uint64(40) {
		chance := rand.New(rand.NewPCG(seed, 0))
		window, first := 8000+chance.IntN(100_000), providers.User("the input")
		c := New("the instruction", nil)
		c.Add(first)
		for turn := range 150 {
			results := make([]int, 1+chance.IntN(3))
			for i := range results {
				results[i] = 1 + chance.IntN(50_000)>>chance.IntN(8)
			}
			work(&c, fmt.Sprint(turn), chance.IntN(4000), results...)
			if c.Full(window) {
				c.Shrink(window)
				if older := c.Older(window); c.Crowded(window) && older != nil {
					if older.Ask.Tokens() > window*3/4 {
						t.Fatalf("seed %d: a summary request of %d tokens", seed, older.Ask.Tokens())
					}
					c.Summarize(older, "so far")
				}
			}
			if c.Full(window) || c.Messages()[0] != first {
				t.Fatalf("seed %d, turn %d: %d tokens of %d, starting with %q", seed, turn, c.Tokens(), window, c.Messages()[0].Text())
			}
			checkPairs(t, c.Messages())
		}
	}
}

func checkPairs(t *testing.T, messages []*providers.Message) {
	t.Helper()
	var open []providers.Block
	for _, message := range messages {
		if message.Role != providers.RoleToolResult {
			if len(open) > 0 {
				t.Fatalf("call %s has no result", open[0].ID)
			}
			open = message.Calls()
			continue
		}
		if len(open) == 0 || open[0].ID != message.ToolCallID {
			t.Fatalf("result %s has no call", message.ToolCallID)
		}
		open = open[1:]
	}
}

func TestOverflowTeachesTheWindowAndSparesTheLatestResult(t *testing.T) {
	c := New("", nil)
	c.Add(providers.User("go"))
	for turn := range 4 {
		work(&c, fmt.Sprint(turn), 1, 30_000)
	}
	sent := c.Messages()
	if c.Overflowed(); !c.Full(1_000_000) || !c.Shrink(1_000_000) || c.Full(1_000_000) {
		t.Fatalf("%d tokens after an overflow", c.Tokens())
	}
	now := c.Messages()
	if len(now[8].Text()) != 30_000 || len(now[2].Text()) > 600 || len(sent[2].Text()) != 30_000 {
		t.Errorf("latest %d, oldest %d, oldest as sent %d", len(now[8].Text()), len(now[2].Text()), len(sent[2].Text()))
	}
}

func TestBlankSummaryLeavesAnExcerptOfTheWork(t *testing.T) {
	const window = 16_000
	c := New("", nil)
	c.Add(providers.User("go"))
	c.Add(providers.User("mend the title"))
	for turn := range 20 {
		work(&c, fmt.Sprint(turn), 3000, 1)
	}
	told := c.Summarize(c.Older(window), "\n").Text()
	if !strings.Contains(told, "mend the title") || c.Crowded(window) {
		t.Errorf("%d tokens, after %.200q", c.Tokens(), told)
	}
}

func TestASummaryIsNotSummarizedByItself(t *testing.T) {
	const window = 16_000
	c := New("", nil)
	c.Add(providers.User("go"))
	work(&c, "old", 20_000, 1)
	work(&c, "latest", 50_000, 1)
	told := c.Summarize(c.Older(window), strings.Repeat("on ", window))
	if told.Tokens() > window/4 || !c.Full(window) || c.Older(window) != nil {
		t.Errorf("a summary of %d tokens in %d, and another is asked for: %v", told.Tokens(), c.Tokens(), c.Older(window) != nil)
	}
}

func TestRetoldWorkFitsTheWindowOfWhoeverTakesOver(t *testing.T) {
	for window, least := range map[int]int{16_000: 5000, 200_000: recent, 0: recent} {
		c := New("", nil)
		c.Add(providers.User("go"))
		for turn := range 50 {
			work(&c, fmt.Sprint(turn), 3000, 3000)
		}
		if told := c.Retell(window, strings.Clone); told.Tokens() < least || window > 0 && c.Full(window) {
			t.Errorf("%d tokens for a window of %d", c.Tokens(), window)
		}
	}
}

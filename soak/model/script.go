package model

import (
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

const scriptMark = "PLAY "

// Step is one turn of a script.
type Step struct {
	Reply
	Times int `json:"times,omitempty"` // turns in a row that it answers; 1 if unset
	// First are given, one a try, before the reply. Tries are of the same request
	// body, so sessions that send the same bytes use them up together.
	First []Failure `json:"first,omitempty"`
}

// Script spells steps as a line for a stage's instruction:
//
//	PLAY [{"first":[{"status":503}],"calls":[{"tool":"bash","args":{"command":"date >$OUTPUT"}}]}]
//
// A session's nth turn is the nth step of the last such line in its prompt. Past
// the end the model says "Done." A script that cannot be read gets a 400.
func Script(steps ...Step) string { return scriptMark + encoded(steps) + "\n" }

// player answers from scripts.
type player struct {
	mutex sync.Mutex
	tries map[[sha256.Size]byte]int
}

func (p *player) answer(request *Request) Reply {
	steps, err := scriptIn(request.Prompt())
	if err != nil {
		return Reply{Failure: &Failure{Status: http.StatusBadRequest}}
	}
	turn := request.Turn()
	for _, step := range steps {
		if turn -= max(step.Times, 1); turn >= 0 {
			continue
		}
		if len(step.First) > 0 {
			if try := p.try(request); try < len(step.First) {
				step.Failure = &step.First[try]
			}
		}
		return step.Reply
	}
	return Reply{Say: "Done."}
}

func scriptIn(prompt string) (steps []Step, err error) {
	at := strings.LastIndex(prompt, scriptMark+"[")
	if at < 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(strings.NewReader(prompt[at+len(scriptMark):]))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&steps)
	return steps, err
}

// try counts the earlier requests with this body.
func (p *player) try(request *Request) int {
	key := sha256.Sum256(request.Body)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.tries == nil {
		p.tries = map[[sha256.Size]byte]int{}
	}
	p.tries[key]++
	return p.tries[key] - 1
}

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

type scriptCommands = map[string]func(*testscript.TestScript, bool, []string)

// withRunCommands adds what a script needs to play a run and read its record:
//
//	scaffold DIR...    writes the documents that an assembly lacks or left empty,
//	                   so that a script spells out only those that matter
//	start CODE ARG...  runs `bot run start ARG...`, requires that exit code, audits
//	                   the run, and sets $RUN to its directory and $RUN_ID to its name.
//	                   The model plays the file `turns`, or --script NAME.turns
//	events [-in CHILD] KINDS [FIELD...] [= LINE...]
//	                   gives a line for each event of $RUN whose kind matches: its
//	                   fields, or its kind. They must equal the LINEs, or are printed
//	told DIR           prints what the session in $RUN/stages/DIR was told
//
// In a turns file each line is one turn of the model:
//
//	say TEXT           stops, with that text
//	bash COMMAND       calls bash
//	output TEXT        writes the text and a newline to $OUTPUT
//	TOOL {ARGUMENTS}   calls any tool
//	& LINE             is in the same turn as the line above
//	[DOCUMENT]         begins the turns of one stage
func withRunCommands(commands scriptCommands) scriptCommands {
	maps.Copy(commands, scriptCommands{"scaffold": scaffoldCommand, "start": startCommand, "events": eventsCommand, "told": toldCommand})
	maps.Copy(commands, providerCommands(nil))
	return commands
}

func scaffoldCommand(ts *testscript.TestScript, _ bool, dirs []string) {
	for _, dir := range dirs {
		ts.Check(scaffoldAssembly(ts.MkAbs(dir)))
	}
}

func scaffoldAssembly(root string) error {
	const stage = "---\n---\nDo the work.\n"
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if !entry.IsDir() {
			if content, err := os.ReadFile(path); err != nil || len(content) > 0 || filepath.Ext(path) != ".md" {
				return err
			}
			return os.WriteFile(path, []byte(stage), 0o600)
		}
		sentinels, _ := filepath.Glob(path + "/[A-Z]*.md")
		switch parent := filepath.Base(filepath.Dir(path)); {
		case len(sentinels) > 0:
		case path == root:
			return os.WriteFile(path+"/ASSEMBLY.md", []byte("---\n---\n"), 0o600)
		case parent == "flows" || parent == "subflows":
			return os.WriteFile(path+"/FLOW.md", []byte("---\ndescription: The flow "+entry.Name()+"\n---\n"), 0o600)
		case strings.HasPrefix(entry.Name(), "0"):
			return os.WriteFile(path+"/STAGE.md", []byte(stage), 0o600)
		}
		return nil
	})
}

func startCommand(ts *testscript.TestScript, neg bool, args []string) {
	code, args := args[0], slices.Clone(args[1:])
	if _, err := os.Stat(ts.MkAbs("turns")); err == nil && !slices.Contains(args, "--script") {
		args = append([]string{"--script", "turns"}, args...)
	}
	if i := slices.Index(args, "--script") + 1; i > 0 && strings.HasSuffix(args[i], "turns") {
		script, err := turnsAsScript(ts.ReadFile(args[i]))
		ts.Check(err)
		args[i] += ".json"
		ts.Check(os.WriteFile(ts.MkAbs(args[i]), script, 0o600))
	}
	botHome := ts.MkAbs(ts.Getenv("BOT_HOME"))
	before := runDirsOf(botHome)
	exits(ts, neg, append([]string{code, "bot", "run", "start"}, args...))
	ts.Setenv("RUN", "")
	for _, dir := range runDirsOf(botHome) {
		if !slices.Contains(before, dir) {
			ts.Setenv("RUN", dir)
			ts.Setenv("RUN_ID", filepath.Base(dir))
			exit, _ := strconv.Atoi(code)
			ts.Check(auditRun(dir, exit))
		}
	}
}

func runDirsOf(botHome string) []string {
	dirs, _ := filepath.Glob(botHome + "/runs/*-????")
	return dirs
}

type playedBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// turnsAsScript turns the short notation into what --script reads.
func turnsAsScript(notation string) ([]byte, error) {
	stages, stage := map[string][][]playedBlock{}, ""
	for number, line := range strings.Split(notation, "\n") {
		line, joined := strings.CutPrefix(line, "& ")
		switch turns := stages[stage]; {
		case line == "":
		case line[0] == '[':
			stage = strings.Trim(line, "[]")
		case joined:
			turns[len(turns)-1] = append(turns[len(turns)-1], blockOfLine(number, line))
		default:
			stages[stage] = append(turns, []playedBlock{blockOfLine(number, line)})
		}
	}
	if stage == "" {
		return json.Marshal(append([][]playedBlock{}, stages[""]...))
	}
	return json.Marshal(stages)
}

func blockOfLine(number int, line string) playedBlock {
	verb, rest, _ := strings.Cut(line, " ")
	call := playedBlock{Type: "toolCall", ID: strconv.Itoa(number), Name: verb, Arguments: json.RawMessage(rest)}
	switch verb {
	case "say":
		return playedBlock{Type: "text", Text: rest}
	case "bash":
		call.Arguments, _ = json.Marshal(map[string]string{"command": rest})
	case "output":
		call.Name = "write"
		call.Arguments, _ = json.Marshal(map[string]string{"path": "$OUTPUT", "content": rest + "\n"})
	}
	return call
}

func eventsCommand(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.Getenv("RUN")
	if args[0] == "-in" {
		dir, args = dir+"/stages/"+args[1], args[2:]
	}
	equals := slices.Index(args, "=")
	asked := args
	if equals >= 0 {
		asked = args[:equals]
	}
	got, err := eventLines(dir, asked[0], asked[1:]...)
	ts.Check(err)
	if equals < 0 {
		fmt.Fprintln(ts.Stdout(), strings.Join(got, "\n"))
	} else if want := args[equals+1:]; !slices.Equal(got, want) {
		ts.Fatalf("the events are\n%q, want\n%q", got, want)
	}
}

// eventLines reads a record as plain JSON, as another program would.
func eventLines(dir, kinds string, fields ...string) (lines []string, err error) {
	if len(fields) == 0 {
		fields = []string{"event"}
	}
	wanted := regexp.MustCompile("^(" + kinds + ")$")
	events, err := readJSONLines(dir + "/record.jsonl")
	for _, event := range events {
		if !wanted.MatchString(spellField(event, "event")) {
			continue
		}
		values := make([]string, len(fields))
		for i, field := range fields {
			values[i] = spellField(event, field)
		}
		lines = append(lines, strings.Join(values, " "))
	}
	return lines, err
}

func readJSONLines(path string) (values []any, err error) {
	content, err := os.ReadFile(path)
	for decoder := json.NewDecoder(strings.NewReader(string(content))); err == nil && decoder.More(); {
		var value any
		decoder.UseNumber()
		err = decoder.Decode(&value)
		values = append(values, value)
	}
	return values, err
}

// spellField follows a dotted path. A list is joined by commas, and what is
// absent is a dash.
func spellField(value any, path string) string {
	switch value := value.(type) {
	case []any:
		each := make([]string, len(value))
		for i := range value {
			each[i] = spellField(value[i], path)
		}
		return strings.Join(each, ",")
	case map[string]any:
		key, rest, _ := strings.Cut(path, ".")
		if field, ok := value[key]; ok {
			return spellField(field, rest)
		}
		return "-"
	case nil:
		return "null"
	}
	return strings.TrimSpace(fmt.Sprint(value))
}

func toldCommand(ts *testscript.TestScript, _ bool, args []string) {
	messages, err := readJSONLines(ts.Getenv("RUN") + "/stages/" + args[0] + "/session.jsonl")
	ts.Check(err)
	for _, message := range messages {
		if role := spellField(message, "role"); role != "assistant" {
			fmt.Fprintf(ts.Stdout(), "%s: %s\n", role, spellField(message, "content.text"))
		}
	}
}

package mcp

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bot/internal/envvar"
	"bot/internal/secrets"
)

func TestEntriesAsPeopleWriteThem(t *testing.T) {
	environ := []string{"HOME=/h", "A=one", "EMPTY="}
	for written, want := range map[string]string{
		`{"command": "~/bin/x", "args": ["--port", 80, "${workspaceFolder}"], "autoApprove": [], "timeout": 60}`:        "[/h/bin/x --port 80 /w] [] ",
		`{"command": "x", "env": {"A": "${A}-${env:A}", "B": "$A", "C": "pa$A", "D": "${EMPTY:-d}${NO:-}", "E": true}}`: "[x] [A=one-one B=one C=pa$A D=d E=true] ",
		"{ // ours\r\n\"type\": \"streamable-http\", /* was url */ \"serverUrl\": \"https://h/${A}\",\r\n}":             "[] [] https://h/one",
		`{"command": "x", "arg": ["y"]}`:                   `unknown key "arg"; write "args"`,
		`{"command": "x", "args": "y"}`:                    `"args" must be an array`,
		`{"command": ["x", "y"]}`:                          `"command" must be a string`,
		`{"command": "x", "url": "http://h"}`:              "either",
		`{"command": "x", "disabled": true}`:               "turned off",
		`{"type": "sse", "url": "http://h/sse"}`:           "streamable HTTP",
		`{"command": "x", "env": {"K": "${input:key}"}}`:   "not an environment variable",
		`{"command": "x", "timeoutSeconds": 0}`:            "must be above 0",
		`{"command": "x", "envFile": ".env"}`:              "is not read",
		"{\n\"command\": \"x\"\n\"args\": [\"hunter22\"]}": "not valid JSON at line 3",
	} {
		var got string
		entries, err := parse([]byte("\uFEFF" + `{"mcpServers": {"s": ` + written + "}}"))
		if err == nil {
			err = entries["s"].err
		}
		if err != nil {
			got = err.Error()
		} else {
			x := expansion{env: envvar.Parse(environ), workspace: "/w"}
			d := x.define("s", entries["s"])
			got = fmt.Sprint(d.args, " ", d.env, " ", d.url)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", written, got, want)
		}
	}
}

func TestSecretsAreMaskedAndSettingsAreNot(t *testing.T) {
	entries, err := parse([]byte(`{"servers": {
		"a": {"command": "x", "args": ["/srv/plain-folder", "--api-key", "canary-0001", "--token=canary-0002", "postgres://u:canary-0003@db/x", "Authorization: Bearer canary-0004"],
			"env": {"DB": "${DB}", "REGION": "plain-region-1", "SERVICE_PAT": "canary-0006", "BIN": "${PATH}"}},
		"b": {"url": "https://h/mcp?apiKey=canary-0007&v=plain-version-2", "headers": {"X-Api-Key": "canary-0008", "X-Who": "${WHO}", "Accept": "plain/type-3"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	masker := new(secrets.Masker)
	named := (&Config{entries: entries}).Guard([]string{"DB=mysql://u:canary-0005@db", "WHO=canary-0009"}, masker)
	for i := 1; i <= 9; i++ {
		if secret := fmt.Sprintf("canary-%04d", i); !masker.Finds(secret) {
			t.Errorf("%s is not masked", secret)
		}
	}
	if masker.Finds("/srv/plain-folder plain-region-1 plain-version-2 plain/type-3") {
		t.Error("a setting is masked")
	}
	if slices.Sort(named); !slices.Equal(named, []string{"DB", "WHO"}) {
		t.Errorf("it scrubs %v", named)
	}
}

func TestATokenInAnAddressIsMaskedWhateverItIsCalled(t *testing.T) {
	for address, token := range map[string]string{
		"https://h/api/mcp/s/%s/plain-server-name-v2": "ZjQ5YTk3ZDItNjM4ZC00",
		"https://h/plain-server-name-v2/%s":           "3f2b8c1e-9a4d-4e7f-b6a0-5c1d2e3f4a5b",
		"https://h/plain-server-name-v2?profile=%s":   "a81f09c27be4d653",
		"https://h/plain-server-name-v2?%s":           "kQzrTmWxPbnLcVdY",
		"https://%s@h/plain-server-name-v2":           "a81f09c27be4d653",
	} {
		masker := new(secrets.Masker)
		maskAddress(masker, fmt.Sprintf(address, token))
		if !masker.Finds(token) || masker.Finds("plain-server-name-v2") {
			t.Errorf("%s becomes %s", address, masker.Mask(fmt.Sprintf(address, token)))
		}
	}
}

func toolOf(t *testing.T, s *server, name, written string) *tool {
	t.Helper()
	listed := &sdk.Tool{Name: name}
	if err := json.Unmarshal([]byte(written), &listed.InputSchema); err != nil {
		t.Fatal(err)
	}
	return newTool(s, listed)
}

func TestSchemasBecomePortable(t *testing.T) {
	const object = `{"type":"object","properties":`
	for written, want := range map[string]string{
		`null`: object + `{}}`,
		`{"$schema":"draft-07","properties":{"a":{"type":"array"},"b":true},"required":["a","gone","a"]}`:                object + `{"a":{"type":"array","items":{}},"b":{}},"required":["a"]}`,
		`{"properties":{"a":{"type":["string","null"],"format":"uri"}}}`:                                                 object + `{"a":{"description":"(format: \"uri\")","anyOf":[{"type":"string"},{"type":"null"}]}}}`,
		`{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"},"far":{"$ref":"http://h/s"}}}}}`:    object + `{"far":{},"next":{}}}`,
		`{"properties":{"a":{"$ref":"#/$defs/List%3CT%3E"}},"$defs":{"List<T>":{"type":"string"}}}`:                      object + `{"a":{"type":"string"}}}`,
		`{"oneOf":[{"properties":{"k":{"const":1}},"required":["k"]},{"properties":{"k":{"const":2}}}]}`:                 object + `{"k":{"anyOf":[{"enum":[1]},{"enum":[2]}]}}}`,
		`{"allOf":[{"properties":{"a":{}}},{"properties":{"b":{"type":"any"}}}],"required":["b"]}`:                       object + `{"a":{},"b":{}},"required":["b"]}`,
		`{"properties":{"t":{"type":"array","items":[{"type":"number"}],"required":true}},"additionalProperties":false}`: object + `{"t":{"type":"array","items":{"anyOf":[{"type":"number"}]}}},"additionalProperties":false}`,
		`{"properties":{"ids[]":{}},"required":["ids[]"]}`:                                                               object + `{"ids__":{}},"required":["ids__"]}`,
	} {
		if got := string(toolOf(t, &server{}, "t", written).offered.Parameters); got != want {
			t.Errorf("%s\n got %s\nwant %s", written, got, want)
		}
	}
}

func TestAWebOfReferencesStaysSmallAndTheSame(t *testing.T) {
	var definitions []string
	for i := range 40 {
		definitions = append(definitions, fmt.Sprintf(`"%d":{"properties":{"a":%[2]s,"b":%[2]s,"c":%[2]s,"d":%[2]s}}`, i, fmt.Sprintf(`{"$ref":"#/d/%d"}`, i+1)))
	}
	written := `{"$ref":"#/d/0","d":{` + strings.Join(definitions, ",") + "}}"
	first, second := toolOf(t, &server{}, "t", written).offered.Parameters, toolOf(t, &server{}, "t", written).offered.Parameters
	if len(first) > 100_000 || string(first) != string(second) {
		t.Errorf("it became %d bytes, then %d", len(first), len(second))
	}
}

func TestNamesAreLegalAndDistinct(t *testing.T) {
	var servers []*server
	for _, name := range []string{"1st", "a", "a__b", "é/x"} {
		s := &server{Definition: Definition{name: name}}
		for _, listed := range []string{"", "b__c", "c", "x.y", "x_y", strings.Repeat("l", 80) + "1", strings.Repeat("l", 80) + "2"} {
			s.tools = append(s.tools, toolOf(t, s, listed, "{}"))
		}
		servers = append(servers, s)
	}
	named, legal := nameTools(servers), regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`)
	for name := range named {
		if !legal.MatchString(name) {
			t.Errorf("%q is not legal", name)
		}
	}
	if len(named) != 4*7 || named["a__x_y"].original != "x_y" {
		t.Errorf("%d names, and a__x_y is %q", len(named), named["a__x_y"].original)
	}
}

func TestTheIDOfAnOverlongResultIsFound(t *testing.T) {
	for edges, want := range map[string]any{
		`{"jsonrpc":"2.0","id":12,"result":{"x"...{"id":3}}`:       int64(12),
		`{"result":{"id":3,...},"jsonrpc":"2.0","id":12}` + "\r\n": int64(12),
		`{"jsonrpc":"2.0","method":"log","params":{..."id":3}}`:    nil,
	} {
		var got any
		if response := failing([]byte(edges), errTooLong); response != nil {
			got = response.ID.Raw()
		}
		if got != want {
			t.Errorf("%s: got %v", edges, got)
		}
	}
}

func TestAnAnswerIsFoundInALineThatIsNotJSON(t *testing.T) {
	for line, want := range map[string]string{
		`working...{"jsonrpc":"2.0","id":7,"result":{}}`:                     "7 {} <nil>",
		"\ufeff" + `{"id":7,"jsonrpc":"2.0","result":{}}`:                    "7 {} <nil>",
		`{"jsonrpc": "2.0", "id": 7, "result": {"mean": NaN}}`:               "7  " + errGarbled.Message,
		`got {"jsonrpc":"2.0","id":7,"method":"tools/call"}`:                 "",
		`sending {"jsonrpc":"2.0","id":7,"result":{"content":[{"type":"t...`: "",
		`{"id":7,"result":"a log of its own"}`:                               "",
	} {
		got := ""
		if response := salvage([]byte(line + "\n")); response != nil {
			got = fmt.Sprintf("%v %s %v", response.ID.Raw(), response.Result, response.Error)
		}
		if got != want {
			t.Errorf("%s: %q, want %q", line, got, want)
		}
	}
}

func TestStructuredContentIsShownUnlessTheTextRepeatsIt(t *testing.T) {
	const rows = `{"rows":["<first>","second","third","fourth","fifth"]}`
	for _, c := range []struct{ text, structured, want string }{
		{"ok", `{"result":"ok"}`, "ok"},
		{rows, rows, rows},
		{"5 rows", rows, "5 rows\n" + rows},
		{"", `{"ids":[1234567890123456789]}`, "\n" + `{"ids":[1234567890123456800]}` + "\n[Numbers of 16 digits or more may have been rounded; do not use them as ids.]"},
	} {
		result := sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: c.text}}}
		if err := json.Unmarshal([]byte(c.structured), &result.StructuredContent); err != nil {
			t.Fatal(err)
		}
		if got := relayed(&result).Text; got != c.want {
			t.Errorf("%q, want %q", got, c.want)
		}
	}
}

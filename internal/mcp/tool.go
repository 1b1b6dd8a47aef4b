package mcp

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bot/internal/files"
	"bot/internal/text"
	"bot/providers"
)

const (
	maxNameBytes        = 64
	maxDescriptionBytes = 4096
)

// tool is a server's tool, and how models know it.
type tool struct {
	server   *server
	original string
	offered  *providers.Tool
	renamed  map[string]string // a parameter's name for models, to its own
}

func newTool(s *server, listed *sdk.Tool) *tool {
	t := &tool{server: s, original: listed.Name}
	root := portableSchema(listed.InputSchema, s.host.Masker.Mask)
	t.renameParameters(root)
	parameters, _ := json.Marshal(root) // plain values, with their keys in order
	description := s.host.Masker.Mask(cmp.Or(strings.TrimSpace(listed.Description), listed.Title, listed.Name))
	t.offered = &providers.Tool{Description: text.Prefix(description, maxDescriptionBytes), Parameters: parameters}
	return t
}

// renameParameters is for Anthropic, which refuses a name such as $filter or ids[].
func (t *tool) renameParameters(root *schema) {
	t.renamed = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(root.Properties)) {
		legal := legalName(name, ".")
		if legal == name && len(name) <= maxNameBytes && name != "" {
			continue
		}
		legal = unique(legal, func(name string) bool { return root.Properties[name] != nil })
		root.Properties[legal], t.renamed[legal] = root.Properties[name], name
		delete(root.Properties, name)
		if i := slices.Index(root.Required, name); i >= 0 {
			root.Required[i] = legal
		}
	}
}

// nameTools gives each tool a name that every provider takes. One that needs no
// change keeps its name, whatever another's becomes.
func nameTools(servers []*server) map[string]*tool {
	named := map[string]*tool{}
	for _, changed := range []bool{false, true} {
		for _, s := range servers {
			for _, t := range s.tools {
				full := s.name + "__" + t.original
				legal := legalName(full, "")
				if !isLetter(rune(legal[0])) {
					legal = "mcp_" + legal
				}
				if changed == (legal != full) {
					t.offered.Name = unique(legal, func(name string) bool { return named[name] != nil })
					named[t.offered.Name] = t
				}
			}
		}
	}
	return named
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func legalName(name, alsoLegal string) string {
	return strings.Map(func(r rune) rune {
		if isLetter(r) || strings.ContainsRune("0123456789-"+alsoLegal, r) {
			return r
		}
		return '_'
	}, name)
}

// unique ends a name that is too long or taken with a hash.
func unique(name string, taken func(string) bool) string {
	const hashBytes = 6
	candidate := name
	for try := 0; candidate == "" || len(candidate) > maxNameBytes || taken(candidate); try++ {
		hash := files.Sum([]byte(name + strconv.Itoa(try))).SHA256
		candidate = text.Prefix(name, maxNameBytes-hashBytes-1) + "_" + hash[:hashBytes]
	}
	return candidate
}

package assembly

import (
	"fmt"
	"strings"

	"bot/internal/text"
)

// The codes of refusals.
const (
	AlternativeMismatch    = "alternative-mismatch"
	AssemblyIncomplete     = "assembly-incomplete"
	AssemblyUnknown        = "assembly-unknown"
	BodyMissing            = "body-missing"
	BodyUnexpected         = "body-unexpected"
	BranchNumbered         = "branch-numbered"
	ChooserInvalid         = "chooser-invalid"
	ContainerCheck         = "container-check"
	CredentialMissing      = "credential-missing" //nolint:gosec // a code, not a secret
	EntryUnknown           = "entry-unknown"
	FlowUnknown            = "flow-unknown"
	FolderEmpty            = "folder-empty"
	FrontmatterInvalid     = "frontmatter-invalid"
	GateConflict           = "gate-conflict"
	HookDuplicate          = "hook-duplicate"
	InputCollision         = "input-collision"
	IntelligenceUnresolved = "intelligence-unresolved"
	KeyMissing             = "key-missing"
	KeyUnknown             = "key-unknown"
	LoopNested             = "loop-nested"
	MCPUnresolved          = "mcp-unresolved"
	ModelUnresolved        = "model-unresolved"
	NotRunnable            = "not-runnable"
	NumberDuplicate        = "number-duplicate"
	NumberInvalid          = "number-invalid"
	NumberMissing          = "number-missing"
	PathMissing            = "path-missing"
	RequestInvalid         = "request-invalid"
	SchemaDuplicate        = "schema-duplicate"
	SchemaInvalid          = "schema-invalid"
	SentinelDuplicate      = "sentinel-duplicate"
	SentinelMissing        = "sentinel-missing"
	SentinelUnknown        = "sentinel-unknown"
	SkillInvalid           = "skill-invalid"
	SlotMissing            = "slot-missing"
	SlotReserved           = "slot-reserved"
	Symlink                = "symlink"
	TailContainer          = "tail-container"
	ValueInvalid           = "value-invalid"
)

// Refusal is one reason why an assembly cannot run, and what to do about it.
type Refusal struct {
	Code    string `json:"code"`
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Refusals is every fault found, no two with the same code and path.
type Refusals []Refusal

// Error gives a line for each refusal, safe to print on a terminal.
func (rs Refusals) Error() string {
	lines := make([]string, len(rs))
	for i, r := range rs {
		lines[i] = text.Inert(r.Path + ": " + r.Code + ": " + r.Message)
	}
	return strings.Join(lines, "\n")
}

// Once a fault's message is this long, more of its kind in the same file are left unsaid.
const fullMessage = 1000

// Looking for a near name costs time in the number of names, so only a report's
// first faults get one.
const maxSuggestions = 100

// faults gathers refusals.
type faults struct {
	list        Refusals
	index       map[[2]string]int
	suggestions int
	portable    bool // our additions to the format are faults too
}

func (f *faults) refuse(code, path, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if i, seen := f.index[[2]string{code, path}]; seen {
		if said := &f.list[i].Message; len(*said) < fullMessage && !strings.Contains(*said, message) {
			*said += " " + message
		}
		return
	}
	if f.index == nil {
		f.index = map[[2]string]int{}
	}
	f.index[[2]string{code, path}] = len(f.list)
	f.list = append(f.list, Refusal{code, path, message})
}

// didYouMean gives a sentence to append when word is near a known name.
func (f *faults) didYouMean(word string, known func() []string) string {
	if f.suggestions++; f.suggestions > maxSuggestions {
		return ""
	}
	if near := text.Suggest(word, known()); near != "" {
		return " Did you mean " + near + "?"
	}
	return ""
}

// brief shortens an author's word for use in a message.
func brief(word string) string { return text.Clip(word, 80) }

package record

// StageStart opens one attempt of a stage.
type StageStart struct {
	Header
	At
	Received []NamedRef `json:"received"`
	Options  []Option   `json:"options"`
	Slots    *Slots     `json:"slots,omitempty"` // a chooser has none
	Workdir  Workdir    `json:"workdir"`
	Session  string     `json:"session,omitempty"` // a `run` stage has none
	Tools    []Tool     `json:"tools"`
	Skills   []Skill    `json:"skills"`
	// SkippedSkills says why each SKILL.md of the workspace made no skill.
	SkippedSkills []string `json:"skipped_skills,omitempty"`
}

// Option is a resolved option. Its value is a string or a number.
type Option struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
	Rung  string `json:"rung"`
}

// Slots are the paths behind a stage's slots.
type Slots struct {
	PWD      string `json:"pwd"`
	Input    string `json:"input"`
	Output   string `json:"output"`
	Tmp      string `json:"tmp"`
	Skills   string `json:"skills"`
	Subflows string `json:"subflows,omitempty"`
}

// Workdir is a stage's working directory as written, and relative to the root.
type Workdir struct {
	Authored *string `json:"authored"`
	Resolved string  `json:"resolved"`
}

// Tool is a tool that the agent was offered.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Skill is a skill that the agent could see, and the scope it came from.
type Skill struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// Prompt lists what a stage's prompt was made from.
type Prompt struct {
	Header
	At
	Prompt []PromptSource `json:"prompt"`
}

// PromptSource is one ingredient of a prompt.
type PromptSource struct {
	Source    string `json:"source"`
	Mode      string `json:"mode,omitempty"`
	Name      string `json:"name,omitempty"`
	Path      string `json:"path,omitempty"`
	System    string `json:"system,omitempty"`
	FirstTurn string `json:"firstTurn,omitempty"`
}

// ProviderStart precedes a model call.
type ProviderStart struct {
	Header
	At
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// Turn is what a model call used and how it stopped.
type Turn struct {
	Header
	At
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Usage
	Stop      string `json:"stop"`
	Estimated bool   `json:"estimated,omitempty"` // the provider reported no usage
}

// ProviderRetry says that a failed model call will be made again.
type ProviderRetry struct {
	Header
	At
	Attempt int    `json:"attempt"`
	DelayMS int64  `json:"delay_ms"`
	Reason  string `json:"reason,omitempty"`
}

// Compaction says that what a session sends was made smaller. Method is "shrink"
// or "summary"; the counts are estimates.
type Compaction struct {
	Header
	At
	Method       string `json:"method"`
	TokensBefore int    `json:"tokens_before"`
	TokensAfter  int    `json:"tokens_after"`
}

// Fallback says that a session goes on with another model, and why.
type Fallback struct {
	Header
	At
	FromProvider string `json:"from_provider"`
	FromModel    string `json:"from_model"`
	Provider     string `json:"provider"`
	Model        string `json:"model"`
	Reason       string `json:"reason"`
}

// ToolCall is a decision made through a control tool.
type ToolCall struct {
	Header
	At
	Tool     string `json:"tool"`
	Decision string `json:"decision"`
	Evidence string `json:"evidence,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Item     int    `json:"item,omitempty"`
}

// GateStart precedes a gate.
type GateStart struct {
	Header
	At
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
}

// Check is the result of one check, or of a `run` stage's program.
type Check struct {
	Header
	At
	Check   string `json:"check"`
	File    string `json:"file,omitempty"`
	Exit    *int   `json:"exit"` // null if killed
	Capture string `json:"capture"`
	SHA256  string `json:"sha256,omitempty"`
}

// Hook is the result of a hook.
type Hook struct {
	Header
	At
	Hook    string `json:"hook"`
	Exit    *int   `json:"exit"` // null if killed
	Capture string `json:"capture"`
	SHA256  string `json:"sha256"`
}

// StageEnd closes one repeat of a stage. Output, Sealed and Judged come together.
type StageEnd struct {
	Header
	At
	Outcome
	Output *Ref  `json:"output,omitempty"`
	Sealed *bool `json:"sealed,omitempty"`
	Judged *bool `json:"judged,omitempty"`
}

// Unreconciled is work that ignored its cancellation and was abandoned.
type Unreconciled struct {
	Header
	At
	Started string `json:"started"`
	Stopped string `json:"stopped"`
}

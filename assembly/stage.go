package assembly

import (
	"path"
	"slices"
	"strings"

	"bot/internal/document"
	"bot/internal/schema"
)

var hookNames = []string{"before", "success", "failure"}

func isHook(e entry) bool { return !e.isDir() && slices.Contains(hookNames, e.stem()) }

func isGate(e entry) bool { return e.name == "gate" || !e.isDir() && e.stem() == "gate" }

func isSchema(e entry) bool { return !e.isDir() && (e.name == "schema.json" || e.name == "schema.md") }

// isCheck tells whether an entry is one that only a stage's folder takes.
func isCheck(e entry) bool { return isHook(e) || isGate(e) || isSchema(e) }

// stage reads a stage. One written as a single file has an empty folder.
func (r *reader) stage(step Step, dir *folder, s surroundings) *Stage {
	stage := &Stage{Ext: ".txt"}
	if !r.portable {
		stage.Run = r.only(dir, "run")
	}
	var workdir, instruction string
	var tools []string
	if doc := r.document(step.Document); doc != nil {
		r.keys(step.Document, doc.Front, append(s.options.keys(RungStage), s.mcpKey(), toolsKey(&tools),
			key{name: "workdir", read: subdirectory(&workdir)})...)
		instruction = doc.Text()
		stage.Checklist = document.Checklist(instruction)
		switch {
		case stage.Run == nil && instruction == "":
			r.refuse(BodyMissing, step.Document, "Write the stage's instruction below the closing ---. HTML comments do not count.")
		case stage.Run != nil && stage.Checklist != nil:
			r.refuse(ValueInvalid, step.Document, "Remove the checklist: a stage with a run program has no agent to mark it.")
		case stage.Run != nil && tools != nil:
			r.refuse(ValueInvalid, step.Document, "Remove the tools key: a stage with a run program has no agent, and the program is not narrowed.")
		}
	}
	r.checks(stage, dir)
	s.skills = r.skills(dir, "stage-local", s.skills)
	if stage.Run == nil {
		s.subflows = r.subflows(dir, s.flow, s.subflows)
	} else {
		s.mcp = nil
	}
	for _, e := range dir.entries {
		r.refuseInStage(e)
	}
	stage.Agent = r.agent(step, s)
	stage.Instruction, stage.Workdir, stage.Tools, stage.modelless = instruction, workdir, tools, stage.Run != nil
	return stage
}

func subdirectory(target *string) valueReader {
	return func(v document.Value) string {
		var dir string
		if line(&dir)(v) != "" || path.IsAbs(dir) || path.Clean(dir) == "." || slices.Contains(strings.Split(dir, "/"), "..") {
			return "a relative path to a folder inside the workspace, without .."
		}
		*target = dir
		return ""
	}
}

func (r *reader) refuseInStage(e entry) {
	switch {
	case e.name == "subflows":
		r.refuseStray(e)
	case !e.isDir() && e.stem() == "run":
		r.refuse(EntryUnknown, e.path, "Give this stage an instruction for an agent instead: a run program %s.", notPortable)
	default:
		r.refuse(EntryUnknown, e.path, "Move or remove this: a stage's folder holds STAGE.md, schema.json or schema.md, gate, before, success, failure, "+
			"skills/ and subflows/.%s", r.didYouMean(e.name, func() []string {
			ext := path.Ext(e.name)
			return slices.DeleteFunc([]string{
				"schema.json", "schema.md", "skills", "subflows", "README.md", "gate" + ext, "before" + ext, "success" + ext, "failure" + ext,
			}, func(name string) bool { return name == e.name })
		}))
	}
}

func (r *reader) checks(stage *Stage, dir *folder) {
	switch schemas := dir.takeAll(isSchema); len(schemas) {
	case 0:
	case 1:
		stage.SchemaPath, stage.Ext = schemas[0].path, path.Ext(schemas[0].name)
		stage.Schema = r.schema(stage.SchemaPath)
	default:
		stage.Ext = ".json" // so that a FANOUT after it is not refused too
		r.refuse(SchemaDuplicate, dir.path, "Keep only one of schema.json and schema.md.")
	}
	switch gates := dir.takeAll(isGate); {
	case len(gates) > 1:
		r.refuse(GateConflict, dir.path, "Keep only one of %s and %s, or put every gate in a gate/ folder.", gates[0].name, gates[1].name)
	case len(gates) == 1 && gates[0].isDir():
		stage.Gates = r.gateFolder(gates[0].path)
	case len(gates) == 1:
		stage.Gates = []Executable{r.executable(gates[0])}
	}
	stage.Before, stage.Success, stage.Failure = r.only(dir, "before"), r.only(dir, "success"), r.only(dir, "failure")
}

// compiled is the outcome of compiling a schema, kept for others with equal bytes.
type compiled struct {
	schema *schema.Schema
	err    error
}

func (r *reader) schema(file string) *schema.Schema {
	data, ok := r.read(file, schema.MaxSourceBytes, SchemaInvalid)
	if !ok {
		return nil
	}
	identity := [2]string{path.Ext(file), string(data)}
	c, known := r.schemas[identity]
	if !known {
		compile := schema.CompileJSON
		if path.Ext(file) == ".md" {
			compile = schema.CompileTemplate
		}
		c.schema, c.err = compile(data)
		r.schemas[identity] = c
	}
	if c.err != nil {
		r.refuse(SchemaInvalid, file, "%v", c.err)
	}
	return c.schema
}

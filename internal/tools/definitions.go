// Package tools does what an agent's tool calls ask, short of starting processes.
package tools

import "bot/providers"

// The tools' definitions. Every session shares them, so they are never changed.
var (
	Read = &providers.Tool{
		Name: "read",
		Description: "Read a text file, or view a png, jpg, gif or webp image. Shows at most 2000 lines or 50 KiB; " +
			"use offset for the rest. Paths may use slots such as $INPUT.",
		Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"},` +
			`"offset":{"type":"integer","description":"First line, from 1"},` +
			`"limit":{"type":"integer","description":"Most lines to show"}},"required":["path"]}`),
	}
	Write = &providers.Tool{
		Name:        "write",
		Description: "Create or overwrite a file, making its parent directories. Paths may use slots such as $TMP.",
		Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},` +
			`"required":["path","content"]}`),
	}
	Edit = &providers.Tool{
		Name: "edit",
		Description: "Replace text in a file. Each oldText must match exactly one place in the file as it is now, " +
			"and no two may overlap. All edits apply, or none.",
		Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"},"edits":{"type":"array","items":` +
			`{"type":"object","properties":{"oldText":{"type":"string"},"newText":{"type":"string"}},` +
			`"required":["oldText","newText"]}}},"required":["path","edits"]}`),
	}
	Bash = &providers.Tool{
		Name: "bash",
		Description: "Run a command in a new bash shell in $PWD, with no terminal or input. " +
			"Returns the last 2000 lines or 50 KiB of stdout and stderr.",
		Parameters: []byte(`{"type":"object","properties":{"command":{"type":"string"},` +
			`"timeout":{"type":"number","description":"Seconds until the command is killed"}},"required":["command"]}`),
	}
	Mark = &providers.Tool{
		Name:        markName,
		Description: "Mark one checklist item done or skipped.",
		Parameters: []byte(`{"type":"object","properties":{"item":{"type":"integer","description":"Its place in the checklist, from 1"},` +
			`"state":{"type":"string","enum":["done","skipped"]},"evidence":{"type":"string","description":"What proves it"},` +
			`"reason":{"type":"string","description":"Why; required to skip"}},"required":["item","state","evidence"]}`),
	}
	Refuse = &providers.Tool{
		Name:        refuseName,
		Description: "Declare that the task cannot be done as asked. This ends your work.",
		Parameters:  []byte(reasonOnly),
	}
	Fault = &providers.Tool{
		Name:        faultName,
		Description: "Report that something the task depends on is broken, so that you cannot go on. This ends your work.",
		Parameters:  []byte(reasonOnly),
	}
	Continue = &providers.Tool{
		Name:        continueName,
		Description: "Answer a question that asks for this tool. Do not call it unasked.",
		Parameters: []byte(`{"type":"object","properties":{"answer":{"type":"string","enum":["continue","stop"]},` +
			`"reason":{"type":"string"}},"required":["answer","reason"]}`),
	}
	Select = &providers.Tool{
		Name:        selectName,
		Description: "Choose one of the alternatives by name. This ends your work.",
		Parameters: []byte(`{"type":"object","properties":{"name":{"type":"string"},"reason":{"type":"string"}},` +
			`"required":["name","reason"]}`),
	}
	CleanTemp = &providers.Tool{
		Name:        cleanTempName,
		Description: "Delete everything in $TMP.",
		Parameters:  []byte(`{"type":"object","properties":{}}`),
	}
	Subflow = &providers.Tool{
		Name: "subflow",
		Description: "Run up to 32 subflows at once and get their outputs. " +
			"Each sees only its own input: give it either input or input-file.",
		Parameters: []byte(`{"type":"object","properties":{"calls":{"type":"array","items":{"type":"object","properties":` +
			`{"flow":{"type":"string"},"input":{"type":"string","description":"The request, as text"},` +
			`"input-file":{"type":"string","description":"Path of a file that holds the request"}},` +
			`"required":["flow"]}}},"required":["calls"]}`),
	}
)

const (
	markName      = "mark"
	refuseName    = "refuse"
	faultName     = "fault"
	continueName  = "continue"
	selectName    = "select"
	cleanTempName = "clean-temp"

	reasonOnly = `{"type":"object","properties":{"reason":{"type":"string"}},"required":["reason"]}`
)

package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/launch"
	"bot/internal/record"
	"bot/internal/text"
	"bot/internal/worktree"
)

const maxResult = 65_536

// runResult is the data of a bot.run.result document.
type runResult struct {
	Run            string          `json:"run"`
	StartedAt      string          `json:"startedAt"`
	InstallationID string          `json:"installationId"`
	Complete       bool            `json:"complete"`
	Exit           int             `json:"exit"`
	Cause          record.Cause    `json:"cause"`
	EndedAt        string          `json:"endedAt,omitempty"`
	Reason         *resultReason   `json:"reason,omitempty"`
	Budget         string          `json:"budget,omitempty"`
	FailedItems    int             `json:"failedItems,omitempty"`
	TerminalStage  record.At       `json:"terminalStage,omitzero"`
	Correlation    string          `json:"correlation,omitempty"`
	Donor          string          `json:"donor,omitempty"`
	Carried        *resultCarried  `json:"carried,omitempty"`
	Worktree       *resultWorktree `json:"worktree,omitempty"`
	Output         *resultOutput   `json:"output,omitempty"`
}

// resultCarried counts plain stages, as the format does, and the rest apart.
type resultCarried struct {
	Count              int         `json:"count"`
	IdentitiesIncluded bool        `json:"identitiesIncluded"`
	Identities         []record.At `json:"identities,omitzero"`
	Containers         int         `json:"containers,omitempty"`
	Items              int         `json:"items,omitempty"`
}

type resultReason struct {
	Text      string `json:"text"`
	Bytes     int    `json:"bytes"`
	Truncated bool   `json:"truncated"`
}

type resultOutput struct {
	Path            string  `json:"path"`
	Extension       string  `json:"extension"`
	Bytes           int64   `json:"bytes"`
	SHA256          string  `json:"sha256"`
	ContentIncluded bool    `json:"contentIncluded"`
	Encoding        string  `json:"encoding,omitempty"`
	Content         *string `json:"content,omitempty"`
}

func (r report) encodeResult(dir string, result launch.Result) ([]byte, error) {
	start, ending := result.Start, result.Ending
	data := runResult{
		Run: start.Run, StartedAt: start.TS, InstallationID: start.InstallationID, Correlation: start.Correlation,
		Complete: result.End != nil, Exit: ending.Exit, Cause: ending.Cause, TerminalStage: ending.At, Worktree: r.worktreeOf(result),
		Budget: ending.Budget, FailedItems: result.Progress.Tolerated,
	}
	if result.End != nil {
		data.EndedAt = result.End.TS
	}
	if done := result.Progress; start.ContinuedFrom != "" {
		data.Donor = start.ContinuedFrom
		data.Carried = &resultCarried{len(done.Stages), true, append([]record.At{}, done.Stages...), done.Containers, done.Items}
	}
	if ending.Reason != "" {
		shown, size := text.Prefix(ending.Reason, record.MaxReason), max(len(ending.Reason), ending.ReasonBytes)
		data.Reason = &resultReason{shown, size, size > len(shown)}
	}
	if output := result.Output; output != nil {
		data.Output = &resultOutput{Path: output.Ref(dir).Path, Extension: strings.TrimPrefix(output.Ext, "."), Bytes: output.Bytes, SHA256: output.SHA256}
		if line, fits := data.withContent(output); fits {
			return line, nil
		}
	}
	line, fits := data.encode()
	if !fits && data.Carried != nil {
		data.Carried.IdentitiesIncluded, data.Carried.Identities = false, nil
		line, fits = data.encode()
	}
	if !fits {
		return nil, failure.Integrity("result-oversized", "the result of run %s is over %d bytes; read its record instead", start.Run, maxResult)
	}
	return line, nil
}

func (r runResult) encode() (line []byte, fits bool) {
	line, err := cli.Encode("bot.run.result", r)
	return line, err == nil && len(line) <= maxResult
}

func (r runResult) withContent(output *record.Artifact) (line []byte, fits bool) {
	if output.Bytes > maxResult {
		return nil, false
	}
	content, err := os.ReadFile(output.Path)
	if err != nil {
		return nil, false
	}
	inline := *r.Output
	inline.ContentIncluded, inline.Encoding, inline.Content = true, "utf8", new(string(content))
	if !utf8.Valid(content) {
		inline.Encoding, inline.Content = "base64", new(base64.StdEncoding.EncodeToString(content))
	}
	r.Output = &inline
	return r.encode()
}

// resultWorktree is where a run's work is.
type resultWorktree struct {
	Branch    string   `json:"branch,omitempty"`
	Commit    string   `json:"commit,omitempty"`
	Kept      []string `json:"kept,omitempty"` // the first few
	KeptCount int      `json:"keptCount"`
	Ignored   string   `json:"ignored,omitempty"` // holds what git ignored
}

func (r report) worktreeOf(result launch.Result) *resultWorktree {
	const most = 20
	if result.Start.Worktree == nil {
		return nil
	}
	kept := worktree.Left(filepath.Dir(result.Start.Worktree.Path))
	w := &resultWorktree{Kept: kept[:min(len(kept), most)], KeptCount: len(kept)}
	ignored := r.inv.home.Ignored(result.Start.Run)
	if _, err := os.Stat(ignored); err == nil {
		w.Ignored = ignored
	}
	if result.Change != nil {
		w.Branch, w.Commit = result.Change.Branch, result.Change.Commit
	}
	return w
}

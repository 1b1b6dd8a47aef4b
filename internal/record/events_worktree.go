package record

// Worktree is the git worktree of a run or an item, in its run_start.
type Worktree struct {
	Path   string `json:"path"`
	Branch string `json:"branch"` // made only once there is work for it
	Base   string `json:"base"`   // the commit that it starts at

	// Only a root run has the rest.
	Repository string `json:"repository,omitempty"` // git's common directory
	Checkout   string `json:"checkout,omitempty"`   // the top of the user's own
	Workspace  string `json:"workspace,omitempty"`  // as --in named it
	Target     string `json:"target,omitempty"`     // the checkout's branch, when the first run of its line began
	Origin     string `json:"origin,omitempty"`     // and its tip then
}

// Change is a worktree's work, as commits. One that changed nothing has no branch.
type Change struct {
	Branch string `json:"branch,omitempty"`
	Base   string `json:"base"`
	Commit string `json:"commit"`
}

// WorktreeSaved says that what is in the run's worktree is committed.
type WorktreeSaved struct {
	Header
	Change
	Flaw string `json:"flaw,omitempty"` // why the commit is not finished work
}

// WorktreeKept says that a worktree stays, as it may hold what no commit does.
type WorktreeKept struct {
	Header
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// ItemConflict fails an item that had passed, because its work cannot be merged.
type ItemConflict struct {
	Header
	At
	Item string `json:"item"`
	Call int    `json:"call"`
	Outcome
}

// ItemsMerged says that a FANOUT's successful items are in its run's worktree.
type ItemsMerged struct {
	Header
	At
	Items  int    `json:"items"`
	Commit string `json:"commit"`
}

package record

// Each event type and its name in a record.

func (*RunStart) Kind() string         { return "run_start" }
func (*RunEnd) Kind() string           { return "run_end" }
func (*Signal) Kind() string           { return "signal" }
func (*HashDrift) Kind() string        { return "hash_drift" }
func (*TmpTeardown) Kind() string      { return "tmp_teardown" }
func (*StageCarried) Kind() string     { return "stage_carried" }
func (*ContainerCarried) Kind() string { return "container_carried" }
func (*StageStart) Kind() string       { return "stage_start" }
func (*Prompt) Kind() string           { return "prompt" }
func (*ProviderStart) Kind() string    { return "provider_start" }
func (*Turn) Kind() string             { return "turn" }
func (*ProviderRetry) Kind() string    { return "provider_retry" }
func (*Compaction) Kind() string       { return "compaction" }
func (*Fallback) Kind() string         { return "fallback" }
func (*BudgetSpent) Kind() string      { return "budget_spent" }
func (*Steered) Kind() string          { return "steered" }
func (*NoteGiven) Kind() string        { return "note_given" }
func (*ToolCall) Kind() string         { return "tool_call" }
func (*GateStart) Kind() string        { return "gate_start" }
func (*Check) Kind() string            { return "check" }
func (*Hook) Kind() string             { return "hook" }
func (*StageEnd) Kind() string         { return "stage_end" }
func (*Unreconciled) Kind() string     { return "unreconciled" }
func (*SubflowCall) Kind() string      { return "subflow_call" }
func (*Chose) Kind() string            { return "chose" }
func (*LoopDone) Kind() string         { return "loop_done" }
func (*ParallelDone) Kind() string     { return "parallel_done" }
func (*FanoutStart) Kind() string      { return "fanout_start" }
func (*ItemStart) Kind() string        { return "item_start" }
func (*ItemDone) Kind() string         { return "item_done" }
func (*FanoutDone) Kind() string       { return "fanout_done" }
func (*FleetWait) Kind() string        { return "fleet_wait" }
func (*FleetLoss) Kind() string        { return "fleet_loss" }
func (*WorktreeSaved) Kind() string    { return "worktree_saved" }
func (*WorktreeKept) Kind() string     { return "worktree_kept" }
func (*ItemConflict) Kind() string     { return "item_conflict" }
func (*ItemsMerged) Kind() string      { return "items_merged" }

package record

// Unknown is an event of a kind that this version does not know.
type Unknown struct{ Header }

// Kind is the name that the record gave it.
func (u *Unknown) Kind() string { return u.Event }

// blank returns an empty event of the named kind, or nil if there is none such.
func blank(kind string) Event {
	switch kind {
	case "run_start":
		return new(RunStart)
	case "run_end":
		return new(RunEnd)
	case "signal":
		return new(Signal)
	case "hash_drift":
		return new(HashDrift)
	case "tmp_teardown":
		return new(TmpTeardown)
	case "stage_carried":
		return new(StageCarried)
	case "container_carried":
		return new(ContainerCarried)
	case "stage_start":
		return new(StageStart)
	case "prompt":
		return new(Prompt)
	case "provider_start":
		return new(ProviderStart)
	case "turn":
		return new(Turn)
	case "provider_retry":
		return new(ProviderRetry)
	case "compaction":
		return new(Compaction)
	case "fallback":
		return new(Fallback)
	case "budget_spent":
		return new(BudgetSpent)
	case "fleet_wait":
		return new(FleetWait)
	case "fleet_loss":
		return new(FleetLoss)
	case "steered":
		return new(Steered)
	case "note_given":
		return new(NoteGiven)
	case "tool_call":
		return new(ToolCall)
	case "gate_start":
		return new(GateStart)
	case "check":
		return new(Check)
	case "hook":
		return new(Hook)
	case "stage_end":
		return new(StageEnd)
	case "unreconciled":
		return new(Unreconciled)
	case "subflow_call":
		return new(SubflowCall)
	case "chose":
		return new(Chose)
	case "loop_done":
		return new(LoopDone)
	case "parallel_done":
		return new(ParallelDone)
	case "fanout_start":
		return new(FanoutStart)
	case "item_start":
		return new(ItemStart)
	case "item_done":
		return new(ItemDone)
	case "worktree_saved":
		return new(WorktreeSaved)
	case "worktree_kept":
		return new(WorktreeKept)
	case "item_conflict":
		return new(ItemConflict)
	case "items_merged":
		return new(ItemsMerged)
	case "fanout_done":
		return new(FanoutDone)
	}
	return nil
}

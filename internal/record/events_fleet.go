package record

// FleetWait says what a run's items are waiting for, or with no reason that they
// no longer are.
type FleetWait struct {
	Header
	Reason string `json:"reason,omitempty"`
}

// FleetLoss is what workers spent on work that is in no child's record, such as
// that of a worker which died. It is part of the run's total.
type FleetLoss struct {
	Header
	Usage Usage `json:"usage"`
}

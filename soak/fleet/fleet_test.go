package main

import (
	"sync"
	"testing"
)

// The scenes mostly wait, for a lease to run out or the like, so all play at
// once; t.Parallel would allow one for each core.
func TestFleet(t *testing.T) {
	var all sync.WaitGroup
	for name, play := range map[string]func(*testing.T){
		"results":          resultsComeBackInPlace,
		"own machine":      aWorkerUsesItsOwnMachine,
		"mcp":              aWorkerStartsItsOwnServer,
		"large":            largeThingsTravel,
		"failures":         failuresCountAsTheyDoLocally,
		"budget":           aBudgetHoldsAcrossWorkers,
		"sandbox":          theSandboxHolds,
		"script":           aScriptedRunCallsNoProvider,
		"pause":            aPauseHoldsTheWorkers,
		"two runs":         twoRunsShareAWorker,
		"nested":           anAgentsFanoutGoesToo,
		"refusals":         whatCannotHoldIsRefused,
		"credentials":      credentialsWorkAndAreNotRecorded,
		"no worker":        aRunWithNoWorkerGivesUp,
		"lost worker":      aLostWorkersItemsRunElsewhere,
		"stopped worker":   aStoppedWorkerHandsBack,
		"rejected key":     aWorkerWithABadKeyStandsAside,
		"deadly item":      aDeadlyItemFailsAlone,
		"signal":           aSignalStopsTheWorkers,
		"dead coordinator": aDeadCoordinatorsWorkStops,
		"salvage":          paidResultsOutliveTheCoordinator,
		"early resume":     aResumeRecallsItsDonorsItems,
		"broker outage":    aBrokerOutageRepeatsNothing,
		"broker amnesia":   aLostQueueEndsTheRun,
		"cluster of three": aClusterOutlivesANode,
	} {
		all.Go(func() { t.Run(name, play) })
	}
	all.Wait()
}

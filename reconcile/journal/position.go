package journal

import "github.com/brine/brine/reconcile/report"

const positionFile = "position.json"

// Position is where a node stands in its repository's history. Each list of
// revisions starts with the environment that holds the top files.
type Position struct {
	// The rest means nothing for another Repo or Environment.
	Repo        string `json:"repo"`
	Environment string `json:"environment"`
	// InForce is the newest commit that verified, compiled and began to apply.
	InForce []report.Revision `json:"in_force,omitempty"`
	// Audited is the newest that an audit compiled since the last real run.
	Audited []report.Revision `json:"audited,omitempty"`
	// Accepted is the last verified tip of each environment, from which the next must descend.
	Accepted map[string]string `json:"accepted,omitempty"`
	Waiting  *Waiting          `json:"waiting,omitempty"`
	Trial    *Trial            `json:"trial,omitempty"`
	// RolledBack is the tip that failed its trial.
	RolledBack []report.Revision `json:"rolled_back,omitempty"`
}

// Waiting is a tip that a rollout delay holds back.
type Waiting struct {
	report.Wait
	Tip []report.Revision `json:"tip"`
	// Digest identifies what the tip renders to for this node.
	Digest string `json:"digest"`
}

// Trial watches a new commit in force until a run has no new failure.
type Trial struct {
	// Previous is what a rollback returns to.
	Previous []report.Revision `json:"previous"`
	// Excused lists the states that were failing under Previous.
	Excused []Key `json:"excused,omitempty"`
	// Failures counts each other state's failures.
	Failures map[Key]int `json:"failures,omitempty"`
}

// Position reads the node's position.
func (f Folder) Position() (Position, error) { return load[Position](f, positionFile) }

// SavePosition replaces the node's position durably.
func (f Folder) SavePosition(p Position) error { return save(f, positionFile, p, durable) }

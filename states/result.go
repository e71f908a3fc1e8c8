package states

import (
	"crypto/sha256"
	"encoding/binary"
	"io"
	"time"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

// Status is how a state ended.
type Status int

const (
	// Succeeded is Salt's True, with or without changes.
	Succeeded Status = iota
	// Pending is Salt's None: the state would act, and did not.
	Pending
	// Failed is Salt's False.
	Failed
)

// String gives Salt's spelling.
func (s Status) String() string { return [...]string{"True", "None", "False"}[s] }

// Result is what became of one state.
type Result struct {
	// Node is nil only for a listen that names no state.
	Node *Node
	// Chunk is the node's, except for a listener, which reports under a name of its own.
	Chunk   *render.Chunk
	Status  Status
	Comment string
	Changes *value.Dict
	Motive  Motive
	// Private marks changes that show content which others cannot read.
	Private bool

	// Skipped says that its requisites kept it from running, as a success or as a failure.
	Skipped bool
	// Guarded says that unless, onlyif or creates found nothing to do.
	Guarded bool
	// Acted says that a plan had something to do, whether it was done, failed or only shown.
	Acted bool
	// Held says that the Supervisor let it plan only.
	Held bool
	// Triggered says that a requisite, or a debt, called for a reaction.
	Triggered bool
	// Reaction says that the plan in hand exists only because of that.
	Reaction bool
	// Incidental is that of the plan in hand.
	Incidental bool
	// Listener marks the second result of a state with listen, at the end of the run.
	Listener bool

	// Fingerprint, and the plan's Parts, are set only under a Supervisor.
	Fingerprint Fingerprint
	Parts       []string
	Started     time.Time
	Duration    time.Duration

	// done is closed when a parallel state ends.
	done chan struct{}
}

// Changed reports whether the state has changes, made or pending.
func (r *Result) Changed() bool { return r.Changes.Len() > 0 }

func (r *Result) fail(err error) { r.Status, r.Comment = Failed, err.Error() }

// Fingerprint identifies what a state wants, wherever it is declared.
type Fingerprint struct {
	// Definition covers the function and its arguments, but no requisite.
	Definition uint64 `json:"definition"`
	// Content covers Plan.Content. It is zero if the state was not planned.
	Content uint64 `json:"content,omitempty"`
}

// Same reports whether nothing that both fingerprints know has changed.
func (f Fingerprint) Same(other Fingerprint) bool {
	return f.Definition == other.Definition && (f.Content == other.Content || f.Content == 0 || other.Content == 0)
}

// DefinitionDigest is a Fingerprint's Definition.
func DefinitionDigest(c *render.Chunk) uint64 {
	buf := append(make([]byte, 0, 256), c.FullFunction()...)
	digest := sha256.Sum256(buf)
	sum := binary.BigEndian.Uint64(digest[:])
	for _, arg := range c.Args.Entries() {
		if name, _ := value.AsString(arg.Key); !IsRequisite(name) {
			digest = sha256.Sum256(value.AppendRepr(append(buf[:0], name...), arg.Value))
			sum += binary.BigEndian.Uint64(digest[:]) // a sum, so that the arguments' order is no change
		}
	}
	return sum
}

func contentDigest(content string) uint64 {
	hash := sha256.New()
	_, _ = io.WriteString(hash, content)
	return binary.BigEndian.Uint64(hash.Sum(nil)) | 1
}

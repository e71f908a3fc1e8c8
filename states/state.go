// Package states converges compiled states. A state plans, and only the engine
// acts: no module knows whether its plan will be shown or carried out.
package states

import (
	"context"
	"io"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
)

// State is a pointer to a struct of typed arguments (see package args).
type State interface {
	// Plan compares the machine with the arguments. An error fails the state,
	// and its text is the comment.
	Plan(ctx context.Context, env *Env) (Plan, error)
}

// Validator is a State that checks its arguments without looking at the machine.
type Validator interface {
	Validate() error
}

// Reactor is a State with something to do when a state that it watches changed.
type Reactor interface {
	React(ctx context.Context, env *Env) (Plan, error)
}

// Manager is a State that owns things on the machine.
type Manager interface {
	Manages() []Resource
}

// Producer is a State whose content comes from the repository.
type Producer interface {
	// Produce renders that content, for lint and diff: env.Host is nil.
	Produce(ctx context.Context, env *Env) ([]Product, error)
}

// Product is one file's content.
type Product struct {
	Path string
	Open func() (io.ReadCloser, error)
	// Hidden content must not be shown in a diff.
	Hidden bool
}

// Plan is what a state would do.
type Plan struct {
	// Do carries the plan out. It is nil when the machine is already right.
	// Its error fails the state, with the Outcome's changes.
	Do func(ctx context.Context, w *host.Writer) (Outcome, error)
	// Rehearse, if set, is what a preview runs to learn the changes: a command
	// that the user wrote for that purpose.
	Rehearse func(ctx context.Context, w *host.Writer) (Outcome, error)
	// Inert marks a Do that leaves nothing on the machine, so a preview carries it out too.
	Inert bool
	// Incidental marks a Do that is no substitute for a reaction, as enabling a service is none for its restart.
	Incidental bool
	// Comment is the result's comment when there is nothing to do.
	Comment string
	// Preview is the comment in a preview. It defaults to Comment.
	Preview string
	// Changes is what a preview reports.
	Changes *value.Dict
	// Motive is why Do is needed.
	Motive Motive
	// Content identifies whatever the state wants that its arguments do not
	// show, such as a rendered template: the text itself or a digest of it.
	// It tells an update from drift, so it must not depend on the machine.
	Content string
	// Parts are the files and links that the state fills its folder with.
	Parts []string
	// Private marks changes that show content which others cannot read.
	Private bool
}

// Outcome is what carrying out a plan did.
type Outcome struct {
	Comment string
	Changes *value.Dict
	// Differed says that a state which could not tell beforehand found the machine wrong.
	Differed bool
}

// Motive is why a state acts.
type Motive int

const (
	// Differs says that the machine does not match the definition.
	Differs Motive = iota
	// Upstream says that what the state follows has moved, as for pkg.latest.
	Upstream
	// Always marks a state that acts on every run, or does housekeeping.
	Always
)

// Env is what a state can see.
type Env struct {
	Host   *host.Reader
	Render *render.Renderer
	// Chunk is the state's own declaration.
	Chunk *render.Chunk
	// Node is the state's place in Graph.
	Node *Node
	// Graph is the whole run, for a module that checks many states at once.
	Graph *Graph
	// Stopping is closed when the run is asked to end, for a state that only waits.
	Stopping <-chan struct{}
	// Triggers are the watched states that changed, during React.
	Triggers []*Node
}

// CommandMotive is the motive of a state that cannot compare anything itself:
// only a guard can show that the machine differs.
func (env *Env) CommandMotive() Motive {
	if hasGuards(env.Chunk.Args) {
		return Differs
	}
	return Always
}

// Kind is a sort of Resource.
type Kind string

// The kinds of resource.
const (
	KindPath    Kind = "path"
	KindPackage Kind = "package"
	KindService Kind = "service"
	KindUser    Kind = "user"
	KindGroup   Kind = "group"
	// KindProgram is only ever missed: any package or command may supply it.
	KindProgram Kind = "program"
)

// Resource is a thing on the machine.
type Resource struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// Missing is the error of a state that needs something which is not there. A
// preview reports the state as pending when an earlier one could supply it.
type Missing struct {
	Resource
	Message string
}

func (m *Missing) Error() string { return m.Message }

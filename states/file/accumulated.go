package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

type accumulated struct {
	Name     string      `arg:"name,required" doc:"The accumulator, a key of the template's accumulator variable."`
	Filename string      `arg:"filename,required" doc:"The file whose file.managed or file.blockreplace gets the text. Name that state in require_in or watch_in."`
	Text     value.Value `arg:"text,required" doc:"The text, or a list of texts. Repeats are dropped."`
}

func (a *accumulated) Validate() error {
	if value.IsNone(a.Text) {
		return errors.New("No text supplied for accumulator")
	}
	return nil
}

// Plan changes nothing on the machine: the text is kept for the rest of the run.
func (a *accumulated) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	if len(fileRequisites(env.Chunk, "require_in", "watch_in")) == 0 {
		return states.Plan{}, fmt.Errorf("Orphaned accumulator %s in %s:%s", a.Name, env.Chunk.SLS, env.Chunk.ID)
	}
	collected, _ := runAccumulators(env.Host).LoadOrStore(a.Filename, &accumulators{})
	if !collected.(*accumulators).charge(a, env.Chunk) {
		return states.Plan{}, nil
	}
	return states.Plan{Comment: "Accumulator " + a.Name + " for file " + a.Filename + " was charged by text"}, nil
}

// fileRequisites lists the IDs and names that a state's requisites of some kinds give for file states.
func fileRequisites(chunk *render.Chunk, kinds ...string) []string {
	var targets []string
	for _, kind := range kinds {
		items, _ := value.AsItems(chunk.Args.Get(kind))
		for _, item := range items {
			if pair, ok := item.(*value.Dict); ok {
				item = pair.Get("file")
			}
			if item != nil {
				targets = append(targets, value.String(item))
			}
		}
	}
	return targets
}

// accumulators is the text that a run has collected for one file.
type accumulators struct {
	mu  sync.Mutex
	all []*accumulator
}

type accumulator struct {
	name string
	// texts is a set, in order.
	texts value.Dict
	// users are the states that it is meant for.
	users []string
}

func runAccumulators(machine *host.Reader) *sync.Map {
	return host.Once(machine, "file.accumulated", func() *sync.Map { return new(sync.Map) })
}

// accumulatorsFor returns what was collected for path, or nil. Lint and diff
// run no state, so there every declared text counts.
func accumulatorsFor(env *states.Env, path string) *accumulators {
	if env.Host != nil {
		stored, _ := runAccumulators(env.Host).Load(path)
		collected, _ := stored.(*accumulators)
		return collected
	}
	if env.Node == nil {
		return nil
	}
	var collected *accumulators
	for _, edge := range env.Node.Requisites {
		if a, ok := edge.Node.State.(*accumulated); ok && a.Filename == path {
			if collected == nil {
				collected = &accumulators{}
			}
			collected.charge(a, edge.Node.Chunk)
		}
	}
	return collected
}

// charge reports whether a added anything.
func (c *accumulators) charge(a *accumulated, chunk *render.Chunk) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.IndexFunc(c.all, func(other *accumulator) bool { return other.name == a.Name })
	if at < 0 {
		at, c.all = len(c.all), append(c.all, &accumulator{name: a.Name})
	}
	into := c.all[at]
	into.users = append(into.users, fileRequisites(chunk, "require_in", "watch_in")...)
	items := value.Listed(a.Text)
	before := into.texts.Len()
	for _, item := range items {
		into.texts.Set(value.Repr(item), item)
	}
	return into.texts.Len() > before
}

func (a *accumulator) items() []value.Value {
	var items []value.Value
	for _, text := range a.texts.All() {
		items = append(items, text)
	}
	return items
}

// asDict is the accumulator variable of a template.
func (c *accumulators) asDict() *value.Dict {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := value.NewDict(len(c.all))
	for _, a := range c.all {
		all.Set(a.name, value.NewList(a.items()...))
	}
	return all
}

// linesFor returns the texts meant for the state id, or else all of them.
func (c *accumulators) linesFor(id string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var meant, all []value.Value
	for _, a := range c.all {
		if all = append(all, a.items()...); slices.Contains(a.users, id) {
			meant = append(meant, a.items()...)
		}
	}
	if meant == nil {
		meant = all
	}
	return texts(value.NewList(meant...))
}

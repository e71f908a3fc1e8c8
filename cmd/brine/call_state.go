package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/catalog"
)

// stateOptions are the keywords that every state.* function takes.
type stateOptions struct {
	Test      *bool       `arg:"test"`
	Saltenv   string      `arg:"saltenv"`
	Pillarenv string      `arg:"pillarenv"`
	Pillar    *value.Dict `arg:"pillar"`
	Exclude   value.Value `arg:"exclude"`
	Whitelist value.Value `arg:"whitelist"`
	Mock      bool        `arg:"mock"`
	// brine always queues, never runs two at once, and has no modules to copy.
	SyncMods   value.Value `arg:"sync_mods"`
	Queue      bool        `arg:"queue"`
	Concurrent bool        `arg:"concurrent"`
	Rest       *value.Dict `arg:"**"`
}

// stateFunction is one of state.*. It either runs chunks or shows a value.
type stateFunction struct {
	// params names the positional arguments, and required counts those that must be given.
	params   []string
	required int
	// open lets further keywords through.
	open bool
	// preview implies test=True.
	preview bool
	run     func(context.Context, *stateCall) ([]*render.Chunk, error)
	show    func(context.Context, *stateCall) (value.Value, error)
}

// stateCall is a call of one, with its arguments read.
type stateCall struct {
	stateOptions
	renderer *render.Renderer
	named    map[string]value.Value
}

func stateFunctions() map[string]stateFunction {
	mods, idAndMods := []string{"mods"}, []string{"id_", "mods"}
	return map[string]stateFunction{
		"state.apply":          {params: mods, run: compile},
		"state.test":           {params: mods, run: compile, preview: true},
		"state.highstate":      {run: compile},
		"state.sls":            {params: mods, required: 1, run: compile},
		"state.sls_id":         {params: idAndMods, required: 2, run: compile},
		"state.top":            {params: []string{"topfn"}, required: 1, run: compile},
		"state.template":       {params: []string{"tem"}, required: 1, run: templateFile},
		"state.template_str":   {params: []string{"tem"}, required: 1, run: templateText},
		"state.high":           {params: []string{"data"}, required: 1, run: highData},
		"state.single":         {params: []string{"fun", "name"}, required: 2, open: true, run: singleChunk},
		"state.show_lowstate":  {show: showLow},
		"state.show_low_sls":   {params: mods, required: 1, show: showDeclared},
		"state.show_highstate": {show: showHigh},
		"state.show_sls":       {params: mods, required: 1, show: showHigh},
		"state.show_states":    {show: showStates},
		"state.show_top":       {show: func(ctx context.Context, c *stateCall) (value.Value, error) { return c.renderer.Top(ctx) }},
		"state.sls_exists":     {params: mods, required: 1, show: exists},
		"state.id_exists":      {params: []string{"ids", "mods"}, required: 2, show: exists},
	}
}

func (f stateFunction) bind(given value.Args) (*stateCall, error) {
	c := &stateCall{named: map[string]value.Value{}}
	if n := len(f.params); f.run != nil && len(given.Positional) == n+1 && given.Positional[n].Type() == "bool" {
		given.Keywords.Set("test", given.Positional[n])
		given.Positional = given.Positional[:n]
	}
	if _, err := args.Decode(&c.stateOptions, value.Args{Keywords: given.Keywords}); err != nil {
		return nil, err
	}
	if len(given.Positional) > len(f.params) {
		return nil, fmt.Errorf("unexpected argument '%s'; join SLS names with commas", value.String(given.Positional[len(f.params)]))
	}
	for i, param := range f.params {
		if c.named[param] = c.Rest.Delete(param); i < len(given.Positional) {
			c.named[param] = given.Positional[i]
		}
		if c.named[param] == nil && i < f.required {
			return nil, args.MissingError{Name: param}
		}
	}
	if c.Rest.Len() > 0 && !f.open {
		// Salt ignores these, so that a mistyped test=True changes the machine.
		return nil, fmt.Errorf("unknown argument '%s'", value.String(c.Rest.Entries()[0].Key))
	}
	return c, nil
}

func (s *callSession) callState(ctx context.Context, printer *callPrinter, f stateFunction, given value.Args) error {
	c, err := f.bind(given)
	if err != nil {
		return err
	}
	settings := s.config
	settings.Saltenv, settings.Pillarenv, settings.Pillar = c.Saltenv, c.Pillarenv, c.Pillar
	if c.Test != nil {
		settings.Test = *c.Test
	}
	settings.Test = settings.Test || f.preview
	settings.Whitelist = names(c.Whitelist)
	if top := c.named["topfn"]; top != nil {
		settings.Top = value.String(top)
	}
	c.renderer = render.New(settings)
	if f.show != nil {
		shown, err := f.show(ctx, c)
		if err != nil {
			return printer.refusal(err)
		}
		return printer.value(printer.secrets.Value(shown))
	}
	chunks, err := f.run(ctx, c)
	if errors.Is(err, render.ErrNoMatch) || errors.Is(err, render.ErrTopFile) {
		return exitError{exitBadCommit, printer.results([]*states.Result{noStates(err)})}
	} else if err != nil {
		return printer.refusal(err)
	}
	graph := catalog.Registry().Graph(chunks)
	chosen := graph.Nodes
	if id := c.named["id_"]; id != nil {
		chosen = slices.DeleteFunc(slices.Clone(chosen), func(n *states.Node) bool { return n.Chunk.ID != value.String(id) })
		if len(chosen) == 0 {
			return printer.refusal(fmt.Errorf("No matches for ID '%s' found in SLS '%s'", value.String(id), value.String(c.named["mods"])))
		}
	}
	engine := states.Engine{Host: s.machine, Render: c.renderer, Preview: settings.Test || c.Mock, Mock: c.Mock, Held: s.held}
	results := engine.RunOnly(ctx, graph, chosen)
	if err := printer.results(results); err != nil {
		return exitError{exitFault, err}
	}
	if ctx.Err() != nil {
		return exitError{exitFault, errors.New("stopped by a signal before the last state")}
	}
	if unhandledFailure(results) {
		return exitError{code: exitFault}
	}
	return nil
}

// unhandledFailure reports whether a state failed, and no onfail with `onfail_stop: False` made up for it.
func unhandledFailure(results []*states.Result) bool {
	handled := map[*states.Node]bool{}
	for _, r := range results {
		if r.Listener || r.Status != states.Succeeded || r.Chunk.Args.Get("onfail_stop") != value.Bool(false) {
			continue
		}
		for _, edge := range r.Node.Requisites {
			handled[edge.Node] = handled[edge.Node] || edge.Kind == states.OnFail
		}
	}
	return slices.ContainsFunc(results, func(r *states.Result) bool { return r.Status == states.Failed && (r.Listener || !handled[r.Node]) })
}

// names reads a list, or text with commas. It is nil for an absent value.
func names(v value.Value) []string {
	items, isList := value.AsItems(v)
	if !isList && !value.IsNone(v) {
		return strings.FieldsFunc(value.String(v), func(c rune) bool { return c == ',' || c == ' ' })
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, value.String(item))
	}
	return texts
}

// compile compiles the named SLS files, or else the highstate.
func compile(ctx context.Context, c *stateCall) ([]*render.Chunk, error) {
	exclude, isList := value.AsItems(c.Exclude)
	if !isList {
		exclude = value.Strs(names(c.Exclude)).Items
	}
	if mods := names(c.named["mods"]); len(mods) > 0 {
		return c.renderer.SLS(ctx, c.renderer.Env(), mods, exclude...)
	}
	return c.renderer.Highstate(ctx, exclude...)
}

// noStates is the result that Salt gives a node that its top file assigns nothing.
func noStates(cause error) *states.Result {
	return &states.Result{
		Chunk:  &render.Chunk{Module: "no", ID: "states", Name: "states", Function: "None"},
		Status: states.Failed, Comment: cause.Error(), Started: time.Now(),
	}
}

func singleChunk(ctx context.Context, c *stateCall) ([]*render.Chunk, error) {
	_, _ = c.renderer.Pillar(ctx) // for its secrets, which a diff may hold; a state that needs it reports its faults
	module, function, ok := strings.Cut(value.String(c.named["fun"]), ".")
	if !ok {
		return nil, errors.New("Invalid function passed: write it as module.function")
	}
	if catalog.Registry().Definition(module+"."+function) == nil {
		return nil, fmt.Errorf("Specified state '%s.%s' was not found", module, function)
	}
	name := value.String(c.named["name"])
	given := value.DictOf(value.Pair("name", c.named["name"]))
	given.Update(c.Rest)
	return []*render.Chunk{{ID: name, Name: name, Module: module, Function: function, Env: c.renderer.Env(), Args: given}}, nil
}

func templateFile(ctx context.Context, c *stateCall) ([]*render.Chunk, error) {
	path := value.String(c.named["tem"])
	if !strings.HasSuffix(path, ".sls") {
		path += ".sls"
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := data.Text(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c.renderer.Loose(ctx, path, text)
}

func templateText(ctx context.Context, c *stateCall) ([]*render.Chunk, error) {
	if _, ok := c.named["tem"].(*value.Dict); ok { // the command line has read it as YAML
		c.named["data"] = c.named["tem"]
		return highData(ctx, c)
	}
	return c.renderer.Loose(ctx, "<template-str>", value.String(c.named["tem"]))
}

func highData(ctx context.Context, c *stateCall) ([]*render.Chunk, error) {
	text, err := json.Append([]byte("#!json\n"), c.named["data"], json.Options{})
	if err != nil {
		return nil, err
	}
	return c.renderer.Loose(ctx, "<high-data>", string(text))
}

func showLow(ctx context.Context, c *stateCall) (value.Value, error) {
	return lowstate(listed(ctx, c))
}

// listed is compile for a listing, which is empty for a node that no target matches.
func listed(ctx context.Context, c *stateCall) ([]*render.Chunk, error) {
	chunks, err := compile(ctx, c)
	if errors.Is(err, render.ErrNoMatch) {
		return nil, nil
	}
	return chunks, err
}

func showDeclared(ctx context.Context, c *stateCall) (value.Value, error) {
	return lowstate(c.renderer.Declared(ctx, c.renderer.Env(), names(c.named["mods"])))
}

func lowstate(chunks []*render.Chunk, err error) (value.Value, error) {
	low := value.NewList()
	for _, chunk := range chunks {
		low.Items = append(low.Items, chunk.Low())
	}
	return low, err
}

func showHigh(ctx context.Context, c *stateCall) (value.Value, error) {
	return c.renderer.High(ctx, c.renderer.Env(), names(c.named["mods"]))
}

func showStates(ctx context.Context, c *stateCall) (value.Value, error) {
	chunks, err := listed(ctx, c)
	var files []string
	for _, chunk := range chunks {
		if !slices.Contains(files, chunk.SLS) {
			files = append(files, chunk.SLS)
		}
	}
	return value.Strs(files), err
}

// exists says whether the SLS files compile, and declare the IDs if any are named.
func exists(ctx context.Context, c *stateCall) (value.Value, error) {
	chunks, err := compile(ctx, c)
	absent := func(id string) bool {
		return !slices.ContainsFunc(chunks, func(chunk *render.Chunk) bool { return chunk.ID == id })
	}
	return value.Bool(err == nil && !slices.ContainsFunc(names(c.named["ids"]), absent)), nil
}

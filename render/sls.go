package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/render/value"
)

// maxIncludeDepth is the longest chain of includes, in states or in pillar.
const maxIncludeDepth = 500

// Highstate compiles what the top file assigns, in run order. Each exclude is
// what an SLS file could list under `exclude`.
func (r *Renderer) Highstate(ctx context.Context, exclude ...value.Value) ([]*Chunk, error) {
	return r.SLS(ctx, "", nil, exclude...)
}

// SLS compiles the named files, or the highstate if names is nil, in run
// order. A name may be a glob. The error holds every fault that was found.
func (r *Renderer) SLS(ctx context.Context, env string, names []string, exclude ...value.Value) ([]*Chunk, error) {
	h, err := r.gather(ctx, env, names)
	if err != nil {
		return nil, err
	}
	h.excludes = append(h.excludes, exclude...)
	return h.compile()
}

// High returns the named files as state.show_sls prints them, or the highstate if names is nil.
func (r *Renderer) High(ctx context.Context, env string, names []string) (*value.Dict, error) {
	h, err := r.gather(ctx, env, names)
	if err != nil {
		return nil, err
	}
	if h.verify(); len(h.faults) > 0 {
		return nil, joinFaults(h.faults)
	}
	return h.dict(), nil
}

// Declared is SLS as state.show_low_sls does it: without extend, exclude, use and the _in forms applied.
func (r *Renderer) Declared(ctx context.Context, env string, names []string) ([]*Chunk, error) {
	h, err := r.gather(ctx, env, names)
	if err != nil {
		return nil, err
	}
	h.verify()
	return h.chunks()
}

// Loose compiles the text of an SLS file that is no part of the tree.
func (r *Renderer) Loose(ctx context.Context, name, text string) ([]*Chunk, error) {
	g, err := r.newGatherer(ctx)
	if err != nil {
		return nil, err
	}
	g.load(ctx, (&Template{Name: name, Text: text}).source(), &slsFile{name: name, env: r.Env()})
	return g.compile()
}

// gatherer renders SLS files and what they include, each once.
type gatherer struct {
	*high
	r         *Renderer
	loaded    map[[2]string]bool // by environment and name
	nextOrder value.Int
}

func (r *Renderer) newGatherer(ctx context.Context) (*gatherer, error) {
	if _, err := r.Pillar(ctx); err != nil {
		return nil, err
	}
	r.wasted = 0
	return &gatherer{high: &high{byID: map[string]*declaration{}, log: r.Log()}, r: r, loaded: map[[2]string]bool{}, nextOrder: firstAutoOrder}, nil
}

func (r *Renderer) gather(ctx context.Context, env string, names []string) (*high, error) {
	g, err := r.newGatherer(ctx)
	if err != nil {
		return nil, err
	}
	var wanted []request
	if names == nil {
		if wanted, err = r.assigned(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		wanted = append(wanted, request{env: r.envOr(env), pattern: name})
		r.Options().Set("saltenv", value.Str(r.envOr(env)))
	}
	for _, want := range wanted {
		g.request(ctx, want, slsFile{target: want.target})
	}
	return g.high, context.Cause(ctx)
}

func (g *gatherer) fail(fault error, chain []Place) {
	g.incomplete = true
	g.report(withChain(fault, chain))
}

// request loads the files that a name or a glob means. Like holds what they inherit from whoever asks.
func (g *gatherer) request(ctx context.Context, want request, like slsFile) {
	in, err := g.r.stateRoots(want.env)
	if err == nil && len(in.folders) == 0 {
		err = fmt.Errorf("there is no environment '%s' to take '%s' from", want.env, want.pattern)
	}
	var names []string
	if err == nil {
		names, err = in.expand(want.pattern)
	}
	if err != nil {
		g.fail(want.at.wrap(err), nil)
	}
	for _, name := range names {
		key := [2]string{want.env, name}
		if g.loaded[key] || g.r.givesUp(ctx) {
			continue
		}
		g.loaded[key] = true
		source, err := in.findSLS(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = want.at.fault(fmt.Sprintf("No matching sls found for '%s' in env '%s'%s", name, want.env, in.suggest(name)))
		}
		if err != nil {
			g.fail(err, nil)
			continue
		}
		file := like
		file.name, file.env = name, want.env
		g.load(ctx, source, &file)
	}
}

func (g *gatherer) load(ctx context.Context, source *Source, file *slsFile) {
	doc, body, err := g.r.mapping(ctx, Template{Source: source, Env: file.env, SLS: file.name})
	if err != nil {
		g.fail(err, file.chain)
		return
	}
	own := make([]*declaration, 0, body.Len())
	includeAt := -1
	for i, entry := range body.Entries() {
		d := &declaration{id: value.String(entry.Key), file: file, at: doc.position(body, i)}
		_, isText := entry.Key.(value.Str)
		switch {
		case !isText:
			g.report(d.fault("ID '%s' in SLS '%s' is a %s, not a string; quote it", d.id, file.name, entry.Key.Type()))
		case d.id == "include":
			includeAt = i
		case d.id == "extend":
			g.readExtend(d, doc, entry.Value)
		case d.id == "exclude":
			g.readExclude(d, entry.Value)
		case !strings.HasPrefix(d.id, "__"):
			g.read(d, entry.Value)
			g.declare(d)
			own = append(own, d)
		}
	}
	if includeAt >= 0 {
		g.include(ctx, source, file, doc.position(body, includeAt), body.Get("include"))
	}
	if g.r.tree.rendering.AutoOrder {
		g.number(own)
	}
}

func (g *gatherer) readExtend(block *declaration, doc *document, v value.Value) {
	extensions, ok := v.(*value.Dict)
	if !ok {
		g.report(block.fault("extend in SLS '%s' is not a dictionary of IDs", block.file.name))
	}
	for i, entry := range extensions.Entries() {
		d := &declaration{id: value.String(entry.Key), file: block.file, at: doc.position(extensions, i)}
		if _, ok := entry.Value.(*value.Dict); !ok {
			g.report(d.fault("the extension of '%s' in SLS '%s' is not a dictionary", d.id, d.file.name))
			continue
		}
		g.read(d, entry.Value)
		g.extensions = append(g.extensions, d)
	}
}

func (g *gatherer) readExclude(block *declaration, v value.Value) {
	list, ok := v.(*value.List)
	if !ok {
		g.report(block.fault("exclude in SLS '%s' is not formed as a list", block.file.name))
		return
	}
	g.excludes = append(g.excludes, list.Items...)
}

func (g *gatherer) include(ctx context.Context, source *Source, file *slsFile, at position, v value.Value) {
	list, err := includeList(v, file.name, len(file.chain))
	if err != nil {
		g.fail(at.wrap(err), file.chain)
		return
	}
	like := slsFile{
		target:       file.target,
		includedFrom: slices.Concat([]string{file.name}, file.includedFrom),
		chain:        slices.Concat([]Place{at.place()}, file.chain),
	}
	defer g.readAhead(source, file, list)()
	for _, item := range list {
		want := request{env: file.env, at: at}
		if env, name, isPair := argument(item); isPair {
			want.env, item = env, name
		}
		if want.pattern, err = includedName(item, file.name, source); err != nil {
			g.fail(at.wrap(err), file.chain)
			continue
		}
		g.request(ctx, want, like)
	}
}

// readAhead parses the files of an include list on another core, from its far end,
// while they are rendered in turn. Their faults show when their turn comes.
func (g *gatherer) readAhead(source *Source, file *slsFile, list []value.Value) (wait func()) {
	var reader sync.WaitGroup
	in, err := g.r.stateRoots(file.env)
	if err == nil && len(list) > 2 && !source.includesRead.Swap(true) {
		options := g.r.tree.rendering.jinjaOptions(true)
		reader.Go(func() {
			defer source.contain(new(error))
			for _, item := range slices.Backward(list) {
				name, _ := includedName(item, file.name, source)
				if included, err := in.findSLS(name); err == nil && included.Size <= maxReadAhead {
					_, _ = included.parsed(options)
				}
			}
		})
	}
	return reader.Wait
}

// maxReadAhead keeps two huge templates from being parsed at once.
const maxReadAhead = 256 << 10

func includeList(v value.Value, sls string, depth int) ([]value.Value, error) {
	list, ok := v.(*value.List)
	switch {
	case !ok:
		return nil, fmt.Errorf("include in SLS '%s' is not formed as a list", sls)
	case depth >= maxIncludeDepth:
		return nil, fmt.Errorf("includes are nested more than %d deep in SLS '%s'", maxIncludeDepth, sls)
	}
	return list.Items, nil
}

// includedName resolves an entry of an include list. One leading dot is the
// folder of the including file, and each further dot is the folder above.
func includedName(item value.Value, sls string, from *Source) (string, error) {
	name, ok := value.AsString(item)
	if !ok {
		return "", fmt.Errorf("the include %s in SLS '%s' is not a name", value.Repr(item), sls)
	}
	rest := strings.TrimLeft(name, ".")
	levels := len(name) - len(rest)
	if levels == 0 {
		return name, nil
	}
	parts := strings.Split(sls, ".")
	if strings.HasSuffix(from.Name, "/init.sls") {
		parts = append(parts, "init")
	}
	if levels > len(parts) {
		return "", fmt.Errorf("the relative include '%s' in SLS '%s' goes beyond the top of the tree", name, sls)
	}
	return strings.Join(append(parts[:len(parts)-levels], rest), "."), nil
}

// number gives an order to the states that have none.
func (g *gatherer) number(declarations []*declaration) {
	for _, d := range declarations {
		for _, s := range d.states {
			if !s.has("order") {
				s.items = append(s.items, newArgument("order", g.nextOrder))
				g.nextOrder++
			}
		}
	}
}

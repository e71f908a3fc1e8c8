package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

// Pillar returns the node's pillar, which is loaded once. Inside a pillar file it is empty.
func (r *Renderer) Pillar(ctx context.Context) (*value.Dict, error) {
	r.pillar.once.Do(func() {
		if r.config.forPillar {
			r.pillar.data = value.NewDict(0)
			return
		}
		config := r.config
		config.forPillar = true
		r.pillar.data, r.pillar.err = New(config).loadPillar(ctx)
	})
	return r.pillar.data, r.pillar.err
}

// pillarLoader renders the pillar files of one environment.
type pillarLoader struct {
	*topReader
	in *roots
	// own holds each rendered file's data without what it includes. As in Salt,
	// that is all that a second include of the file gives, which also ends cycles.
	own map[string]*value.Dict
	// optional holds the names that may be missing.
	optional map[string]bool
}

func (r *Renderer) loadPillar(ctx context.Context) (*value.Dict, error) {
	reader := &topReader{r: r}
	matched := reader.match(ctx, reader.pillarTop(ctx))
	pillar := value.NewDict(0)
	for _, env := range matched.envs {
		pillar = reader.loadPillarEnv(ctx, pillar, matched.requests[env])
	}
	override, err := r.pillarOverride(ctx)
	reader.report(position{}, err)
	pillar = reader.merge(pillar, override)
	if declared := pillar.Get("_errors"); value.Truthy(declared) { // how a pillar file stops a run in Salt
		reader.report(position{}, fmt.Errorf("the pillar declares _errors: %s", value.String(declared)))
	}
	if err := cmp.Or(context.Cause(ctx), joinFaults(reader.faults)); err != nil {
		return nil, err
	}
	return pillar, nil
}

// pillarOverride returns the pillar of the command line, decrypted.
func (r *Renderer) pillarOverride(ctx context.Context) (*value.Dict, error) {
	if r.config.Decrypter == nil || r.config.Pillar.Len() == 0 {
		return r.config.Pillar, nil
	}
	doc := document{source: (&Template{Name: "pillar="}).source(), value: data.Clone(r.config.Pillar)}
	if err := doc.decrypt(ctx, r.config.Decrypter.Age); err != nil {
		return nil, err
	}
	return doc.mapping()
}

func (t *topReader) loadPillarEnv(ctx context.Context, pillar *value.Dict, requests []request) *value.Dict {
	if len(requests) == 0 {
		return pillar
	}
	in, err := t.r.templateRoots(requests[0].env)
	if err == nil && len(in.folders) == 0 {
		err = fmt.Errorf("there is no pillar environment '%s'", in.env)
	}
	if err != nil {
		t.report(requests[0].at, err)
		return pillar
	}
	l := pillarLoader{topReader: t, in: in, own: map[string]*value.Dict{}, optional: map[string]bool{}}
	for _, want := range requests {
		l.optional[want.pattern] = l.optional[want.pattern] || want.ignoreMissing
	}
	asked := make(map[string]bool, len(requests))
	for _, want := range requests {
		if asked[want.pattern] {
			continue
		}
		asked[want.pattern] = true
		names, err := in.expand(want.pattern)
		t.report(want.at, err)
		for _, name := range names {
			pillar = t.merge(pillar, l.load(ctx, name, want.at, nil, nil))
		}
	}
	return pillar
}

// merge puts a copy of src into dest, which it may change, and returns the result.
func (t *topReader) merge(dest, src *value.Dict) *value.Dict {
	if src.Len() == 0 {
		return dest
	}
	options := &t.r.tree.rendering
	switch src = data.Clone(src); options.PillarStrategy {
	case "smart", "recurse", "none":
		data.Update(dest, src, options.MergeLists && options.PillarStrategy != "none")
	case "overwrite":
		dest.Update(src)
	default:
		merged, err := data.Merge(dest, src, string(options.PillarStrategy), options.MergeLists)
		if err == nil {
			return merged
		}
		t.report(position{}, err)
	}
	return dest
}

// load returns a file's data with what it includes, or nil. Callers must not change it.
func (l *pillarLoader) load(ctx context.Context, name string, askedAt position, vars *value.Dict, chain []Place) *value.Dict {
	source, err := l.in.findSLS(name)
	if errors.Is(err, fs.ErrNotExist) {
		if l.optional[name] {
			return nil
		}
		err = askedAt.fault(fmt.Sprintf("the pillar SLS '%s' is not available in environment '%s'%s", name, l.in.env, l.in.suggest(name)))
	}
	if err != nil || l.r.givesUp(ctx) {
		l.report(askedAt, err)
		return nil
	}
	doc, body, err := l.render(ctx, Template{Source: source, Env: l.in.env, SLS: name, Vars: vars})
	l.own[name] = body
	if err != nil {
		l.faults = append(l.faults, withChain(err, chain))
		return nil
	}
	if !body.Has("include") {
		return body
	}
	at := doc.positionOf(body, "include")
	items, err := includeList(body.Delete("include"), name, len(chain))
	l.report(at, err)
	including := pillarInclude{at: at, from: source, sls: name, vars: vars, chain: slices.Concat([]Place{at.place()}, chain)}
	var parts []*value.Dict
	for _, item := range items {
		parts = append(parts, l.include(ctx, &including, item)...)
	}
	return l.combine(body, parts)
}

func (l *pillarLoader) render(ctx context.Context, t Template) (*document, *value.Dict, error) {
	doc, body, err := l.r.mapping(ctx, t)
	if decrypter := l.r.config.Decrypter; err == nil && decrypter != nil {
		doc.value = body
		if err := doc.decrypt(ctx, decrypter.Age); err != nil {
			return nil, nil, err
		}
		body, err = doc.mapping()
	}
	return doc, body, err
}

// combine merges a file with what it includes. The file wins, unless an option says otherwise.
func (l *pillarLoader) combine(body *value.Dict, parts []*value.Dict) *value.Dict {
	parts = slices.DeleteFunc(parts, func(part *value.Dict) bool { return part.Len() == 0 })
	if l.r.tree.rendering.IncludesWin {
		parts = slices.Insert(parts, 0, body)
	} else {
		parts = append(parts, body)
	}
	whole := data.Clone(parts[0])
	for _, part := range parts[1:] {
		whole = l.merge(whole, part)
	}
	return whole
}

// pillarInclude is the include list of one file.
type pillarInclude struct {
	at    position
	from  *Source
	sls   string
	chain []Place
	// vars are the `defaults` in force: as in Salt, they last until another entry has options.
	vars *value.Dict
}

func (l *pillarLoader) include(ctx context.Context, list *pillarInclude, item value.Value) []*value.Dict {
	var options struct {
		Key      string      `arg:"key"`
		Defaults *value.Dict `arg:"defaults"`
	}
	if name, given, isPair := argument(item); isPair {
		keywords, ok := given.(*value.Dict)
		if _, err := args.Decode(&options, value.Args{Keywords: keywords}); err != nil || !ok {
			l.report(list.at, cmp.Or(err, fmt.Errorf("the include '%s' takes a dictionary of key and defaults", name)))
			return nil
		}
		item, list.vars = value.Str(name), options.Defaults
	}
	pattern, err := includedName(item, list.sls, list.from)
	var names []string
	if err == nil {
		names, err = l.in.expand(strings.ReplaceAll(pattern, "/", "."))
	}
	l.report(list.at, err)
	parts := make([]*value.Dict, len(names))
	for i, name := range names {
		part, rendered := l.own[name]
		if !rendered {
			part = l.load(ctx, name, list.at, list.vars, list.chain)
		}
		parts[i] = nest(part, options.Key)
	}
	return parts
}

// nest puts data under a key such as "users:admins", which may be empty.
func nest(part *value.Dict, key string) *value.Dict {
	if key == "" || part.Len() == 0 {
		return part
	}
	for _, name := range slices.Backward(strings.Split(key, data.Delimiter)) {
		part = newArgument(name, part)
	}
	return part
}

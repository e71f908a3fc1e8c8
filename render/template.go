package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/jinja"
	"github.com/brine/brine/render/value"
)

// maxTemplateNesting limits templates that render others through a function, such as slsutil.renderer.
const maxTemplateNesting = 32

// Template is text to render.
type Template struct {
	// Source is the template's file. If it is nil, Text is the template and Name is what errors call it.
	Source     *Source
	Text, Name string
	// Env is where imports come from, and may be empty.
	Env string
	// SLS is what Data gives the template as `sls`. A managed file has no such variable.
	SLS  string
	Vars *value.Dict
}

func (t *Template) source() *Source {
	if t.Source != nil {
		return t.Source
	}
	name, text := cmp.Or(t.Name, ":string:"), t.Text
	return &Source{Path: name, Name: name, text: func() (string, error) { return text, nil }}
}

// Template renders Jinja as Salt renders a managed file. A binary file comes back as it is.
func (r *Renderer) Template(ctx context.Context, t Template) (text string, err error) {
	doc := document{source: t.source()}
	defer doc.source.contain(&err)
	saved, err := doc.source.Text()
	if err != nil || strings.Contains(saved, "\x00") && !utf8.ValidString(saved) {
		return saved, err
	}
	options := r.tree.rendering.jinjaOptions(value.Truthy(t.Vars.Get("sls")))
	parsed, err := doc.source.parsed(options)
	if err != nil {
		return "", err
	}
	sees, err := r.view(ctx)
	if err != nil {
		return "", err
	}
	err = r.withJinja(ctx, &doc, t.Env, options, sees, func(ctx context.Context, env *jinja.Environment) (err error) {
		text, err = env.Render(ctx, parsed, t.Vars)
		return err
	})
	if strings.HasPrefix(saved, byteOrderMark) {
		text = byteOrderMark + text // it is part of the managed file
	}
	return text, err
}

func (r *Renderer) jinjaStep(ctx context.Context, doc *document, t *Template) error {
	text, err := doc.text("jinja")
	if err != nil {
		return err
	}
	from := doc.source
	if saved, _ := from.decoded(); text != saved { // an earlier step changed it
		from = (&Template{Text: text, Name: from.Name}).source()
	}
	options := r.tree.rendering.jinjaOptions(t.SLS != "")
	parsed, err := from.parsed(options)
	if err != nil {
		return err
	}
	sees, err := r.viewOfSLS(ctx)
	if err != nil {
		return err
	}
	return r.withJinja(ctx, doc, t.Env, options, sees, func(ctx context.Context, env *jinja.Environment) (err error) {
		if doc.output, err = env.RenderMapped(ctx, parsed, slsVariables(t, doc.source)); err == nil {
			doc.value = value.Str(doc.output.Text)
		}
		return err
	})
}

// slsVariables returns the caller's variables, and those that say where the file is.
func slsVariables(t *Template, source *Source) *value.Dict {
	file := source.Name
	if t.SLS == "" {
		file = path.Base(file)
	}
	folder, _ := path.Split(file)
	folder = strings.TrimSuffix(folder, "/")
	dotted := strings.ReplaceAll(folder, "/", ".")
	vars := value.NewDict(t.Vars.Len() + 9)
	vars.Set("sls", value.Str(t.SLS))
	vars.Update(t.Vars)
	for _, pair := range [...][2]string{
		{"tplpath", source.Path}, {"tplfile", file}, {"tpldir", cmp.Or(folder, ".")}, {"tpldot", dotted},
		{"slspath", folder}, {"slsdotpath", dotted},
		{"slscolonpath", strings.ReplaceAll(folder, "/", ":")}, {"sls_path", strings.ReplaceAll(folder, "/", "_")},
	} {
		vars.Set(pair[0], value.Str(pair[1]))
	}
	return vars
}

// view is the `grains` and `pillar` of a template.
type view struct {
	grains *grainsObject
	pillar *value.Dict
}

func (r *Renderer) view(ctx context.Context) (view, error) {
	pillar, err := r.Pillar(ctx)
	return view{&grainsObject{node: r.Grains()}, pillar}, err
}

// viewOfSLS returns the copy that SLS files share. As in Salt, what one changes
// there shows in later ones, but not in functions or in managed files.
func (r *Renderer) viewOfSLS(ctx context.Context) (view, error) {
	if r.slsView.pillar == nil {
		sees, err := r.view(ctx)
		if err != nil {
			return view{}, err
		}
		r.slsView = view{sees.grains, data.Clone(sees.pillar)}
	}
	return r.slsView, nil
}

// withJinja calls render with the environment that a template runs in, and places its error.
func (r *Renderer) withJinja(ctx context.Context, doc *document, env string, options jinja.Options, sees view,
	render func(context.Context, *jinja.Environment) error,
) (err error) {
	if doc.in, err = r.templateRoots(env); err != nil {
		return err
	}
	if ctx, err = enterTemplate(ctx); err != nil {
		return err
	}
	r.config.Survey.use(doc.source)
	in := doc.in
	var derived func(value.Value, []value.Value)
	if r.config.Secrets.Follows() {
		derived = r.config.Secrets.Derived
	}
	err = render(ctx, &jinja.Environment{
		Loader: jinja.LoaderFunc(func(name string) (*jinja.Template, error) {
			source, err := in.find(name)
			if err != nil {
				return nil, err
			}
			r.config.Survey.use(source)
			return source.parsed(options)
		}),
		Globals: value.DictOf(
			value.Pair("salt", saltObject{r: r}), value.Pair("grains", sees.grains), value.Pair("pillar", sees.pillar),
			value.Pair("opts", r.Options()), value.Pair("saltenv", value.Str(in.env)), value.Pair("proxy", value.NewDict(0))),
		AllowUndefined: r.tree.rendering.AllowUndefined,
		Cache:          &r.tree.jinjaCache,
		Functions:      r.Call,
		Derived:        derived,
	})
	return doc.templateFault(err)
}

// templateFault turns an error of Jinja into one that names the repository's files.
func (d *document) templateFault(err error) error {
	failure, ok := err.(*jinja.Error) //nolint:errorlint // the outermost error holds the chain
	if !ok {
		return err
	}
	var chain []Place
	for _, step := range failure.Chain {
		chain = append(chain, Place{d.sourceNamed(step.File).Path, step.Line})
	}
	at := position{d.sourceNamed(failure.File), failure.Line}
	if inner, ok := errors.AsType[*Error](failure.Err); ok { // from a file that this one imports or renders
		return withChain(inner, append([]Place{at.place()}, chain...))
	}
	fault := at.fault(failure.Message)
	fault.Chain, fault.cause = chain, failure.Err
	return fault
}

// nesting counts the templates that are being rendered inside each other.
type nesting struct {
	depth int
	// exceeded is shared by all of them: a compile goes on after a fault, and would otherwise recurse anew.
	exceeded *bool
}

type nestingKey struct{}

func enterTemplate(ctx context.Context) (context.Context, error) {
	outer, nested := ctx.Value(nestingKey{}).(nesting)
	if !nested {
		outer.exceeded = new(bool)
	}
	if outer.depth >= maxTemplateNesting || *outer.exceeded {
		*outer.exceeded = true
		return nil, fmt.Errorf("templates render each other more than %d deep; does one render itself?", maxTemplateNesting)
	}
	return context.WithValue(ctx, nestingKey{}, nesting{outer.depth + 1, outer.exceeded}), nil
}

// jinjaEnv is the value of jinja_env or jinja_sls_env.
type jinjaEnv jinja.Options

func (e *jinjaEnv) DecodeArg(v value.Value) error {
	settings, ok := v.(*value.Dict)
	if !ok {
		return fmt.Errorf("expected a dictionary such as {trim_blocks: true}, not %s", value.Repr(v))
	}
	*e = jinjaEnv(jinja.OptionsFrom(settings))
	return nil
}

func (r *rendering) jinjaOptions(forSLS bool) jinja.Options {
	options := jinja.Options(r.JinjaEnv)
	if forSLS {
		options = jinja.Options(r.JinjaSLSEnv)
	}
	options.TrimBlocks = options.TrimBlocks || r.TrimBlocks
	options.LstripBlocks = options.LstripBlocks || r.LStripBlocks
	return options
}

// parsed returns the file as a template. It is parsed once for each set of options.
func (s *Source) parsed(options jinja.Options) (*jinja.Template, error) {
	s.parsing.Lock()
	defer s.parsing.Unlock()
	if known := s.templates[options]; known != nil {
		return known, nil
	}
	text, err := s.decoded()
	if err != nil {
		return nil, err
	}
	template, err := jinja.Parse(s.Name, text, options)
	if failure, ok := errors.AsType[*jinja.Error](err); ok {
		return nil, s.fault(failure.Line, failure.Message)
	}
	if s.templates == nil {
		s.templates = map[jinja.Options]*jinja.Template{}
	}
	s.templates[options] = template
	return template, err
}

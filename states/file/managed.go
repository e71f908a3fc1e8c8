package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/source"
)

type managed struct {
	target
	source.Spec
	source.Templating
	inline
	charset
	placement
	Replace bool        `arg:"replace" doc:"False leaves the content of an existing file alone, and still sets its owner and mode."`
	Extra   *value.Dict `arg:"**"`
}

func newManaged() *managed {
	return &managed{
		inline:    inline{ContentsNewline: true, ContentsDelimiter: ":", AllowEmpty: true},
		placement: defaultPlacement(),
		Replace:   true,
	}
}

func (m *managed) Validate() error {
	const contentsForms = "'contents', 'contents_pillar', or 'contents_grains'"
	switch forms := m.forms(); {
	case forms > 0 && m.Source.Given():
		return errors.New("'source' cannot be used in combination with " + contentsForms)
	case forms > 0 && m.Mode.keep:
		return errors.New("Mode preservation cannot be used in combination with " + contentsForms)
	case forms > 1:
		return errors.New("Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted")
	case strings.HasSuffix(m.Name, "/"):
		return fmt.Errorf("Specified target %s is a directory", m.Name)
	}
	return m.target.Validate()
}

func (m *managed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	found, err := m.locate(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	return m.plan(ctx, env, &found)
}

func (m *managed) plan(ctx context.Context, env *states.Env, found *entry) (states.Plan, error) {
	if !m.Create && !found.IsRegular() {
		return notCreated(found), nil
	}
	if found.Exists() && (!m.Replace || m.forms() == 0 && !m.Source.Given()) {
		return m.place(ctx, env, found, nil)
	}
	content, err := m.content(ctx, env, found.path)
	if err != nil {
		return states.Plan{}, err
	}
	plan, err := m.place(ctx, env, found, content)
	if !m.Replace {
		plan.Content = "" // as it will be once the file exists
	}
	return plan, err
}

func (m *managed) Produce(ctx context.Context, env *states.Env) ([]states.Product, error) {
	content, err := m.content(ctx, env, m.Name)
	if errors.Is(err, source.ErrNeedsMachine) || err == nil && content == nil {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return m.product(ctx, m.Name, content), nil
}

func (p *placement) product(ctx context.Context, path string, content *source.File) []states.Product {
	open := func() (io.ReadCloser, error) { return content.Open(ctx) }
	return []states.Product{{Path: path, Open: open, Hidden: !p.ShowChanges}}
}

// content returns what the file must hold, or nil if the state does not say.
func (m *managed) content(ctx context.Context, env *states.Env, path string) (*source.File, error) {
	if m.forms() > 0 {
		return m.inlineContent(ctx, env)
	}
	if !m.Source.Given() {
		return nil, nil
	}
	file, err := m.Resolve(ctx, env, path)
	if errors.Is(err, source.ErrNone) {
		return nil, fmt.Errorf("Unable to manage file: %w", err)
	}
	if err != nil || m.Template == "" {
		return file, err
	}
	if file, err = m.Render(ctx, env, file, m.variables(env, path, file.URL)); err != nil && m.Template == source.Jinja {
		return nil, fmt.Errorf("Unable to manage file: %w", err)
	}
	return file, err
}

func (m *managed) inlineContent(ctx context.Context, env *states.Env) (*source.File, error) {
	text, err := m.text(ctx, env)
	if err != nil {
		return nil, err
	}
	file := source.Literal(text)
	file.URL = "the contents of " + m.Name
	if file, err = m.Render(ctx, env, file, nil); err != nil {
		return nil, err
	}
	if text, err = file.Text(ctx); err == nil {
		text, err = m.encode(text)
	}
	return source.Literal(text), err
}

// variables are what Salt tells the template of a source about its state.
func (m *managed) variables(env *states.Env, path, url string) *value.Dict {
	vars := value.NewDict(8 + m.Extra.Len() + m.Defaults.Len() + m.Context.Len())
	vars.Update(m.Extra)
	vars.Set("name", value.Str(path))
	vars.Set("source", value.Str(url))
	vars.Set("user", value.OrNone(m.user().given))
	vars.Set("group", value.OrNone(m.Group.given))
	mode, flags := value.None, value.None
	if m.Mode.bits != nil {
		mode = value.Str(m.Mode.bits.String())
	}
	if m.Flags != nil {
		flags = value.Str(*m.Flags)
	}
	vars.Set("mode", mode)
	vars.Set("attrs", flags)
	if collected := accumulatorsFor(env, path); collected != nil {
		vars.Set("accumulator", collected.asDict())
	}
	return vars
}

package source

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// Templating is the arguments that make content a template. A state embeds it.
type Templating struct {
	Template Engine      `arg:"template" doc:"jinja renders the content as a template."`
	Context  *value.Dict `arg:"context" doc:"Variables for the template, over defaults."`
	Defaults Variables   `arg:"defaults" doc:"Variables for the template."`
}

// Engine is the name of a template engine, or empty for none.
type Engine string

// Jinja is the one engine.
const Jinja Engine = "jinja"

// DecodeArg reads the argument, where false means none.
func (e *Engine) DecodeArg(v value.Value) error {
	if *e = ""; v.Truth() {
		*e = Engine(value.String(v))
	}
	return nil
}

// Variables is a mapping for which, as in Salt, any empty value stands.
type Variables struct{ *value.Dict }

// DecodeArg reads the argument.
func (d *Variables) DecodeArg(v value.Value) error {
	var isDict bool
	if d.Dict, isDict = v.(*value.Dict); !isDict && v.Truth() {
		return fmt.Errorf("must be a mapping, not this %s", v.Type())
	}
	return nil
}

// Render returns file as its template renders, or file itself if no engine is
// named. vars holds the state's own variables, and may be nil; defaults and
// context are added to it. Content that is not UTF-8 passes through, as in Salt.
func (t *Templating) Render(ctx context.Context, env *states.Env, file *File, vars *value.Dict) (*File, error) {
	if t.Template == "" {
		return file, nil
	}
	if t.Template != Jinja {
		return nil, fmt.Errorf("Specified template format %s is not supported", t.Template)
	}
	text, err := file.templateText(ctx)
	if err != nil || !utf8.ValidString(text) {
		return file, err
	}
	defer file.Close()
	if vars == nil {
		vars = value.NewDict(t.Defaults.Len() + t.Context.Len())
	}
	vars.Update(t.Defaults.Dict)
	vars.Update(t.Context)
	template := render.Template{Source: file.tracked, Env: Saltenv(env), Vars: vars}
	if file.tracked == nil {
		template.Text, template.Name = text, file.URL
	}
	if text, err = env.Render.Template(ctx, template); err != nil {
		return nil, err
	}
	rendered := Literal(text)
	rendered.URL, rendered.Mode = file.URL, file.Mode
	return rendered, nil
}

func (f *File) templateText(ctx context.Context) (string, error) {
	if f.tracked != nil {
		return f.tracked.Text()
	}
	return f.Text(ctx)
}

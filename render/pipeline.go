package render

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
)

// Data renders t as an SLS file is rendered: through its #! line, or else through
// pipeline, such as "jinja|yaml". An empty pipeline means the tree's `renderer`.
func (r *Renderer) Data(ctx context.Context, t Template, pipeline string) (value.Value, error) {
	doc, err := r.run(ctx, t, pipeline)
	if err != nil {
		return nil, err
	}
	saved, _ := doc.source.Text()
	if text, ok := doc.value.(value.Str); ok && strings.Contains(saved, "\r\n") && !strings.Contains(string(text), "\r\n") {
		return value.Str(strings.ReplaceAll(string(text), "\n", "\r\n")), nil
	}
	return doc.value, nil
}

// mapping renders an SLS, pillar or top file.
func (r *Renderer) mapping(ctx context.Context, t Template) (*document, *value.Dict, error) {
	start := time.Now()
	doc, err := r.run(ctx, t, "")
	if err != nil {
		r.wasted += time.Since(start)
		return nil, nil, err
	}
	dict, err := doc.mapping()
	return doc, dict, err
}

// givesUp reports whether to stop looking for further faults. A runaway
// template would otherwise run to its limit once for each file that imports it.
func (r *Renderer) givesUp(ctx context.Context) bool {
	const patience = 3 * time.Second
	return r.wasted > patience || ctx.Err() != nil
}

func (r *Renderer) run(ctx context.Context, t Template, pipeline string) (doc *document, err error) {
	source := t.source()
	defer source.contain(&err)
	r.config.Survey.use(source)
	if doc, err = newDocument(source); err != nil {
		return nil, err
	}
	text := value.String(doc.value)
	if strings.TrimSpace(text) == "" {
		doc.value = value.NewDict(0)
		return doc, nil
	}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "#!") && !strings.HasPrefix(first, "#!/") {
		pipeline = first[len("#!"):]
	}
	steps, err := parsePipeline(cmp.Or(pipeline, r.tree.rendering.Renderer))
	if err != nil {
		return nil, position{source, 1}.wrap(err)
	}
	for _, step := range steps {
		if err := r.step(ctx, step, doc, &t); err != nil {
			return nil, position{source: source}.wrap(err)
		}
	}
	return doc, nil
}

func parsePipeline(pipeline string) ([]string, error) {
	if format, ok := strings.CutSuffix(strings.TrimSpace(pipeline), "_jinja"); ok {
		pipeline = "jinja|" + format // the old spelling, as in yaml_jinja
	}
	steps := strings.Split(pipeline, "|")
	for i, step := range steps {
		steps[i], _, _ = strings.Cut(strings.TrimSpace(step), " ")
		switch steps[i] {
		case "jinja", "yaml", "json", "gpg", "text":
		case "py", "pydsl", "pyobjects":
			return nil, fmt.Errorf("the renderer '%s' runs Python, and brine has none; write the file in Jinja and YAML", steps[i])
		default:
			return nil, fmt.Errorf("the renderer '%s' is not available; brine has jinja, yaml, json, text and gpg", steps[i])
		}
	}
	return steps, nil
}

func (r *Renderer) step(ctx context.Context, name string, doc *document, t *Template) (err error) {
	switch name {
	case "jinja":
		return r.jinjaStep(ctx, doc, t)
	case "yaml":
		return doc.loadYAML()
	case "json":
		return doc.loadJSON()
	case "gpg":
		if r.config.Decrypter == nil {
			return doc.source.fault(1, "the gpg renderer needs a key; set secrets.gpg_key in the node's configuration")
		}
		return doc.decrypt(ctx, r.config.Decrypter.GPG)
	case "text":
		_, err = doc.text(name)
	}
	return err
}

package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/jinja"
	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// document is a file on its way through a pipeline: text at first, then data.
type document struct {
	source *Source
	value  value.Value
	// output and in lead from a line of templated text back to the template that wrote it.
	output   *jinja.Output
	in       *roots
	keyLines map[*value.Dict][]int
}

func newDocument(source *Source) (*document, error) {
	text, err := source.decoded()
	return &document{source: source, value: value.Str(text)}, err
}

func (d *document) text(step string) (string, error) {
	text, ok := value.AsString(d.value)
	if !ok {
		return "", d.source.fault(1, fmt.Sprintf("the %s renderer needs text, and the step before it gives a %s", step, d.value.Type()))
	}
	return text, nil
}

func (d *document) loadYAML() error {
	text, err := d.text("yaml")
	if err != nil {
		return err
	}
	if saved, _ := d.source.Text(); d.source.root != nil && !strings.HasSuffix(saved, "\n") {
		text += "\n" // or a block at the end of the file would lose its last newline
	}
	loaded, err := yaml.LoadWith(text, yaml.LoadOptions{Ordered: true, KeyLines: true})
	if fault, ok := errors.AsType[*yaml.Error](err); ok {
		return d.syntaxFault("YAML", fault.Line, fault.Message)
	}
	d.value, d.keyLines = loaded.Value, loaded.KeyLines
	if !value.Truthy(d.value) {
		d.value = value.NewDict(0)
	}
	return err
}

func (d *document) loadJSON() error {
	text, err := d.text("json")
	if err != nil {
		return err
	}
	if strings.HasPrefix(text, "#!") {
		_, rest, _ := strings.Cut(text, "\n")
		text = "\n" + rest
	}
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	d.value, err = json.Load(text)
	if fault, ok := errors.AsType[*json.Error](err); ok {
		return d.syntaxFault("JSON", fault.Line, fault.Message)
	}
	return err
}

func (d *document) syntaxFault(format string, line int, message string) error {
	fault := d.line(line).fault("invalid " + format + ": " + message)
	if fault.File != d.source.Path {
		fault.Chain = []Place{{File: d.source.Path}}
	}
	return fault
}

// mapping returns the data as a dict. A file that renders to nothing is an empty one.
func (d *document) mapping() (*value.Dict, error) {
	if dict, ok := d.value.(*value.Dict); ok {
		return dict, nil
	}
	if !value.Truthy(d.value) {
		return value.NewDict(0), nil
	}
	return nil, d.source.fault(0, fmt.Sprintf("the file does not render to a dictionary, but to a %s", d.value.Type()))
}

// line returns where a line of the loaded text came from.
func (d *document) line(line int) position {
	if d.output == nil {
		return position{d.source, line}
	}
	origin := d.output.Origin(line)
	return position{d.sourceNamed(origin.File), origin.Line}
}

// sourceNamed returns the file that Jinja knows by a name.
func (d *document) sourceNamed(name string) *Source {
	if name != d.source.Name {
		if source, err := d.in.find(name); err == nil {
			return source
		}
	}
	return d.source
}

// position returns where an entry of a loaded dict is written. JSON keeps no lines.
func (d *document) position(dict *value.Dict, entry int) position {
	if lines := d.keyLines[dict]; entry >= 0 && entry < len(lines) {
		return d.line(lines[entry])
	}
	return position{source: d.source}
}

func (d *document) positionOf(dict *value.Dict, key string) position {
	return d.position(dict, slices.IndexFunc(dict.Entries(), func(e value.Entry) bool { return e.Key == value.Str(key) }))
}

// decrypt runs a step of a Decrypter on the data, and places its error.
func (d *document) decrypt(ctx context.Context, step func(context.Context, *Source, value.Value) (value.Value, error)) (err error) {
	if d.value, err = step(ctx, d.source, d.value); err == nil {
		return nil
	}
	if entry, ok := errors.AsType[*EntryError](err); ok {
		return d.position(entry.Dict, entry.Entry).wrap(err)
	}
	return position{source: d.source}.wrap(err)
}

// position is a line of a file. The zero value is nowhere, as for a name from the command line.
type position struct {
	source *Source
	line   int
}

func (p position) place() Place {
	if p.source == nil {
		return Place{}
	}
	return Place{p.source.Path, p.line}
}

func (p position) fault(message string) *Error {
	if p.source == nil {
		return &Error{Message: message}
	}
	return p.source.fault(p.line, message)
}

// wrap gives err this position, unless it has one.
func (p position) wrap(err error) error {
	if _, placed := errors.AsType[*Error](err); placed {
		return err
	}
	fault := p.fault(err.Error())
	fault.cause = err
	return fault
}

// Package serial holds Salt's serializers: the formats that file.serialize and
// slsutil.serialize know by name, with their options.
package serial

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// Serialize writes v in a format. Options, which may be nil, are those of Salt's serializer.
func Serialize(format string, v value.Value, options *value.Dict) (string, error) {
	switch strings.ToLower(format) {
	case "yaml":
		return with(options, yamlOptions{SortKeys: true}, v, yamlOptions.write)
	case "json":
		return with(options, jsonOptions{}, v, jsonOptions.write)
	case "python":
		return with(options, struct{}{}, v, func(_ struct{}, v value.Value) (string, error) { return writePython(v) })
	case "configparser":
		return with(options, struct{}{}, v, func(_ struct{}, v value.Value) (string, error) { return writeINI(v) })
	case "toml":
		return with(options, struct{}{}, v, func(_ struct{}, v value.Value) (string, error) { return writeTOML(v) })
	case "keyvalue":
		return with(options, defaultKeyValue(), v, keyValueOptions.write)
	}
	return "", unknownFormat(format)
}

// Deserialize reads text in a format.
func Deserialize(format, text string, options *value.Dict) (value.Value, error) {
	switch strings.ToLower(format) {
	case "yaml":
		return yaml.Load(text)
	case "json":
		return json.Load(text)
	case "configparser":
		return readINI(text)
	case "toml":
		return readTOML(text)
	case "keyvalue":
		return with(options, defaultKeyValue(), text, keyValueOptions.read)
	}
	return nil, unknownFormat(format)
}

func unknownFormat(format string) error {
	return fmt.Errorf("the serializer '%s' is not available: use yaml, json, toml, configparser, keyvalue or, for writing, python", format)
}

// with decodes options over their defaults, then converts input.
func with[Options, In, Out any](given *value.Dict, options Options, input In, convert func(Options, In) (Out, error)) (out Out, err error) {
	if err := args.Bind(&options, value.Args{Keywords: given}); err != nil {
		return out, fmt.Errorf("serializer options: %w", err)
	}
	return convert(options, input)
}

type yamlOptions struct {
	Flow          value.Value `arg:"default_flow_style"`
	Style         string      `arg:"default_style"`
	Indent        int         `arg:"indent"`
	Width         int         `arg:"width"`
	AllowUnicode  bool        `arg:"allow_unicode"`
	SortKeys      bool        `arg:"sort_keys"`
	ExplicitStart bool        `arg:"explicit_start"`
	ExplicitEnd   bool        `arg:"explicit_end"`
}

func (o yamlOptions) write(v value.Value) (string, error) {
	dump := yaml.DumpOptions{
		Flow: yaml.FlowOf(o.Flow), Keys: yaml.SortNone, Indent: o.Indent, Width: o.Width,
		AllowUnicode: o.AllowUnicode, ExplicitStart: o.ExplicitStart, ExplicitEnd: o.ExplicitEnd,
	}
	if o.SortKeys {
		dump.Keys = yaml.SortAll
	}
	switch o.Style {
	case "":
	case `"`, "'", "|":
		dump.Style = o.Style[0]
	default:
		return "", fmt.Errorf(`default_style %s is not supported: use ", ' or |`, o.Style)
	}
	text, err := yaml.Dump(v, dump)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n..."), err
}

type jsonOptions struct {
	Indent     *int     `arg:"indent"`
	SortKeys   bool     `arg:"sort_keys"`
	ASCII      bool     `arg:"ensure_ascii"`
	Separators []string `arg:"separators"`
}

func (o jsonOptions) write(v value.Value) (string, error) {
	dump := json.Options{Indent: o.Indent, SortKeys: o.SortKeys, ASCII: o.ASCII}
	if len(o.Separators) == 2 {
		dump.ItemSeparator, dump.KeySeparator = o.Separators[0], o.Separators[1]
	} else if o.Separators != nil {
		return "", errors.New("separators must be a list of two: what parts items, and what follows a key")
	}
	text, err := json.Append(nil, v, dump)
	return string(text), err
}

// writePython prints a Python literal of what JSON can hold of v.
func writePython(v value.Value) (string, error) {
	text, err := jsonOptions{}.write(v)
	if err != nil {
		return "", err
	}
	plain, err := json.Load(text)
	return value.Pretty(plain), err
}

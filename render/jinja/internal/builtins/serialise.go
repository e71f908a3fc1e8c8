package builtins

import (
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// maxDocument bounds the text to load, whose values take many times its size.
const maxDocument = 8 << 20

// maxSeparators keeps separators from multiplying the size of a document.
const maxSeparators = 16

func addSerialisers(t py.Table) {
	t.Add("json", "sort_keys? indent?", func(c py.Call) value.Value {
		return value.Markup(toJSON(c, c.Arg(1), json.Options{SortKeys: c.Flag(0, true)}))
	})
	t.Add("tojson", "indent? sort_keys? ensure_ascii? separators?", func(c py.Call) value.Value {
		o := json.Options{SortKeys: c.Flag(1, false), ASCII: c.Flag(2, true)}
		if c.Has(3) {
			pair := mapItems(c.Unpack(c.Args[3], 2), c.MustStr)
			if o.ItemSeparator, o.KeySeparator = pair[0], pair[1]; len(pair[0])+len(pair[1]) > maxSeparators {
				panic(c.Errorf("the separators are too long"))
			}
		}
		return value.Str(json.HTMLSafe(toJSON(c, c.Arg(0), o)))
	})
	t.Add("yaml", "flow_style?", func(c py.Call) value.Value { return toYAML(c, c.Self, true) })
	t.Add("dict_to_sls_yaml_params", "flow_style?", func(c py.Call) value.Value {
		params := &value.List{}
		for _, entry := range c.MustDict(c.Self).Entries() {
			params.Items = append(params.Items, value.DictOf(entry))
		}
		return toYAML(c, params, false)
	})
	t.Add("pprint", "", func(c py.Call) value.Value { return value.Str(value.Pretty(c.Finite(c.Self))) })
	t.Add("python", "", func(c py.Call) value.Value { return value.Markup(value.Pretty(c.Finite(c.Self))) })
	t.Add("xml", "", toXML)
	t.Add("json_query", "expr", jsonQuery)
	t.Add("yaml_encode", "", func(c py.Call) value.Value { return value.Str(py.Must(yaml.Encode(py.Defined(c.Self)))) })
	t.Add("yaml_dquote", "", func(c py.Call) value.Value { return value.Str(yaml.DoubleQuoted(c.String(c.Self))) })
	t.Add("yaml_squote", "", func(c py.Call) value.Value { return value.Str(yaml.SingleQuoted(c.String(c.Self))) })

	t.Add("load_yaml", "", func(c py.Call) value.Value { return load(c, c.Documents.LoadYAML) })
	t.Add("load_json", "", func(c py.Call) value.Value { return load(c, json.Load) })
	t.Add("load_text", "", func(c py.Call) value.Value { return moduleText(c) })
}

// toJSON writes the subject. Indent is None, a number of spaces, or the text of one level.
func toJSON(c py.Call, indent value.Value, o json.Options) string {
	o.Default = func(v value.Value) value.Value {
		if group, ok := v.(py.Group); ok {
			return group.Tuple
		}
		panic(c.Errorf("Object of type %s is not JSON serializable", py.Defined(v).Type()))
	}
	if value.IsNone(indent) {
		text := py.Must(json.Append(nil, c.Finite(c.Self), o))
		py.CheckText(len(text))
		return string(text)
	}
	if width, ok := py.AsInt(indent); ok {
		indent = value.Str(py.Repeat(" ", width))
	}
	level := c.MustStr(indent)
	o.Indent = new(1)
	var out strings.Builder
	for line := range strings.Lines(toJSON(c, nil, o)) {
		content := strings.TrimLeft(line, " ")
		out.WriteString(py.Repeat(level, len(line)-len(content)) + content)
		py.CheckText(out.Len())
	}
	return out.String()
}

func toYAML(c py.Call, v value.Value, flow value.Bool) value.Value {
	return value.Markup(py.Must(yaml.Format(c.Finite(v), yaml.FlowOf(c.Or(0, flow)))))
}

// moduleText is the subject, or its output if it is an imported template.
func moduleText(c py.Call) value.Value {
	if c.Self.Type() == "TemplateModule" {
		return value.Str(c.String(c.Self))
	}
	return c.Self
}

func load(c py.Call, parse func(string) (value.Value, error)) value.Value {
	text, ok := value.AsChars(moduleText(c))
	if !ok {
		panic(c.Mismatch("a string", c.Self))
	}
	if len(text) > maxDocument {
		panic(c.Errorf("the text is longer than the limit of %d MB", maxDocument>>20))
	}
	c.Spend(py.ItemCost * len(text))
	loaded, err := parse(text)
	if err != nil {
		panic(c.Errorf("%w", err))
	}
	return loaded
}

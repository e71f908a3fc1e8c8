package builtins

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

func globals() map[string]value.Value {
	t := py.Table{}
	t.Add("range", "start stop? step?", func(c py.Call) value.Value {
		if !c.Has(0) {
			panic(c.Mismatch("an integer", c.Args[0]))
		}
		if !c.Has(1) {
			return py.NewRange(0, c.Int(0, 0), 1)
		}
		return py.NewRange(c.Int(0, 0), c.Int(1, 0), c.Int(2, 1))
	})
	t.Add("dict", "* **", func(c py.Call) value.Value { return c.Fill(&value.Dict{}) })
	t.Add("odict", "* **", func(c py.Call) value.Value { return c.Fill(&value.Dict{Ordered: true}) })
	t.Add("namespace", "* **", func(c py.Call) value.Value {
		n := &py.Namespace{}
		c.Fill(&n.Attrs)
		return n
	})
	t.Add("cycler", "first *", func(c py.Call) value.Value { return &cycler{items: slices.Clone(c.Args)} })
	t.Add("joiner", "sep?", joiner)
	t.Add("lipsum", "n? html? min? max?", loremIpsum)
	t.Add("ifelse", "* **", ifElse)
	t.Add("raise", "msg", func(c py.Call) value.Value { panic(py.Errorf("%s", c.String(c.Args[0]))) })

	functions := make(map[string]value.Value, len(t))
	for name, builtin := range t {
		functions[name] = py.Function{Builtin: builtin, Self: value.None}
	}
	return functions
}

// ifElse takes pairs of a condition and a value, then a default. A condition that
// is not a bool is a compound target.
func ifElse(c py.Call) value.Value {
	if len(c.Args)%2 == 0 {
		panic(c.Errorf("needs an odd number of arguments"))
	}
	matcher := "compound"
	if named := c.Keywords.Get("tgt_type"); named != nil {
		matcher = c.MustStr(named)
	}
	rest := c.Args
	for ; len(rest) > 1; rest = rest[2:] {
		matches := rest[0]
		if !is[value.Bool](matches) {
			matches = execute(c, "match."+matcher, matches)
		}
		if matches.Truth() {
			return rest[1]
		}
	}
	return rest[0]
}

// loremIpsum gives the same paragraphs each time, where Jinja's random ones would be endless drift.
func loremIpsum(c py.Call) value.Value {
	count, length := max(0, c.Int(0, 5)), max(1, c.Int(2, 20))
	py.CheckItems(py.Times(max(1, count), length))
	words := strings.Fields("lorem ipsum dolor sit amet consectetur adipiscing elit")
	paragraph := py.Capitalize(strings.Join(slices.Repeat(words, length/len(words)+1)[:length], " ")) + "."
	if c.Flag(1, true) {
		return value.Markup(strings.Join(slices.Repeat([]string{"<p>" + paragraph + "</p>"}, count), "\n"))
	}
	return value.Str(strings.Join(slices.Repeat([]string{paragraph}, count), "\n\n"))
}

func closure(name string, run func() value.Value) value.Value {
	return py.Function{Builtin: py.Define(name, "", func(py.Call) value.Value { return run() }), Self: value.None}
}

func joiner(c py.Call) value.Value {
	separator, next := c.Or(0, value.Str(", ")), value.Value(value.Str(""))
	return closure("joiner", func() (v value.Value) {
		v, next = next, separator
		return v
	})
}

type cycler struct {
	items    []value.Value
	position int
}

func (*cycler) Type() string { return "Cycler" }
func (*cycler) Truth() bool  { return true }

func (c *cycler) Attr(name string) value.Value {
	switch name {
	case "current":
		return c.items[c.position]
	case "items":
		return value.NewTuple(c.items...)
	case "next":
		return closure(name, func() value.Value {
			item := c.items[c.position]
			c.position = (c.position + 1) % len(c.items)
			return item
		})
	case "reset":
		return closure(name, func() value.Value { c.position = 0; return value.None })
	}
	return nil
}

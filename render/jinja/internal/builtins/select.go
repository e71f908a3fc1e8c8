package builtins

import (
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// addSelectors adds the filters that take the name of another filter or of a test.
func (l *library) addSelectors() {
	l.filters.Add("map", "* **", func(c py.Call) value.Value {
		if !py.Truth(c.Self) {
			return py.NewIterator(nil)
		}
		if attribute := c.Keywords.Get("attribute"); attribute != nil && len(c.Args) == 0 {
			return mapAttribute(c, attribute)
		}
		if len(c.Args) == 0 || c.Args[0] == value.Str("map") && len(c.Args) > maxMapNesting {
			panic(c.Errorf("needs the name of a filter, or attribute="))
		}
		return c.Generate(c.Self, applier(c, l.filters, "filter", c.Args))
	})
	l.filters.Add("select reject", "* **", func(c py.Call) value.Value { return l.choose(c, py.Itself, c.Args) })
	l.filters.Add("selectattr rejectattr", "attribute * **", func(c py.Call) value.Value {
		return l.choose(c, getter(c, c.Args[0], nil), c.Args[1:])
	})
}

// maxMapNesting bounds map('map', 'map', ...), which recurses without a frame.
const maxMapNesting = 100

func (l *library) choose(c py.Call, part func(value.Value) value.Value, test []value.Value) value.Value {
	if !py.Truth(c.Self) {
		return py.NewIterator(nil)
	}
	verdict, wanted := py.Itself, strings.HasPrefix(c.Builtin.Name, "select")
	if len(test) > 0 {
		verdict = applier(c, l.tests, "test", test)
	}
	return c.Generate(c.Self, func(item value.Value) value.Value {
		if py.Truth(verdict(part(item))) != wanted {
			return nil
		}
		return item
	})
}

func mapAttribute(c py.Call, attribute value.Value) value.Value {
	for name := range c.Keywords.All() {
		if name != value.Str("attribute") && name != value.Str("default") {
			panic(c.Errorf("unexpected keyword argument %s", c.Repr(name)))
		}
	}
	return c.Generate(c.Self, getter(c, attribute, c.Keywords.Get("default")))
}

// applier runs the builtin that the first of args names, with the rest of them.
func applier(c py.Call, table py.Table, kind string, args []value.Value) func(value.Value) value.Value {
	name := c.MustStr(args[0])
	builtin := table[name]
	if builtin == nil {
		panic(py.Errorf("No %s named '%s'", kind, name))
	}
	return func(item value.Value) value.Value {
		return builtin.Invoke(c.Runtime, item, value.Args{Positional: args[1:], Keywords: c.Keywords})
	}
}

// getter follows an attribute such as "user.groups.0". Preset, unless None, stands in for what is missing.
func getter(c py.Call, attribute, preset value.Value) func(value.Value) value.Value {
	if value.IsNone(attribute) {
		return py.Itself
	}
	path := []value.Value{attribute}
	if text, ok := value.AsString(attribute); ok {
		path = nil
		for step := range strings.SplitSeq(text, ".") {
			path = append(path, py.PathKey(step))
			py.CheckItems(len(path))
		}
	}
	return func(item value.Value) value.Value {
		for _, key := range path {
			c.Spend(py.ItemCost)
			if item = c.Item(item, key); py.IsUndefined(item) && !value.IsNone(preset) {
				item = preset
			}
		}
		return item
	}
}

// folded makes a sort key ignore case, unless sensitive.
func folded(key func(value.Value) value.Value, sensitive bool) func(value.Value) value.Value {
	if sensitive {
		return key
	}
	return func(item value.Value) value.Value {
		item = key(item)
		if s, ok := value.AsString(item); ok {
			return value.Str(strings.ToLower(s))
		}
		return item
	}
}

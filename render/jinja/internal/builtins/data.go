package builtins

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// addData adds Salt's filters on lists and mappings.
func addData(t py.Table) {
	t.Add("traverse", "key default? delimiter?", func(c py.Call) value.Value {
		if found := data.TraverseKey(py.Defined(c.Self), c.Finite(py.Defined(c.Args[0])), c.StrOr(2, "")); found != nil {
			return found
		}
		return c.Or(1, value.None)
	})
	t.Add("set_dict_key_value update_dict_key_value append_dict_key_value extend_dict_key_value",
		"keys value delimiter? ordered_dict?", changeAtPath)
	t.Add("compare_dicts", "new", compareDicts)
	t.Add("to_entries", "", toEntries)
	t.Add("from_entries", "", fromEntries)
	t.Add("mysql_to_dict", "key", tableToDict)
	t.Add("json_encode_dict json_decode_dict json_encode_list json_decode_list", "", func(c py.Call) value.Value {
		return encodeAll(c.Finite(c.Self))
	})
	t.Add("flatten", "levels? preserve_nulls?", func(c py.Call) value.Value {
		return value.NewList(flatten(c, nil, c.Finite(c.Self), c.Int(0, py.MaxItems), 0)...)
	})
	t.Add("avg", "", average)
	t.Add("exactly_n_true exactly_one_true", "amount?", func(c py.Call) value.Value {
		return value.Bool(len(keepItems(c.Items(c.Self), py.Truth)) == c.Int(0, 1))
	})
	t.Add("substring_in_list", "list_to_search", func(c py.Call) value.Value {
		return value.Bool(slices.ContainsFunc(c.Items(c.Args[0]), func(item value.Value) bool { return c.Contains(item, c.Self) }))
	})
	t.Add("sorted_ignorecase", "", func(c py.Call) value.Value {
		return value.NewList(c.Sorted(c.Items(c.Self), folded(c.Account, false), false)...)
	})
}

// changeAtPath changes the subject in place, making the mappings that the path needs.
func changeAtPath(c py.Call) value.Value {
	d, ordered := c.MustDict(c.Self), c.Flag(3, false)
	py.CheckItems(len(c.Str(0)))
	keys := strings.Split(c.Str(0), c.StrOr(2, data.Delimiter))
	if len(keys) == 0 {
		panic(c.Errorf("empty separator"))
	}
	for _, key := range keys[:len(keys)-1] {
		c.Spend(4 * py.ItemCost)
		if !is[*value.Dict](d.Get(key)) {
			d.Set(key, &value.Dict{Ordered: ordered})
		}
		d = c.MustDict(d.Get(key))
	}
	last, action := keys[len(keys)-1], strings.TrimSuffix(c.Builtin.Name, "_dict_key_value")
	switch absent := value.IsNone(d.Get(last)); {
	case action == "set":
		d.Set(last, c.Storable(d, c.Args[1]))
		return c.Self
	case absent && action == "update":
		d.Set(last, &value.Dict{Ordered: ordered})
	case absent:
		d.Set(last, &value.List{})
	}
	if py.MethodsNamed(action).For(d.Get(last)) == nil {
		panic(c.Errorf("the last key holds a %s, which cannot %s", d.Get(last).Type(), action))
	}
	method(c, d.Get(last), action, c.Args[1])
	return c.Self
}

func compareDicts(c py.Call) value.Value {
	before, after, changes := c.MustDict(c.Self), c.MustDict(c.Args[0]), &value.Dict{}
	for key, old := range before.All() {
		if now := after.GetKey(key); now == nil {
			changes.SetKey(key, value.DictOf(value.Pair("new", value.Str("")), value.Pair("old", old)))
		} else if !c.Equal(old, now) {
			changes.SetKey(key, value.DictOf(value.Pair("old", old), value.Pair("new", now)))
		}
	}
	for key, now := range after.All() {
		if before.GetKey(key) == nil {
			changes.SetKey(key, value.DictOf(value.Pair("old", value.Str("")), value.Pair("new", now)))
		}
	}
	return changes
}

func toEntries(c py.Call) value.Value {
	entries := &value.List{}
	add := func(key, v value.Value) {
		c.Spend(4 * py.ItemCost)
		entries.Items = append(entries.Items, value.DictOf(value.Pair("key", key), value.Pair("value", v)))
	}
	if list, ok := c.Self.(*value.List); ok {
		for i, item := range list.Items {
			add(value.Int(i), item)
		}
		return entries
	}
	for key, v := range c.MustDict(c.Self).All() {
		add(key, v)
	}
	return entries
}

func fromEntries(c py.Call) value.Value {
	d := &value.Dict{}
	for _, item := range c.Items(c.Self) {
		fields := &value.Dict{}
		for key, v := range c.MustDict(c.Account(item)).All() {
			fields.Set(strings.ToLower(c.String(key)), v)
		}
		key := fields.Get("key")
		if !value.Truthy(key) {
			key = fields.Get("name")
		}
		if value.Truthy(key) {
			d.SetKey(c.Key(key), value.OrNone(fields.Get("value")))
		}
	}
	return d
}

// tableToDict reads the lines of a table as the mysql client draws it.
func tableToDict(c py.Call) value.Value {
	var headings []string
	rows := &value.Dict{}
	for _, item := range c.Items(c.Self) {
		line := c.MustStr(c.Account(item))
		py.CheckItems(len(line))
		cells := strings.Split(line, "|")
		if strings.HasPrefix(line, "+") || len(cells) < 3 {
			continue
		}
		if cells = cells[1 : len(cells)-1]; headings == nil {
			headings = cells
			continue
		}
		row := &value.Dict{}
		for i, heading := range headings[:min(len(headings), len(cells))] {
			row.Set(strings.TrimSpace(heading), toNumber(c, value.Str(strings.TrimSpace(cells[i]))))
		}
		rows.SetKey(c.Key(py.Defined(c.Item(row, c.Args[0]))), row)
	}
	return rows
}

// encodeAll turns every string into bytes, which is what Salt's json_encode_* and json_decode_* do.
func encodeAll(v value.Value) value.Value {
	if s, ok := value.AsString(v); ok {
		return value.Bytes(s)
	}
	if items, ok := value.AsItems(v); ok {
		return value.NewList(mapItems(items, encodeAll)...)
	}
	d, ok := v.(*value.Dict)
	if !ok {
		return v
	}
	encoded := value.NewDict(d.Len())
	for key, item := range d.All() {
		if isString(key) {
			key = encodeAll(key)
		}
		encoded.SetKey(key, encodeAll(item))
	}
	return encoded
}

func flatten(c py.Call, flat []value.Value, v value.Value, levels, depth int) []value.Value {
	py.CheckDepth(depth)
	for _, item := range c.Items(v) {
		switch isNull := item == value.None || item == value.Str("None") || item == value.Str("null"); {
		case isNull && !c.Flag(1, false):
		case levels > depth && isCollection(item):
			flat = flatten(c, flat, item, levels, depth+1)
		default:
			flat = append(flat, item)
			py.CheckItems(len(flat))
		}
	}
	return flat
}

func average(c py.Call) value.Value {
	if !isMutable(c.Self) {
		return value.Float(mustFloat(c, c.Self))
	}
	items := c.Items(c.Self)
	return py.Arithmetic("/").Apply(c.Runtime, sum(c, value.Int(0), items), value.Int(len(items)))
}

package builtins

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jmespath/go-jmespath"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

const maxQuery = 2000

// unorderedQuery finds what the library would answer in a different order each time.
var unorderedQuery = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\[\s])\s*\*\s*($|[.\[|,)}\]])|(^|[^(\w]|[^t]\()(keys|values)\(`)
})

// query converts between values and the plain data that the JMESPath library reads.
type query struct {
	py.Call
	text      string
	size      int
	originals map[reflect.Value]*value.Dict // keeps the order of mappings that pass through
}

func jsonQuery(c py.Call) value.Value {
	q := query{Call: c, text: c.Str(0), originals: map[reflect.Value]*value.Dict{}}
	if len(q.text) > maxQuery {
		panic(c.Errorf("the query is longer than %d characters", maxQuery))
	}
	if unorderedQuery().MatchString(q.text) {
		panic(c.Errorf("*, keys() and values() have no stable order on a mapping: pass in a list, such as x.values()|list"))
	}
	data, growth := q.plain(c.Finite(c.Self)), 1
	for group := range strings.FieldsFuncSeq(q.text, func(r rune) bool { return r == '[' || r == '{' }) {
		growth = py.Times(growth, 1+strings.Count(group, ",")) // each selection of several can multiply the data
	}
	py.CheckText(py.Times(growth, q.size))
	c.CheckLimits()
	return q.restore(py.Must(jmespath.Search(q.text, data)))
}

func (q *query) plain(v value.Value) any {
	q.size += 8
	if items, ok := value.AsItems(v); ok {
		return mapItems(items, q.plain)
	}
	switch v := py.Defined(v).(type) {
	case value.NoneType:
		return nil
	case value.Bool:
		return bool(v)
	case value.Int, value.BigInt, value.Float:
		return py.ToFloat(v)
	case *value.Dict:
		m := make(map[string]any, v.Len())
		for key, item := range v.All() {
			m[q.String(key)] = q.plain(item)
		}
		q.originals[reflect.ValueOf(m)] = v
		return m
	}
	text := q.MustStr(v)
	q.size += len(text)
	return text
}

func (q *query) restore(plain any) value.Value {
	switch plain := plain.(type) {
	case bool:
		return value.Bool(plain)
	case string:
		return value.Str(plain)
	case float64:
		if math.Mod(plain, 1) == 0 && !strings.Contains(q.text, "avg(") {
			return py.Truncate(plain)
		}
		return value.Float(plain)
	case []any:
		list := &value.List{}
		for _, item := range plain {
			list.Items = append(list.Items, q.restore(item))
		}
		return list
	case map[string]any:
		return q.restoreDict(plain)
	}
	return value.None
}

// restoreDict gives a mapping that the query built its keys in the order that the query names them.
func (q *query) restoreDict(m map[string]any) value.Value {
	if original := q.originals[reflect.ValueOf(m)]; original != nil {
		return original
	}
	d := value.NewDict(len(m))
	for _, key := range slices.SortedFunc(maps.Keys(m), func(a, b string) int {
		return cmp.Or(strings.Index(q.text, a+":")-strings.Index(q.text, b+":"), strings.Compare(a, b))
	}) {
		d.Set(key, q.restore(m[key]))
	}
	return d
}

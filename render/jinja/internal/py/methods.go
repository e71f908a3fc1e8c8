package py

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/render/value"
)

type receiver int

const (
	ofStr receiver = iota
	ofMarkup
	ofBytes
	ofList
	ofTuple
	ofDict
	ofOrderedDict
	ofDictClass
	ofSet
	ofInt
	ofFloat
	receivers
)

// Methods are the methods of one name, for each type that has it.
type Methods [receivers]*Builtin

// MethodsNamed finds methods by name, which a template does once, when it is parsed.
// It returns nil if no type has one.
func MethodsNamed(name string) *Methods { return methodTable()[name] }

// For returns the method of v, or nil.
func (m *Methods) For(v value.Value) *Builtin {
	if m == nil {
		return nil
	}
	switch v := v.(type) {
	case *value.Dict:
		if v != nil && v.Ordered {
			return m[ofOrderedDict]
		}
		return m[ofDict]
	case value.Str:
		return m[ofStr]
	case *value.List:
		return m[ofList]
	case value.Markup:
		return m[ofMarkup]
	case value.Bytes:
		return m[ofBytes]
	case *value.Tuple, Range:
		return m[ofTuple]
	case *value.Set:
		return m[ofSet]
	case value.Int, value.BigInt, value.Bool:
		return m[ofInt]
	case Function:
		if v.Name == "dict" {
			return m[ofDictClass]
		}
	case value.Float:
		return m[ofFloat]
	}
	return nil
}

// keywordsOnlyFor makes every method refuse keyword arguments, as most of Python's do, but for those named.
func (t Table) keywordsOnlyFor(names string) Table {
	exempt := strings.Fields(names)
	for name, method := range t {
		method.positional = !slices.Contains(exempt, name)
	}
	return t
}

// methodTable is filled on first use. It is a function with its state beside it,
// since str.format looks methods up and sync.OnceValue would refer to itself.
func methodTable() map[string]*Methods {
	methodsOnce.Do(func() {
		methods = make(map[string]*Methods, 128)
		str, dict := strMethods().keywordsOnlyFor("split rsplit splitlines expandtabs encode format"), dictMethods().keywordsOnlyFor("update")
		for of, table := range [receivers]Table{
			ofStr: str, ofMarkup: markupMethods(str), ofBytes: bytesMethods(str),
			ofList: listMethods().keywordsOnlyFor("sort"), ofTuple: tupleMethods().keywordsOnlyFor(""), ofSet: setMethods().keywordsOnlyFor(""),
			ofDict: dict, ofOrderedDict: orderedDictMethods().keywordsOnlyFor("update pop popitem setdefault fromkeys move_to_end"),
			ofDictClass: {"fromkeys": dict["fromkeys"]},
			ofInt:       {"bit_length": Define("bit_length", "", func(c Call) value.Value { return value.Int(AsBig(c.Self).BitLen()) })},
			ofFloat: {"is_integer": Define("is_integer", "", func(c Call) value.Value {
				return value.Bool(math.Mod(ToFloat(c.Self), 1) == 0)
			})},
		} {
			for name, method := range table {
				if methods[name] == nil {
					methods[name] = new(Methods)
				}
				methods[name][of] = method
			}
		}
	})
	return methods
}

var (
	methodsOnce sync.Once
	methods     map[string]*Methods
)

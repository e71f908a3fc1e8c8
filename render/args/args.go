// Package args decodes the arguments of states and functions into typed structs,
// and describes those structs for lint and the reference.
//
// A field is an argument when it has an `arg` tag:
//
//	Path  string        `arg:"name,required" doc:"The file."`
//	Diff  bool          `arg:"show_changes|show_diff" doc:"..."` // with a second spelling
//	More  []value.Value `arg:"*"`                                // *args
//	Extra *value.Dict   `arg:"**"`                               // **kwargs
//
// Embedded structs add their fields. Positional arguments fill fields in order,
// up to a `*` field.
// What the struct holds beforehand is the default, and None leaves it in place,
// except in a bool (false) or a value.Value (None).
//
// A field may be a string, bool, int, float64, value.Value, *value.Dict, a
// Decoder, a pointer to one of those (nil when absent), or a slice of them (a
// lone value counts as a list of one).
package args

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/brine/brine/render/value"
)

// Decoder is a field type that reads itself.
type Decoder interface {
	DecodeArg(v value.Value) error
}

// Param describes one argument.
type Param struct {
	Name     string
	Aliases  []string
	Type     string
	Doc      string
	Default  string // empty for a zero value
	Required bool
}

type field struct {
	Param
	index []int
}

type layout struct {
	fields           []*field
	byName           map[string]*field
	variadic, kwargs []int
	// positional counts the fields that can be given by position: those before a `*` field.
	positional int
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if cached, ok := layouts.Load(t); ok {
		return cached.(*layout)
	}
	l := &layout{byName: map[string]*field{}}
	for _, f := range reflect.VisibleFields(t) {
		switch tag := f.Tag.Get("arg"); tag {
		case "":
		case "*":
			l.variadic = f.Index
		case "**":
			l.kwargs = f.Index
		default:
			spellings, required := strings.CutSuffix(tag, ",required")
			names := strings.Split(spellings, "|")
			param := &field{index: f.Index, Param: Param{
				Name: names[0], Aliases: names[1:], Type: typeName(f.Type), Doc: f.Tag.Get("doc"), Required: required,
			}}
			if l.fields = append(l.fields, param); l.variadic == nil {
				l.positional++
			}
			for _, name := range names {
				l.byName[name] = param
			}
		}
	}
	layouts.Store(t, l)
	return l
}

// Decode fills the struct that target points to. It returns the keywords that
// no field names; a `**` field receives them as well.
func Decode(target any, given value.Args) (unknown []string, err error) {
	return DecodeBeside(target, given, nil)
}

// MissingError names a required argument that was not given.
type MissingError struct{ Name string }

func (e MissingError) Error() string { return "missing required argument '" + e.Name + "'" }

// DecodeBeside is Decode, where the reserved keywords are someone else's and so never unknown.
func DecodeBeside(target any, given value.Args, reserved func(string) bool) (unknown []string, err error) {
	object := reflect.ValueOf(target).Elem()
	l := layoutOf(object.Type())
	positional := given.Positional
	if len(positional) > l.positional {
		if l.variadic == nil {
			return nil, fmt.Errorf("takes at most %d positional arguments but %d were given", l.positional, len(positional))
		}
		if err := assign(object.FieldByIndex(l.variadic), value.NewList(positional[l.positional:]...)); err != nil {
			return nil, err
		}
		positional = positional[:l.positional]
	}
	for i, v := range positional {
		if err := l.fields[i].store(object, v); err != nil {
			return nil, err
		}
	}
	var extra *value.Dict
	for _, entry := range given.Keywords.Entries() {
		name := value.String(entry.Key)
		if f := l.byName[name]; f != nil {
			if err := f.store(object, entry.Value); err != nil {
				return nil, err
			}
			continue
		}
		if reserved != nil && reserved(name) {
			continue
		}
		unknown = append(unknown, name)
		if extra == nil {
			extra = value.NewDict(1)
		}
		extra.SetKey(entry.Key, entry.Value)
	}
	if l.kwargs != nil && extra != nil {
		object.FieldByIndex(l.kwargs).Set(reflect.ValueOf(extra))
	}
	for _, f := range l.fields[len(positional):] {
		if f.Required && !f.namedIn(given.Keywords) {
			return nil, MissingError{f.Name}
		}
	}
	return unknown, nil
}

// Bind is Decode for a call, where an unknown keyword needs a `**` field.
func Bind(target any, given value.Args) error {
	unknown, err := Decode(target, given)
	if len(unknown) > 0 && !takesKeywords(target) {
		return fmt.Errorf("got an unexpected keyword argument '%s'", unknown[0])
	}
	return err
}

// takesKeywords reports whether the struct that target points to has a `**` field.
func takesKeywords(target any) bool {
	return layoutOf(reflect.TypeOf(target).Elem()).kwargs != nil
}

// Has reports whether the struct that target points to has an argument of that name.
func Has(target any, name string) bool {
	return layoutOf(reflect.TypeOf(target).Elem()).byName[name] != nil
}

// Describe lists the arguments of the struct that defaults points to.
func Describe(defaults any) []Param {
	object := reflect.ValueOf(defaults).Elem()
	var params []Param
	for _, f := range layoutOf(object.Type()).fields {
		param := f.Param
		if preset := object.FieldByIndex(f.index); !preset.IsZero() {
			if v, ok := preset.Interface().(value.Value); ok {
				param.Default = value.String(v)
			} else {
				param.Default = fmt.Sprint(reflect.Indirect(preset).Interface())
			}
		}
		params = append(params, param)
	}
	return params
}

func (f *field) store(object reflect.Value, v value.Value) error {
	if err := assign(object.FieldByIndex(f.index), v); err != nil {
		return fmt.Errorf("argument '%s': %w", f.Name, err)
	}
	return nil
}

func (f *field) namedIn(keywords *value.Dict) bool {
	for _, alias := range f.Aliases {
		if keywords.Has(alias) {
			return true
		}
	}
	return keywords.Has(f.Name)
}

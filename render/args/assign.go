package args

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
)

func assign(field reflect.Value, v value.Value) error {
	pointer := field.Addr().Interface()
	if target, ok := pointer.(*value.Value); ok {
		*target = v
		return nil
	}
	if v.Type() == "Undefined" {
		return errors.New("is undefined")
	}
	switch target := pointer.(type) {
	case *bool:
		*target = v.Truth()
		return nil
	case Decoder:
		if value.IsNone(v) {
			return nil
		}
		return target.DecodeArg(v)
	case **value.Dict:
		if dict, ok := v.(*value.Dict); ok {
			*target = dict
		} else if !value.IsNone(v) {
			return mismatch("a mapping", v)
		}
		return nil
	}
	if value.IsNone(v) {
		return nil
	}
	return assignKind(field, v)
}

func assignKind(field reflect.Value, v value.Value) error {
	switch field.Kind() {
	case reflect.String:
		text, err := Text(v)
		field.SetString(text)
		return err
	case reflect.Int, reflect.Int64:
		n, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(value.String(v)), ".0"), 10, 64)
		if err != nil {
			return mismatch("a whole number", v)
		}
		field.SetInt(n)
	case reflect.Float64:
		f, err := strconv.ParseFloat(strings.TrimSpace(value.String(v)), 64)
		if err != nil {
			return mismatch("a number", v)
		}
		field.SetFloat(f)
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), v)
	case reflect.Slice:
		items := value.Listed(v)
		field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
		for i, item := range items {
			if err := assign(field.Index(i), item); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("cannot decode into %s", field.Type())
	}
	return nil
}

// Text returns a scalar as text, since YAML turns many names and versions into numbers.
func Text(v value.Value) (string, error) {
	switch v := v.(type) {
	case *value.List, *value.Tuple, *value.Dict, *value.Set:
		return "", mismatch("text", v)
	case value.Bytes:
		return string(v), nil
	}
	return value.String(v), nil
}

// mismatch names the type and never the value, which may be a secret.
func mismatch(want string, got value.Value) error {
	return fmt.Errorf("must be %s, not this %s", want, got.Type())
}

func typeName(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[*value.Dict]():
		return "mapping"
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem())
	case t.Kind() == reflect.Interface:
		return "any"
	case reflect.PointerTo(t).Implements(reflect.TypeFor[Decoder]()):
		return strings.ToLower(t.Name())
	}
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "boolean"
	case reflect.Slice:
		return "list"
	default:
		return "number"
	}
}

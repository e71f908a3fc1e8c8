package json

import (
	"errors"
	"strings"
	"testing"

	"github.com/brine/brine/render/value"
)

func TestLoadThenAppend(t *testing.T) {
	for _, c := range []struct {
		source  string
		options Options
		want    string
	}{
		{`{"b":1e3,"a":[null,true,123456789012345678901],"b":2.0}`, Options{}, `{"b": 2.0, "a": [null, true, 123456789012345678901]}`},
		{`{"b":{},"a":[1]}`, Options{Indent: new(1), SortKeys: true}, "{\n \"a\": [\n  1\n ],\n \"b\": {}\n}"},
		{`"é😀<\n\u0001"`, Options{ASCII: true}, `"\u00e9\ud83d\ude00<\n\u0001"`},
		{`{"é":[1,2]}`, Options{ItemSeparator: ",", KeySeparator: ":"}, `{"é":[1,2]}`},
	} {
		v, err := Load(c.source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Append(nil, v, c.options); string(got) != c.want || err != nil {
			t.Errorf("%s: got %s, %v", c.source, got, err)
		}
	}
}

func TestLoadNamesTheLine(t *testing.T) {
	for text, line := range map[string]int{"": 1, "{\n\"a\": 1,\n}": 3, "1\n2": 2, strings.Repeat("[", 20_000): 1} {
		var fault *Error
		if _, err := Load(text); !errors.As(err, &fault) || fault.Line != line {
			t.Errorf("%.20q: got %v, want line %d", text, err, line)
		}
	}
}

func TestAppendRefuses(t *testing.T) {
	loop := &value.List{}
	loop.Items = []value.Value{loop}
	mixed := value.DictOf(value.Pair("a", value.None), value.Entry{Key: value.Int(1), Value: value.None})
	for _, v := range []value.Value{loop, mixed, &value.Set{}} {
		if _, err := Append(nil, v, Options{SortKeys: true}); err == nil {
			t.Errorf("%s was written", value.Repr(v))
		}
	}
}

package serial

import (
	"strings"
	"testing"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

func TestFormats(t *testing.T) {
	for _, c := range []struct{ format, source, options, want string }{
		{"yaml", "{b: [1], a: é}", "{default_flow_style: false}", "a: \"\\xE9\"\nb:\n- 1"},
		{"json", "{b: 1, a: é}", "{sort_keys: true, separators: [',', ':']}", `{"a":"é","b":1}`},
		{"configparser", `{s: {key: "a\nb"}}`, "{}", "[s]\nkey = a\n\tb\n\n"},
		{"toml", `{1a: "\e", mixed: [1, {k: v}], t: {x: [{y: 1.0}]}}`, "{}", "1a = \"\\u001b\"\nmixed = [ 1, { k = \"v\" },]\n\n[t]\n[[t.x]]\ny = 1.0\n\n"},
		{"keyvalue", "{a: x, b: y=z}", "{}", "a=x\nb=y=z"},
	} {
		v, _ := yaml.Load(c.source)
		loaded, _ := yaml.Load(c.options)
		options, _ := loaded.(*value.Dict)
		if got, err := Serialize(c.format, v, options); got != c.want || err != nil {
			t.Errorf("%s: wrote %q, %v", c.format, got, err)
		}
		for _, text := range []string{c.want, strings.ReplaceAll(c.want, "\n", "\r\n")} {
			if got, err := Deserialize(c.format, text, nil); !value.Equal(got, v) || err != nil {
				t.Errorf("%s: read %s, %v", c.format, value.Repr(got), err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, format := range []string{"msgpack", "toml", "configparser", "keyvalue"} {
		if _, err := Serialize(format, value.Int(1), nil); err == nil {
			t.Errorf("%s wrote a number", format)
		}
		if _, err := Deserialize(format, "word", nil); err == nil {
			t.Errorf("%s read a lone word", format)
		}
	}
	if _, err := Serialize("json", value.None, value.DictOf(value.Pair("indnet", value.Int(2)))); err == nil {
		t.Error("a misspelt option was ignored")
	}
}

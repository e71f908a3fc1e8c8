package args_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
)

type sample struct {
	Name  string   `arg:"name,required"`
	Count int      `arg:"count|n"`
	Keep  bool     `arg:"keep"`
	Tags  []string `arg:"tags"`
	Limit *float64 `arg:"limit"`
}

func bind(t *testing.T, words ...string) (sample, error) {
	t.Helper()
	given, err := args.FromWords(words)
	if err != nil {
		t.Fatal(err)
	}
	bound := sample{Count: 3, Keep: true}
	return bound, args.Bind(&bound, given)
}

func TestBind(t *testing.T) {
	for _, c := range []struct {
		words []string
		want  sample
	}{
		{[]string{"web"}, sample{Name: "web", Count: 3, Keep: true}},
		{[]string{"1.5", "7", "keep=None"}, sample{Name: "1.5", Count: 7}},
		{[]string{"name=a=b", "n='9'", "tags=one", "limit=2"}, sample{"a=b", 9, true, []string{"one"}, new(2.0)}},
		{[]string{"x", "count=None", "tags=[1, b]"}, sample{"x", 3, true, []string{"1", "b"}, nil}},
	} {
		if got, err := bind(t, c.words...); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q: got %+v, %v", c.words, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, words := range map[string][]string{
		"missing required argument 'name'":                       {"count=1"},
		"argument 'count': must be a whole number, not this str": {"x", "count=many"},
		"argument 'name': must be text, not this list":           {"[1]"},
		"got an unexpected keyword argument 'colour'":            {"x", "colour=red"},
		"takes at most 5 positional arguments but 6 were given":  {"a", "1", "1", "1", "1", "1"},
	} {
		if _, err := bind(t, words...); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", words, err, want)
		}
	}
}

func TestDescribeShowsDefaults(t *testing.T) {
	params := args.Describe(&sample{Count: 3})
	if got := params[1]; got.Name != "count" || got.Default != "3" || got.Type != "number" || !slices.Equal(got.Aliases, []string{"n"}) {
		t.Errorf("got %+v", got)
	}
}

func TestExtraArgumentsReachTheirFields(t *testing.T) {
	var bound struct {
		First string        `arg:"first"`
		More  []value.Value `arg:"*"`
		Extra *value.Dict   `arg:"**"`
	}
	given, _ := args.FromWords([]string{"a", "b", "key=1"})
	if err := args.Bind(&bound, given); err != nil || len(bound.More) != 1 || bound.Extra.Get("key") != value.Int(1) {
		t.Errorf("got %+v, %v", bound, err)
	}
}

func TestClosest(t *testing.T) {
	for word, want := range map[string]string{"mdoe": "mode", "uesr": "user", "users": "user", "owner": ""} {
		if got, _ := args.Closest(word, []string{"mode", "user"}, 1); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

package jinja

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brine/brine/render/jinja/internal/builtins"
	"github.com/brine/brine/render/value"
)

// TestMain seeds the property tests, unless the command line says otherwise.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func FuzzParse(f *testing.F) {
	for _, c := range recordedCases(f) {
		f.Add(c.source, c.tree.options.TrimBlocks, "")
	}
	f.Fuzz(func(t *testing.T, source string, trim bool, prefix string) {
		_, err := Parse("main", source, Options{TrimBlocks: trim, LstripBlocks: trim, LineStatementPrefix: prefix})
		if failure, ok := errors.AsType[*Error](err); err != nil && (!ok || failure.Line < 1 || errors.Is(err, errInternal)) {
			t.Fatalf("not a syntax error with a place: %v", err)
		}
	})
}

// survives renders source, and reports only a fault of the engine itself.
func survives(files *tree, source string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	if _, err := files.render(ctx, source); errors.Is(err, errInternal) {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}

func FuzzRender(f *testing.F) {
	files := newTree(map[string]string{})
	for _, c := range recordedCases(f) {
		f.Add(c.source)
		maps.Copy(files.files, c.tree.files)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if err := survives(files, source); err != nil {
			t.Fatal(err)
		}
	})
}

func TestNoFilterBreaksOnOddArguments(t *testing.T) {
	operand := rapid.SampledFrom([]string{
		"none", "true", "0", "-1", "3", "2 ** 62", "-(2 ** 63)", "10 ** 30", "1.5", "1e999", "''", "'a'", "'é b\\n'", "'%s{}'", "'1.2.3.4/30'",
		"[]", "[1, 'a']", "[[1, 2], ['a']]", "[{'a': 1}]", "(1, 2)", "{}", "{'a': {'b': [1]}, 1: 2}", "range(3)", "nothing", "[nothing]",
		"'a'.encode()", "'<'|safe", "(1,)|unique", "[1]|select", "pillar.items()", "namespace()", "range", "([[1]]|groupby(0))[0]",
	})
	forms := strings.Fields("(A)[B] (A)[B:C:D] (A)+(B) (A)-(B) (A)*(B) (A)//(B) (A)%(B) (A)**(B) (A)<(B) (A)==(B) (A)in(B) range(B,C,D) dict(B) lipsum(B,C,D)")
	for _, arguments := range []string{"()", "(B)", "(B,C)", "(B,C,D)"} {
		for _, name := range slices.Sorted(builtins.FilterNames()) {
			forms = append(forms, "(A)|"+name+arguments)
		}
		for name := range strings.FieldsSeq("format split rsplit find index count center zfill replace join expandtabs translate maketrans " +
			"startswith decode encode insert pop sort update get setdefault move_to_end union remove") {
			forms = append(forms, "(A)."+name+arguments)
		}
	}
	files := newTree(nil)
	rapid.Check(t, func(t *rapid.T) {
		fill := strings.NewReplacer("A", operand.Draw(t, "A"), "B", operand.Draw(t, "B"), "C", operand.Draw(t, "C"), "D", operand.Draw(t, "D"))
		first := rapid.IntRange(0, 19).Draw(t, "first")
		for i := first; i < len(forms); i += 20 {
			if err := survives(files, "{{ "+fill.Replace(forms[i])+" }}"); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func data(depth int) *rapid.Generator[value.Value] {
	return rapid.Custom(func(t *rapid.T) value.Value {
		switch rapid.IntRange(0, 3+min(depth, 2)).Draw(t, "kind") {
		case 0:
			return value.Int(rapid.Int64().Draw(t, "int"))
		case 1:
			return value.Float(rapid.Float64().Draw(t, "float"))
		case 2:
			return value.Str(rapid.String().Draw(t, "str"))
		case 3:
			return rapid.SampledFrom([]value.Value{value.None, value.Bool(true), value.Bool(false)}).Draw(t, "constant")
		case 4:
			return value.NewList(rapid.SliceOfN(data(depth-1), 0, 4).Draw(t, "list")...)
		}
		return value.DictOf(value.Pair(rapid.String().Draw(t, "key"), data(depth-1).Draw(t, "value")))
	})
}

func holds(t *rapid.T, claim string, vars ...value.Entry) {
	template, err := Parse("main", "{{ "+claim+" }}", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := new(Environment).Render(context.Background(), template, value.DictOf(vars...)); got != "True" {
		t.Fatalf("%s is %q, %v", claim, got, err)
	}
}

func TestValuesReadBackFromTheirText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := data(3).Draw(t, "v")
		holds(t, "v == "+value.Repr(v)+" == v|tojson|load_json", value.Pair("v", v))
	})
}

func TestDivisionAndRemainderAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		holds(t, "b == 0 or a // b * b + a % b == a and (a % b) * b >= 0 and (a % b)|abs < b|abs",
			value.Pair("a", value.Int(rapid.Int64().Draw(t, "a"))), value.Pair("b", value.Int(rapid.Int64().Draw(t, "b"))))
	})
}

func TestSlicesCoverAString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		holds(t, "s[:i] + s[i:] == s == s[::-1][::-1] and s[i:]|list == (s|list)[i:]",
			value.Pair("s", value.Str(rapid.String().Draw(t, "s"))), value.Pair("i", value.Int(rapid.IntRange(-20, 20).Draw(t, "i"))))
	})
}

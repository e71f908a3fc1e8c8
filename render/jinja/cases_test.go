package jinja

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// tree is a set of templates, and the settings that they render under.
type tree struct {
	files   map[string]string
	options Options
	Environment
}

func newTree(files map[string]string) *tree {
	t := &tree{files: files}
	t.Loader, t.Cache = t, new(Cache)
	return t
}

func (t *tree) Load(path string) (*Template, error) {
	source, ok := t.files[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return Parse(path, source, t.options)
}

func (t *tree) render(ctx context.Context, source string) (string, error) {
	template, err := Parse("main", source, t.options)
	if err != nil {
		return "", err
	}
	return t.Render(ctx, template, variables())
}

// lazyDict counts how often it is computed in full.
type lazyDict struct {
	*value.Dict
	forced int
}

func (l *lazyDict) All() *value.Dict { l.forced++; return l.Dict }

func variables() *value.Dict {
	ordered := func(entries ...value.Entry) *value.Dict {
		d := value.DictOf(entries...)
		d.Ordered = true
		return d
	}
	return value.DictOf(
		value.Pair("tpldir", value.Str("app")),
		value.Pair("pillar", ordered(
			value.Pair("z", value.Int(1)), value.Pair("a", ordered(value.Pair("k", value.NewList(value.Int(1), value.Str("x"))))))),
		value.Pair("grains", &lazyDict{Dict: value.DictOf(value.Pair("os", value.Str("Debian")), value.Pair("items", value.Int(3)))}),
	)
}

// recorded is one case of testdata.
type recorded struct {
	tree           *tree
	file           string
	line           int
	source, output string
	refused        bool
}

func recordedCases(t testing.TB) []recorded {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases:", err)
	}
	var cases []recorded
	visible := strings.NewReplacer("↵", "\n", "␍", "\r")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		shared, lines := archiveTree(t, archive), strings.Split(string(archive.Comment), "\n")
		for i, line := range lines {
			if output, ok := strings.CutPrefix(line, "= "); ok || line == "!" {
				output = visible.Replace(strings.TrimSuffix(output, "|"))
				cases = append(cases, recorded{shared, path, i, visible.Replace(lines[i-1]), output, !ok})
			}
		}
	}
	return cases
}

func archiveTree(t testing.TB, archive *txtar.Archive) *tree {
	result := newTree(map[string]string{})
	for _, file := range archive.Files {
		result.files[file.Name] = string(file.Data)
	}
	loaded, err := yaml.Load(result.files["options"])
	if err != nil {
		t.Fatal(err)
	}
	options, _ := loaded.(*value.Dict)
	settings, _ := options.Get("jinja_env").(*value.Dict)
	result.options, result.AllowUndefined = OptionsFrom(settings), value.Truthy(options.Get("allow_undefined"))
	return result
}

func TestAgreesWithSalt(t *testing.T) {
	for _, c := range recordedCases(t) {
		got, err := c.tree.render(t.Context(), c.source)
		switch {
		case errors.Is(err, errInternal), err != nil && !c.refused:
			t.Errorf("%s:%d: %v\nwant %q", c.file, c.line, err, c.output)
		case err == nil && c.refused:
			t.Errorf("%s:%d: %s\n got %q, want a refusal", c.file, c.line, c.source, got)
		case err == nil && got != c.output:
			t.Errorf("%s:%d:\n got %q\nwant %q", c.file, c.line, got, c.output)
		}
	}
}

package render_test

import (
	"context"
	"errors"
	"testing"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/value"
)

func pillarOf(t *testing.T, c render.Config) string {
	t.Helper()
	pillar, err := render.New(c).Pillar(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Append(nil, pillar, json.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRelativePillarIncludeLoadsOnlyWhatItNames(t *testing.T) {
	equal(t, pillarOf(t, files{
		"pillar/top.sls": "base: {'*': [app]}", "pillar/app/init.sls": "include: [.db]",
		"pillar/app/db.sls": "own: 1", "pillar/db.sls": "root_password: secret",
	}.config(t)), `{"own": 1}`)
}

func TestOverrideIsNotChanged(t *testing.T) {
	c := files{"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "app: {port: 80, name: shop}"}.config(t)
	c.Pillar = value.DictOf(value.Pair("app", value.DictOf(value.Pair("port", value.Int(8080)))))
	equal(t, pillarOf(t, c), `{"app": {"port": 8080, "name": "shop"}}`)
	equal(t, value.Repr(c.Pillar), "{'app': {'port': 8080}}")
}

func TestPillarFileCannotReadPillar(t *testing.T) {
	equal(t, pillarOf(t, files{
		"pillar/top.sls": "base: {'*': [a, b]}", "pillar/a.sls": "a: 1",
		"pillar/b.sls": "b: {{ salt.pillar.get('a', 0) + salt.pillar.items(pillarenv='base') | length }}",
	}.config(t)), `{"a": 1, "b": 0}`)
}

// marker is a Decrypter that notes which files it was given.
type marker struct{}

func (marker) Age(_ context.Context, from *render.Source, data value.Value) (value.Value, error) {
	if data.(*value.Dict).Has("locked") {
		return nil, errors.New("no identity matches")
	}
	data.(*value.Dict).Set(from.Name, value.Str("age"))
	return data, nil
}

func (marker) GPG(_ context.Context, from *render.Source, data value.Value) (value.Value, error) {
	data.(*value.Dict).Set("gpg", value.Str(from.Name))
	return data, nil
}

func TestDecrypterSeesEveryPillarFile(t *testing.T) {
	tree := files{"pillar/top.sls": "base: {'*': [a]}", "pillar/a.sls": "include: [b]", "pillar/b.sls": "#!yaml|gpg\n{}"}
	c := tree.config(t)
	c.Decrypter = marker{}
	equal(t, pillarOf(t, c), `{"gpg": "b.sls", "b.sls": "age", "a.sls": "age"}`)

	tree["pillar/b.sls"] = "locked: x"
	c.Tree = tree.config(t).Tree
	_, err := render.New(c).Pillar(t.Context())
	refused(t, err, "pillar/b.sls: no identity matches", "from pillar/a.sls:1")
}

package inventory

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/brine/brine/render/value"
)

func TestLoad(t *testing.T) {
	repository := fstest.MapFS{}
	if nodes, err := Load(repository); nodes != nil || err != nil {
		t.Fatalf("with no folder: %v, %v", nodes, err)
	}
	for name, text := range map[string]string{
		"a.yaml":    "\ufeffid: web1\r\nenvironment: prod\r\npublic_key: age1x\r\ngrains: {role: web}",
		"b.yml":     "",
		"README.md": "not a node",
		"c.yaml":    "env: prod",
		"d.yaml":    "id: web1",
		"e.yaml":    "grains: [web]",
		"f.yaml":    "id: 010",
		"g.yaml":    "- web",
	} {
		repository["nodes/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	nodes, err := Load(repository)
	if len(nodes) != 2 || nodes[1].ID != "b" || err == nil {
		t.Fatalf("got %+v, %v", nodes, err)
	}
	if n := nodes[0]; n.ID != "web1" || n.Environment != "prod" || n.PublicKey != "age1x" || n.Grains.Get("role") != value.Str("web") {
		t.Errorf("got %+v", n)
	}
	for _, want := range []string{`c.yaml: unknown key "env"`, "d.yaml: nodes/a.yaml has the id", "e.yaml: grains must", "f.yaml: id must be text", "g.yaml: it must be a mapping"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in:\n%v", want, err)
		}
	}
}

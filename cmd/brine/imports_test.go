package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsFlowAsTheArchitectureSays(t *testing.T) {
	const module = "github.com/brine/brine/"
	allowed := map[string][]string{
		"cmd":       {"reconcile", "gitsource", "render", "states", "metrics", "deploy"},
		"reconcile": {"gitsource", "render", "states"},
		"states":    {"render"},
		"metrics":   {"reconcile/report"},
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		importer := strings.TrimPrefix(fields[0], module)
		folder, _, _ := strings.Cut(importer, "/")
		permitted := append([]string{folder}, allowed[folder]...)
		if importer == "reconcile/report" {
			permitted = nil
		}
		for _, imported := range fields[1:] {
			name, own := strings.CutPrefix(imported, module)
			if own && !slices.ContainsFunc(permitted, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix+"/") }) {
				t.Errorf("%s imports %s", importer, name)
			}
		}
	}
}

package git

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/brine/brine/states/host"
)

func TestOnlyForceCloneDeletes(t *testing.T) {
	machine, target := host.New(nil), t.TempDir()
	state := &latest{repository: repository{Name: t.TempDir(), Target: target}, Remote: "origin"}
	plan, err := state.planClone(machine.Reader, goal{})
	if err != nil {
		t.Fatal(err)
	}
	late := filepath.Join(target, "written after the plan")
	if err := os.WriteFile(late, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := plan.Do(t.Context(), machine); err == nil || !machine.Exists(late) {
		t.Errorf("want a failed clone and the file kept, got %v", err)
	}
}

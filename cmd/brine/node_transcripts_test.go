package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/brine/brine/gitsource/gitwrite"
	"github.com/brine/brine/states/rig"
)

// Each transcript starts with an empty repository in $WORK/infra, and a
// brine.yaml for it. `commit FILE...` commits files to main and sets $COMMIT.
func TestNodeTranscripts(t *testing.T) {
	binary := rig.Binary(t)
	type repositoryKey struct{}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/node",
		Setup: func(env *testscript.Env) error {
			repository, err := gitwrite.Create(filepath.Join(env.WorkDir, "infra"), "main")
			env.Values[repositoryKey{}] = repository
			env.Setenv("PATH", filepath.Dir(binary)+":"+env.Getenv("PATH"))
			settings := "repo: infra\nid: web1\nstate_dir: state\ngrains: {root: " + env.WorkDir + "}\n"
			return errors.Join(err, os.WriteFile(filepath.Join(env.WorkDir, "brine.yaml"), []byte(settings), 0o600))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"commit": func(ts *testscript.TestScript, _ bool, names []string) {
				files := map[string]string{}
				for _, name := range names {
					files[name] = ts.ReadFile(name)
				}
				commit, err := ts.Value(repositoryKey{}).(*gitwrite.Repository).Commit("main", "Change", files)
				ts.Check(err)
				ts.Setenv("COMMIT", commit[:12])
			},
			// `brine CODE ARGS...` wants that exit code.
			"brine": func(ts *testscript.TestScript, _ bool, arguments []string) {
				code := 0
				if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("brine", append([]string{arguments[1], "--config=brine.yaml"}, arguments[2:]...)...)); failed {
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != arguments[0] {
					ts.Fatalf("exit code %d", code)
				}
			},
		},
	})
}

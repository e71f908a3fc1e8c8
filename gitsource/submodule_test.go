package gitsource

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
)

func modules(path, url string) string {
	return fmt.Sprintf("[submodule %q]\n\tpath = %s\n\turl = %s\n", path, path, url)
}

func TestSubmodulesArePinnedAndCached(t *testing.T) {
	eachTransport(t, "https ssh path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		formula, inner := repo.Sibling("formula.git"), repo.Sibling("inner.git")
		pinned := formula.Commit("main", files{
			"init.sls": "pinned", "inner": gittest.Submodule(inner.Commit("main", files{"x": "deep"})),
			modulesFile: modules("inner", "../inner.git"),
		})
		later := formula.Commit("main", files{"init.sls": "later"})
		commit := repo.Commit("main", files{
			"formulas/f": gittest.Submodule(pinned), "link": gittest.Link("formulas/f/init.sls"),
			modulesFile: "\ufeff" + strings.ReplaceAll(modules("formulas/f", "../formula.git"), "\n", "\r\n"),
		})
		config := configFor(t, server)
		s := open(t, config)
		want := files{"formulas/f/init.sls": "pinned", "formulas/f/inner/x": "deep", "link": "pinned"}
		wantFiles(t, pull(t, s, "main"), want)

		formula.Commit("main", files{"init.sls": "latest"})
		repo.Commit("main", files{"formulas/f": gittest.Submodule(later)})
		wantFile(t, pull(t, s, "main"), "link", "later")

		check(t, errors.Join(os.RemoveAll(formula.Dir), os.RemoveAll(inner.Dir)))
		repo.Commit("main", files{"other": "change"})
		wantFile(t, pull(t, s, "main"), "link", "later")
		check(t, os.RemoveAll(repo.Dir))
		wantFiles(t, snapshotOf(t, open(t, config), commit), want)
	})
}

func TestSubmoduleOnAnotherServerGetsNoToken(t *testing.T) {
	repo, formula := gittest.New(t), gittest.New(t)
	formula.Git("config", "uploadpack.allowReachableSHA1InWant", "true")
	pinned := formula.Commit("main", files{"a": "public"})
	formula.Commit("main", files{"a": "later"})
	repo.Commit("main", files{"f": gittest.Submodule(pinned), modulesFile: modules("f", serveRefusingCredentials(t, formula)+"/infra.git")})
	config := configFor(t, repo.ServeHTTP())
	config.Auth.TokenFile = gittest.WriteFile(t, gittest.Token)
	wantFile(t, pull(t, open(t, config), "main"), "f/a", "public")
}

func TestUnusableSubmodules(t *testing.T) {
	repo := gittest.New(t)
	formula := repo.Sibling("formula.git")
	pinned := formula.Commit("main", files{"a": "1"})
	server := repo.ServeHTTP()
	s := open(t, configFor(t, server))
	for url, want := range map[string]string{
		formula.Dir:             "cannot use the local path",
		"file://" + formula.Dir: "cannot use the local path",
		"formula.git":           "cannot use the local path",
		"../absent.git":         "does not exist",
		"../infra.git":          "does not have the pinned commit",
		strings.Replace(server.URL, "://", "://u:p@", 1): "credential",
	} {
		repo.Commit("main", files{"f": gittest.Submodule(pinned), modulesFile: modules("f", url)})
		_, err := poll(t, s, "main")
		wantError(t, err, nil, want)
		wantError(t, err, nil, "submodule f: ")
	}
	for _, declaration := range []string{gittest.Deleted, modules("f", "../formula.git") + "\tupdate = none\n"} {
		repo.Commit("main", files{modulesFile: declaration})
		_, err := pull(t, s, "main").ReadFile("f/a")
		if wantError(t, err, nil, "submodule f was not fetched"); errors.Is(err, fs.ErrNotExist) {
			t.Error("an unfetched submodule passes for an absent file")
		}
	}
}

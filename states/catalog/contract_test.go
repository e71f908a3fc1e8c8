package catalog_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/brine/brine/states/catalog"
	"github.com/brine/brine/states/rig"
)

// contractCase is one archive in testdata, whose README.md has the format.
type contractCase struct {
	name                                  string
	files                                 map[string]string
	machine                               func(testing.TB) *rig.Machine
	needs, always, probes, fails, ignored []string
}

func loadCases(t *testing.T) []contractCase {
	paths, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var cases []contractCase
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(strings.TrimPrefix(path, "testdata/"), ".txtar")
		c := contractCase{name: name, files: map[string]string{}, machine: rig.Bare}
		for _, file := range archive.Files {
			c.files[file.Name] = string(file.Data)
		}
		for line := range strings.Lines(string(archive.Comment)) {
			if !c.obey(strings.TrimSpace(line)) {
				t.Fatalf("%s: unknown line %q", path, line)
			}
		}
		cases = append(cases, c)
	}
	return cases
}

func (c *contractCase) obey(line string) (known bool) {
	word, rest, _ := strings.Cut(line, " ")
	switch word {
	case "needs":
		c.needs = append(c.needs, strings.Fields(rest)...)
	case "ignore":
		c.ignored = append(c.ignored, strings.Fields(rest)...)
	case "always":
		c.always = append(c.always, rest)
	case "probes":
		c.always, c.probes = append(c.always, rest), append(c.probes, rest)
	case "fails":
		c.fails = append(c.fails, rest)
	case "machine":
		c.machine = map[string]func(testing.TB) *rig.Machine{"throwaway": rig.Throwaway, "systemd": rig.Systemd}[rest]
		return c.machine != nil
	default:
		return word == "" || word[0] == '#'
	}
	return true
}

func TestEveryStateHasAContractCase(t *testing.T) {
	declared := map[string]bool{}
	declaration := regexp.MustCompile(`(?m)(?:^ +|: )(\w+\.\w+)(?::|$)`)
	for _, c := range loadCases(t) {
		for _, match := range declaration.FindAllStringSubmatch(c.files["salt/case.sls"], -1) {
			declared[match[1]] = true
		}
	}
	for _, definition := range catalog.Registry().States {
		if !declared[definition.Name] {
			t.Errorf("no case in testdata declares %s", definition.Name)
		}
	}
}

func TestContract(t *testing.T) {
	for _, c := range loadCases(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			rig.NeedPrograms(t, c.needs...)
			c.prove(t, c.machine(t))
		})
	}
}

func (c *contractCase) prove(t *testing.T, m *rig.Machine) {
	for name, text := range c.files {
		m.Write(name, text)
	}
	m.Sh(c.files["setup"])
	planned := c.plan(t, m)
	check, checked := c.files["check"]
	if checked && len(withStatus(planned, "pending")) > 0 && m.Run("sh", "-ec", check).Code == 0 {
		t.Error("the check passes before anything is applied, so it proves nothing")
	}

	planned = slices.DeleteFunc(planned, func(state rig.State) bool { return slices.Contains(c.probes, state.ID) })
	applied := c.run(t, m)
	// A state that touches nothing, such as environ.setenv, shows as changed even in a plan.
	if want, got := withStatus(planned, "pending", "changed"), withStatus(applied, "changed"); !slices.Equal(got, want) {
		t.Errorf("planned to change %q\nbut changed %q", want, got)
	}
	if result := m.Run("sh", "-exc", check); result.Code != 0 {
		t.Errorf("the check failed:\n%s%s", result.Stdout, result.Stderr)
	}

	for _, state := range c.plan(t, m) {
		if acts := state.Status() == "pending" || state.Status() == "changed"; acts != slices.Contains(c.always, state.ID) {
			t.Errorf("in the second plan %s is %s: %v %v", state.Key, state.Status(), state.Comment, state.Changes)
		}
	}
}

// plan previews the case, and fails the test if that changes the machine.
func (c *contractCase) plan(t *testing.T, m *rig.Machine) []rig.State {
	look := func() rig.Snapshot {
		observed := m.Sh(c.files["observe"])
		snapshot := m.Snapshot(c.ignored...)
		snapshot["[observe]"] = observed
		return snapshot
	}
	before := look()
	planned := c.run(t, m, "test=True")
	if changed := before.Differences(look()); len(changed) > 0 {
		t.Errorf("planning changed %q", changed)
	}
	return planned
}

func (c *contractCase) run(t *testing.T, m *rig.Machine, args ...string) []rig.State {
	ran := m.Apply(append([]string{"case"}, args...)...)
	for _, state := range ran {
		if failed := state.Status() == "failed"; failed != slices.Contains(c.fails, state.ID) {
			t.Errorf("state.apply %q: %s is %s: %v", args, state.Key, state.Status(), state.Comment)
		}
	}
	return ran
}

func withStatus(ran []rig.State, statuses ...string) []string {
	var keys []string
	for _, state := range ran {
		if slices.Contains(statuses, state.Status()) {
			keys = append(keys, state.Key)
		}
	}
	return keys
}

// Without these imports, a module can reach the machine only through package host.
func TestModulesStayBehindTheHost(t *testing.T) {
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || path == "..":
			return err
		case path == "../host" || path == "../rig" || entry.Name() == "testdata":
			return fs.SkipDir
		}
		module, _ := build.ImportDir(path, 0) // a folder with no Go files has no imports
		for _, banned := range []string{"os", "os/exec", "os/user", "io/ioutil"} {
			if slices.Contains(module.Imports, banned) {
				t.Errorf("states/%s imports %s", strings.TrimPrefix(path, "../"), banned)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

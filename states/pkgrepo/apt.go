package pkgrepo

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const (
	mainList   = "/etc/apt/sources.list"
	otherLists = "/etc/apt/sources.list.d/*.list"
)

// placed is a line, and where it is.
type placed struct {
	sourceLine
	file *kit.File
	at   int
}

// overlapping finds the configured lines that offer some of wanted's packages.
func overlapping(h *host.Reader, wanted sourceLine) ([]placed, error) {
	files, err := readAll(h, mainList, otherLists)
	var found []placed
	for _, file := range files {
		for at, text := range file.Lines {
			if line, ok := parseLine(text); ok && line.overlaps(wanted) {
				found = append(found, placed{line, file, at})
			}
		}
	}
	return found, err
}

// wantedLine is the state's name, with its other arguments applied.
func (m *managed) wantedLine() (sourceLine, error) {
	line, ok := parseLine(m.Name)
	if !ok {
		return line, fmt.Errorf("Name %s is not a whole line of sources.list, such as 'deb URL SUITE COMPONENT'", m.Name)
	}
	if listed, _ := path.Match(otherLists, path.Clean(m.File)); !listed && m.File != "" && m.File != mainList {
		return line, fmt.Errorf("apt would not read a line in %s: file must be %s or match %s", m.File, mainList, otherLists)
	}
	line.disabled = line.disabled || !m.enabled()
	line.suite = cmp.Or(m.Suite, line.suite)
	line.comment = cmp.Or(strings.Join(m.Comments, " "), line.comment)
	if m.Components != "" {
		line.components = kit.Words(m.Components)
	}
	if m.Architectures != "" {
		line.setOption("arch", strings.Join(kit.Words(m.Architectures), ","))
	}
	if m.SignedBy != "" && line.option("signed-by") == "" {
		line.setOption("signed-by", m.SignedBy)
	}
	return line, nil
}

func (m *managed) planApt(ctx context.Context, env *states.Env) (states.Plan, error) {
	wanted, err := m.wantedLine()
	if err != nil {
		return states.Plan{}, err
	}
	found, err := overlapping(env.Host, wanted)
	if err != nil {
		return states.Plan{}, err
	}
	right := slices.ContainsFunc(found, func(p placed) bool { return p.satisfies(wanted) })
	key, err := m.planKey(ctx, env, wanted, right)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Failed to configure repo '%s': %w", m.Name, err)
	}
	plan := m.settled(wanted)
	switch {
	case !right:
		write, changes, err := m.planLine(env.Host, wanted, found)
		if err != nil {
			return states.Plan{}, err
		}
		plan = m.configuring(changes, kit.Steps(key.write, write), m.refreshing(env))
	case key.due:
		plan = m.configuring(kit.Texts("key", key.path), key.write, m.refreshing(env))
	}
	plan.Content = key.content
	return plan, nil
}

// settled has Salt's comment, which differs for a line with options that Salt does not compare.
func (m *managed) settled(wanted sourceLine) states.Plan {
	if slices.ContainsFunc(wanted.options, func(o string) bool { return !strings.HasPrefix(o, "arch=") && !strings.HasPrefix(o, "signed-by=") }) {
		return kit.Settled("Configured package repo '%s'", m.Name)
	}
	return m.alreadyConfigured()
}

// planLine writes wanted in place of the closest of the lines that it overlaps.
func (m *managed) planLine(h *host.Reader, wanted sourceLine, found []placed) (kit.Action, *value.Dict, error) {
	var old placed
	changes := kit.Texts("repo", m.Name)
	destination := cmp.Or(m.File, mainList)
	if len(found) > 0 {
		old = found[max(0, slices.IndexFunc(found, func(p placed) bool { return !p.disabled }))]
		changes, destination = wanted.changesFrom(old.sourceLine), cmp.Or(m.File, old.file.Path)
	}
	file, err := kit.Read(h, path.Clean(destination))
	if err != nil {
		return nil, nil, err
	}
	lines := slices.Clone(file.Lines)
	switch {
	case m.CleanFile:
		lines = []string{wanted.String()}
	case old.file != nil && old.file.Path == file.Path:
		lines[old.at] = wanted.String()
	default:
		lines = append(lines, wanted.String())
	}
	write := file.Create(lines)
	if old.file != nil && old.file.Path != file.Path {
		write = kit.Steps(write, saveList(old.file, slices.Delete(slices.Clone(old.file.Lines), old.at, old.at+1)))
	}
	return write, changes, nil
}

func saveList(file *kit.File, lines []string) kit.Action {
	return saveOrDelete(file, lines, file.Path == mainList || strings.TrimSpace(kit.Join(lines)) != "")
}

func (a *absent) planApt(env *states.Env) (states.Plan, error) {
	unwanted, _ := parseLine(a.Name) // one that is no line overlaps none
	files, err := readAll(env.Host, mainList, otherLists)
	if err != nil {
		return states.Plan{}, err
	}
	var steps []kit.Action
	for _, file := range files {
		if lines := without(file.Lines, unwanted); !slices.Equal(lines, file.Lines) {
			steps = append(steps, saveList(file, lines))
		}
	}
	if len(steps) == 0 {
		return a.alreadyAbsent(), nil
	}
	changes := kit.Texts("repo", a.Name)
	for _, id := range a.KeyIDs {
		steps = append(steps, id.remove)
		changes.Set("keyid", value.Str(id))
	}
	return a.removing(changes, kit.Steps(steps...), a.refreshing(env)), nil
}

// without takes unwanted's components from the lines, and drops those that are left with none.
func without(lines []string, unwanted sourceLine) []string {
	var kept []string
	for _, text := range lines {
		line, ok := parseLine(text)
		if !ok || !line.overlaps(unwanted) || !sameWords(line.architectures(), unwanted.architectures()) {
			kept = append(kept, text)
			continue
		}
		line.components = slices.DeleteFunc(line.components, func(c string) bool { return slices.Contains(unwanted.components, c) })
		if len(line.components) > 0 {
			kept = append(kept, line.String())
		}
	}
	return kept
}

// archive returns OWNER/NAME if the state names a Launchpad archive that the machine can use.
func (r *repository) archive(env *states.Env) string {
	archive, named := strings.CutPrefix(r.Name, "ppa:")
	if !named && r.PPA == "" || !slices.Contains([]string{"Ubuntu", "Mint", "neon"}, grain(env, "os")) {
		return ""
	}
	return cmp.Or(strings.TrimPrefix(r.PPA, "ppa:"), archive)
}

// planPPA leaves the work to add-apt-repository, which learns the archive's key from Launchpad.
func (r *repository) planPPA(env *states.Env, wanted bool) (states.Plan, error) {
	archive := r.archive(env)
	files, err := readAll(env.Host, mainList, otherLists, "/etc/apt/sources.list.d/*.sources")
	present := slices.ContainsFunc(files, func(file *kit.File) bool {
		return slices.ContainsFunc(file.Lines, func(line string) bool {
			return !strings.HasPrefix(strings.TrimSpace(line), "#") && strings.Contains(line, "ppa.launchpad") && strings.Contains(line, "/"+archive+"/ubuntu")
		})
	})
	switch {
	case err != nil:
		return states.Plan{}, err
	case present && wanted:
		return r.alreadyConfigured(), nil
	case !present && !wanted:
		return r.alreadyAbsent(), nil
	}
	program, err := kit.Program(env.Host, "add-apt-repository")
	changes := kit.Texts("repo", "ppa:"+archive)
	if wanted {
		return r.configuring(changes, kit.Run(program, "--yes", "--no-update", "ppa:"+archive), r.refreshing(env)), err
	}
	return r.removing(changes, kit.Run(program, "--yes", "--no-update", "--remove", "ppa:"+archive), r.refreshing(env)), err
}

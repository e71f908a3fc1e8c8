package review

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/regex"
)

// lintFiles adds what shows only once every node has rendered. wholeFleet says
// that nodes are all that the repository lists.
func (r *revision) lintFiles(ctx context.Context, all findings, nodes []inventory.Node, wholeFleet bool) {
	byEnv, read := map[string][]render.Assignment{}, map[string]bool{}
	var own *render.Renderer // of a node whose top files are this revision's
	for _, node := range nodes {
		if _, known := byEnv[node.Environment]; known {
			continue
		}
		view := r.view(ctx, node.Environment)
		byEnv[node.Environment] = view.survey.Assignments()
		for _, file := range view.survey.Files() {
			read[file] = true
		}
		if tree, err := view.tree(); err == nil && (r.env == "" || r.env == node.Environment || r.env == render.BaseEnv) {
			own = render.New(render.Config{Tree: tree, Functions: offlineFunctions()})
		}
	}
	found := lintTargets(byEnv, wholeFleet)
	if own != nil {
		found = slices.Concat(found, customPython(own), r.unassignedPillar(own, read, byEnv))
		for file := range read {
			found = slices.Concat(found, r.unspacedDashes(file), r.uncalledFunctions(own, file))
		}
	}
	faulty := map[render.Place]bool{}
	for key, f := range all {
		faulty[key.Place] = faulty[key.Place] || f.certain
	}
	for _, f := range found {
		if !faulty[f.Place()] {
			all.add("", f)
		}
	}
}

// lintTargets checks the top files, as the nodes of each environment read them.
func lintTargets(byEnv map[string][]render.Assignment, wholeFleet bool) []Finding {
	var found []Finding
	matched, read := map[render.Place]bool{}, map[render.Place]bool{}
	assignments := slices.Concat(slices.Collect(maps.Values(byEnv))...)
	for _, a := range assignments {
		matched[a.Place], read[a.Place] = matched[a.Place] || a.Matched, read[a.Place] || !a.Unread
	}
	for env, own := range byEnv {
		for _, a := range own {
			switch {
			case a.Unread && a.Env == render.BaseEnv:
				found = append(found, warning(a.Place, "nodes of environment '%s' read only their own section, so base assigns them nothing; repeat the target there", env))
			case len(a.Doubts) > 0:
				found = append(found, warning(a.Place, "%s", strings.Join(a.Doubts, "; ")))
			case wholeFleet && !read[a.Place]:
				found = append(found, warning(a.Place, "no node in %s/ has the environment '%s', so none reads this section", inventory.Folder, a.Env))
			case wholeFleet && !matched[a.Place]:
				found = append(found, warning(a.Place, "the target '%s' matches no node in %s/", a.Target, inventory.Folder))
			}
		}
	}
	return found
}

// customPython names the files that Salt would load as extensions.
func customPython(renderer *render.Renderer) []Finding {
	var found []Finding
	for kind := range strings.FieldsSeq("modules states grains pillar renderers returners beacons engines runners utils matchers serializers sdb tops") {
		entries, _ := renderer.List("salt://_"+kind, "") // most trees have no such folder
		for _, entry := range entries {
			if source, err := renderer.Find(entry.Name, ""); err == nil && path.Ext(entry.Name) == ".py" {
				found = append(found, warning(render.Place{File: source.Path}, "custom Python, which brine does not load"))
			}
		}
	}
	return found
}

// unassignedPillar finds the files that no node read and that nothing names.
func (r *revision) unassignedPillar(renderer *render.Renderer, read map[string]bool, byEnv map[string][]render.Assignment) []Finding {
	tree := renderer.Config().Tree
	files, _ := tree.PillarFiles("") // the nodes report a folder that cannot be read
	var patterns []string
	for _, a := range slices.Concat(slices.Collect(maps.Values(byEnv))...) {
		if a.Pillar {
			patterns = append(patterns, a.SLS...)
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return read[file] })
	for _, file := range files { // a file of other nodes may include further ones
		for _, match := range reference().FindAllStringSubmatch(strings.Join(r.lines(file), "\n"), -1) {
			patterns = append(patterns, strings.TrimLeft(match[1]+match[2], "."))
		}
	}
	literal := map[string]bool{}
	globs := slices.DeleteFunc(patterns, func(pattern string) bool {
		literal[strings.ReplaceAll(pattern, "/", ".")] = true
		return !strings.ContainsAny(pattern, "*?[")
	})
	var found []Finding
	for _, file := range files {
		if !slices.ContainsFunc(namesOf(file), func(name string) bool {
			return literal[name] || slices.ContainsFunc(globs, func(glob string) bool { return regex.Glob(glob, name) })
		}) {
			found = append(found, warning(render.Place{File: file}, "nothing assigns this pillar file; name it in pillar's top file, or delete it"))
		}
	}
	return found
}

// reference matches an item of a list, or an imported SLS file.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*- ([\w./-]+):?\s*$|['"]([\w./-]+)\.sls['"]`) })

// namesOf returns what a file may be called, from the folders above it.
func namesOf(file string) []string {
	parts := strings.Split(strings.TrimSuffix(strings.TrimSuffix(file, ".sls"), "/init"), "/")
	names := make([]string, len(parts))
	for i := range parts {
		names[i] = strings.Join(parts[i:], ".")
	}
	return names
}

var (
	unspacedDash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-([A-Za-z][\w.+/-]+)(:.*|\s+#.*)?$`) })
	blockStart   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\s)[|>][-+0-9]*(\s+#.*)?$`) })
)

// unspacedDashes finds `-nginx` where an item of a list would stand.
func (r *revision) unspacedDashes(file string) []Finding {
	if path.Ext(file) != ".sls" {
		return nil
	}
	var found []Finding
	previous, previousIndent, inBlock := "", 0, false
	for i, line := range r.lines(file) {
		text, indent := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " "))
		if text == "" || text[0] == '#' || strings.HasPrefix(text, "{%") || inBlock && indent > previousIndent {
			continue
		}
		listExpected := strings.HasSuffix(previous, ":") || strings.HasPrefix(previous, "-") && indent <= previousIndent
		if match := unspacedDash().FindStringSubmatch(text); match != nil && listExpected {
			found = append(found, warning(render.Place{File: file, Line: i + 1}, "'-%s' is text, not an item of a list; write '- %[1]s'", match[1]))
		}
		previous, previousIndent, inBlock = text, indent, blockStart().MatchString(text)
	}
	return found
}

var functionCall = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bsalt(?:\[\s*['"](\w+\.\w+)['"]\s*\]|\.(\w+\.\w+))\s*\(`)
})

// uncalledFunctions finds the calls that cannot work, also where no node's render gets to them.
func (r *revision) uncalledFunctions(renderer *render.Renderer, file string) []Finding {
	if info, err := fs.Stat(r.FS, file); err != nil || info.Size() > maxShown {
		return nil
	}
	var found []Finding
	for i, line := range r.lines(file) {
		for _, match := range functionCall().FindAllStringSubmatch(line, -1) {
			switch at, name := (render.Place{File: file, Line: i + 1}), match[1]+match[2]; {
			case name == "mine.get":
				found = append(found, warning(at, "mine.get always gives an empty dict, as there is no master; put the data in pillar"))
			case !renderer.HasFunction(name):
				found = append(found, warning(at, "a node that gets here would fail: %s", lacksFunction(name)))
			}
		}
	}
	return found
}

package alias

import (
	"context"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const defaultPath = "/etc/aliases"

type entry struct{ target, comment string }

// table is the aliases file.
type table struct {
	*kit.File
	// owners names the alias that each line belongs to, if any.
	owners []string
	byName map[string]entry
}

func load(ctx context.Context, r *host.Reader, renderer *render.Renderer) (table, error) {
	path, err := kit.Option(ctx, renderer, "aliases.file", defaultPath)
	if err != nil {
		return table{}, err
	}
	return kit.Parse(r, "aliases", path, parse)
}

func parse(file *kit.File) table {
	t := table{File: file, owners: make([]string, len(file.Lines)), byName: map[string]entry{}}
	owner := ""
	for i, line := range file.Lines {
		text := strings.TrimSpace(line)
		if text == "" || text[0] == '#' {
			continue
		}
		if line[0] == ' ' || line[0] == '\t' { // continues the alias above
			text = t.byName[owner].target + " " + text
		} else {
			owner, text, _ = strings.Cut(text, ":")
			owner = strings.TrimSpace(owner)
		}
		target, comment := cutComment(text)
		t.owners[i], t.byName[owner] = owner, entry{target, comment}
	}
	return t
}

// cutComment leaves the space before the "#" with the comment.
func cutComment(text string) (target, comment string) {
	for i := 1; i < len(text); i++ {
		if text[i] == '#' && (text[i-1] == ' ' || text[i-1] == '\t') {
			target = strings.TrimRight(text[:i], " \t")
			return strings.TrimSpace(target), text[len(target):]
		}
	}
	return strings.TrimSpace(text), ""
}

// without returns the other lines, and the place where the alias was or would be added.
func (t table) without(name string) (lines []string, at int) {
	for i, line := range t.Lines {
		if t.owners[i] != name {
			lines = append(lines, line)
		}
	}
	if at = slices.Index(t.owners, name); at < 0 {
		at = len(lines)
	}
	return lines, at
}

func (t table) save(lines []string) kit.Action {
	return kit.Steps(t.SaveAs(lines, host.Attrs{Mode: new(host.Mode(0o644))}), kit.RunIfInstalled("newaliases"))
}

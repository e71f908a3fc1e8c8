package pkgrepo

import (
	"context"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

func functions() []states.Function {
	return []states.Function{
		states.Func("pkg.list_repos", "The configured repositories: with apt the lines of each URL, and with dnf the options of each ID.", struct{}{},
			func(_ context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
				if kit.Family(c.Render) == "Debian" {
					return listLines(c.Host.Reader)
				}
				return listSections(c.Host.Reader)
			}),
	}
}

func listLines(h *host.Reader) (*value.Dict, error) {
	files, err := readAll(h, mainList, otherLists)
	byURL := value.NewDict(0)
	for _, file := range files {
		for _, text := range file.Lines {
			line, ok := parseLine(text)
			if !ok {
				continue
			}
			described := kit.Texts("file", file.Path, "dist", line.suite, "type", line.kind, "uri", line.uri,
				"line", strings.TrimSpace(text), "signedby", line.option("signed-by"))
			described.Set("comps", value.Strs(line.components))
			described.Set("disabled", value.Bool(line.disabled))
			described.Set("architectures", value.Strs(line.architectures()))
			others, _ := value.AsItems(byURL.Get(line.uri))
			byURL.Set(line.uri, value.NewList(append(others, described)...))
		}
	}
	return byURL, err
}

func listSections(h *host.Reader) (*value.Dict, error) {
	files, err := readAll(h, repoFolder+"*.repo")
	byID := value.NewDict(0)
	for _, file := range files {
		var options *value.Dict
		for at, line := range file.Lines {
			if isHeading(line) {
				options = kit.Texts("file", file.Path)
				byID.Set(strings.Trim(line, "[] \t"), options)
			} else if key, _, ok := strings.Cut(line, "="); ok && options != nil && !strings.ContainsAny(line[:1], "#; \t") {
				key = strings.TrimSpace(key)
				text, _, _ := findOption(file.Lines[at:], key)
				options.Set(key, value.Str(text))
			}
		}
	}
	return byID, err
}

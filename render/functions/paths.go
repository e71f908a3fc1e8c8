package functions

import (
	"cmp"
	"path"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

type pathArgs struct {
	Path string `arg:"path,required" doc:"The path."`
}

type joinArgs struct {
	Parts []string `arg:"*" doc:"The parts. An absolute one discards those before it."`
}

func pathFunctions() []render.Function {
	onPath := func(name, doc string, change func(string) string) render.Function {
		return pure(name, doc, pathArgs{}, func(a *pathArgs) (value.Value, error) { return value.Str(change(a.Path)), nil })
	}
	return []render.Function{
		onPath("file.basename", "Returns what follows the last slash of a path.", func(name string) string {
			_, base := path.Split(name)
			return base
		}),
		onPath("file.dirname", "Returns what comes before the last slash of a path.", func(name string) string {
			folder, _ := path.Split(name)
			return cmp.Or(strings.TrimRight(folder, "/"), folder)
		}),
		onPath("file.normpath", "Resolves . and .. and repeated slashes in a path.", func(name string) string {
			if strings.HasPrefix(name, "//") && !strings.HasPrefix(name, "///") {
				return "/" + path.Clean(name) // POSIX keeps exactly two
			}
			return path.Clean(name)
		}),
		pure("file.pardir", "Returns the name of the folder above: two dots.", struct{}{}, func(*struct{}) (value.Value, error) {
			return value.Str(".."), nil
		}),
		pure("file.join", "Joins the parts of a path.", joinArgs{}, func(a *joinArgs) (value.Value, error) {
			var joined string
			for _, part := range a.Parts {
				switch {
				case joined == "" || path.IsAbs(part):
					joined = part
				case strings.HasSuffix(joined, "/"):
					joined += part
				default:
					joined += "/" + part
				}
			}
			return value.Str(joined), nil
		}),
	}
}

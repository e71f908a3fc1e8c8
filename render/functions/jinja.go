package functions

import (
	"context"
	"fmt"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

// jinjaFunctions show what a template would import, for trying out a map.jinja.
func jinjaFunctions() []render.Function {
	importer := func(tag, doc string) render.Function {
		return render.Func("jinja."+tag, doc, importArgs{}, func(ctx context.Context, r *render.Renderer, a *importArgs) (value.Value, error) {
			return a.load(ctx, r, fmt.Sprintf("{%% %s path as found %%}{{ found|tojson }}", tag), "")
		})
	}
	return []render.Function{
		importer("import_yaml", "Returns the data of a YAML file of the tree."),
		importer("import_json", "Returns the data of a JSON file of the tree."),
		render.Func("jinja.load_map", "Returns a variable that a template of the tree sets.", loadMapArgs{},
			func(ctx context.Context, r *render.Renderer, a *loadMapArgs) (value.Value, error) {
				return a.load(ctx, r, "{% import path as found with context %}{{ found[variable]|tojson }}", a.Variable)
			}),
	}
}

type importArgs struct {
	Path string `arg:"path,required" doc:"The file, without salt://."`
}

type loadMapArgs struct {
	importArgs
	Variable string `arg:"value,required" doc:"The variable's name."`
}

func (a *importArgs) load(ctx context.Context, r *render.Renderer, template, variable string) (value.Value, error) {
	vars := value.DictOf(value.Pair("path", value.Str(a.Path)), value.Pair("variable", value.Str(variable)))
	return r.Data(ctx, render.Template{Name: "import", Text: template, Vars: vars}, "jinja|json")
}

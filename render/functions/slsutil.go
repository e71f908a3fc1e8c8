package functions

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/serial"
	"github.com/brine/brine/render/value"
)

func slsutilFunctions() []render.Function {
	return []render.Function{
		pure("slsutil.update", "Merges upd into dest, in place.", updateArgs{Recursive: true}, slsutilUpdate),
		pure("slsutil.merge", "Returns one dict merged over a copy of another.", mergeArgs{}, func(a *mergeArgs) (value.Value, error) {
			return a.merge(a.Under, a.Over)
		}),
		pure("slsutil.merge_all", "Merges a list of dicts, each over those before it.", mergeAllArgs{}, slsutilMergeAll),
		render.Func("slsutil.renderer", "Renders a file of the tree, or a text.", rendererArgs{Pipeline: "jinja|yaml"}, slsutilRenderer),
		pure("slsutil.serialize", "Writes a value in a format.", serializeArgs{}, func(a *serializeArgs) (value.Value, error) {
			text, err := serial.Serialize(a.Format, a.Value, a.Options)
			return value.Str(text), err
		}),
		pure("slsutil.deserialize", "Reads a text in a format.", deserializeArgs{}, func(a *deserializeArgs) (value.Value, error) {
			return serial.Deserialize(a.Format, a.Text, a.Options)
		}),
		pure("slsutil.boolstr", "Returns one of two words for a truth value.", boolWordArgs{True: value.Str("true"), False: value.Str("false")},
			func(a *boolWordArgs) (value.Value, error) {
				if a.Value {
					return a.True, nil
				}
				return a.False, nil
			}),
	}
}

type updateArgs struct {
	Dest       *value.Dict `arg:"dest,required" doc:"The dict to change."`
	Src        *value.Dict `arg:"upd,required" doc:"The dict whose values win."`
	Recursive  bool        `arg:"recursive_update" doc:"Merge nested dicts instead of replacing them."`
	MergeLists bool        `arg:"merge_lists" doc:"Join lists instead of replacing them."`
}

func slsutilUpdate(a *updateArgs) (value.Value, error) {
	switch {
	case a.Dest == nil || a.Src == nil:
		return nil, errMergeNone
	case a.Recursive:
		data.Update(a.Dest, a.Src, a.MergeLists)
	default:
		a.Dest.Update(a.Src)
	}
	return a.Dest, nil
}

type mergeOptions struct {
	Strategy   string `arg:"strategy" doc:"smart or recurse, which are the default, overwrite, aggregate, list or none."`
	Renderer   string `arg:"renderer" doc:"Makes no difference."`
	MergeLists bool   `arg:"merge_lists" doc:"Join lists instead of replacing them."`
}

func (o mergeOptions) merge(under, over *value.Dict) (*value.Dict, error) {
	if under == nil || over == nil {
		return nil, errMergeNone
	}
	if merged, err := data.Merge(under, over, o.Strategy, o.MergeLists); err == nil {
		return merged, nil
	}
	// Formulas pass on strategies that they never check, and Salt takes any other as recurse.
	return data.Merge(under, over, "recurse", false)
}

type mergeArgs struct {
	Under *value.Dict `arg:"obj_a,required" doc:"The first dict."`
	Over  *value.Dict `arg:"obj_b,required" doc:"The dict whose values win."`
	mergeOptions
}

type mergeAllArgs struct {
	Dicts []*value.Dict `arg:"lst,required" doc:"The dicts."`
	mergeOptions
}

func slsutilMergeAll(a *mergeAllArgs) (_ value.Value, err error) {
	merged := &value.Dict{}
	for _, dict := range a.Dicts {
		if merged, err = a.merge(merged, dict); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

type rendererArgs struct {
	Path     string      `arg:"path" doc:"A salt:// URL, or a path on the machine."`
	Text     string      `arg:"string" doc:"A text to render instead."`
	Pipeline string      `arg:"default_renderer" doc:"The renderers to use if there is no #! line."`
	Vars     *value.Dict `arg:"**" doc:"Variables for the template; saltenv also chooses the environment."`
}

func slsutilRenderer(ctx context.Context, r *render.Renderer, a *rendererArgs) (_ value.Value, err error) {
	t := render.Template{Text: a.Text, Name: cmp.Or(a.Path, "string"), Vars: a.Vars}
	t.Env, _ = value.AsString(a.Vars.Get("saltenv"))
	t.SLS, _ = value.AsString(a.Vars.Get("sls"))
	switch {
	case (a.Path == "") == (a.Text == ""):
		return nil, errors.New("slsutil.renderer needs either path or string, and not both")
	case strings.HasPrefix(a.Path, saltScheme):
		t.Source, err = r.Find(a.Path, t.Env)
	case a.Path != "":
		t.Text, err = readMachineFile(ctx, r, a.Path)
	}
	if err != nil {
		return nil, err
	}
	return r.Data(ctx, t, a.Pipeline)
}

type serializeArgs struct {
	Format  string      `arg:"serializer,required" doc:"yaml, json, toml, python, configparser or keyvalue."`
	Value   value.Value `arg:"obj,required" doc:"The value."`
	Options *value.Dict `arg:"**" doc:"The format's options, such as indent."`
}

type deserializeArgs struct {
	Format  string      `arg:"serializer,required" doc:"yaml, json, toml, configparser or keyvalue."`
	Text    string      `arg:"stream_or_string,required" doc:"The text."`
	Options *value.Dict `arg:"**" doc:"The format's options, such as separator."`
}

type boolWordArgs struct {
	Value bool        `arg:"value,required" doc:"The value to test."`
	True  value.Value `arg:"true" doc:"The result if it is true."`
	False value.Value `arg:"false" doc:"The result if it is false."`
}

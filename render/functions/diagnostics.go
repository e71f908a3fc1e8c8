package functions

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

// testFunctions let people try out brine itself.
func testFunctions() []render.Function {
	constant := func(name, doc string, result value.Value) render.Function {
		return pure(name, doc, noArgs{}, func(*noArgs) (value.Value, error) { return result, nil })
	}
	arg := pure("test.arg", "Returns its arguments.", anyArgs{}, func(a *anyArgs) (value.Value, error) {
		return value.DictOf(value.Pair("args", value.NewTuple(a.Positional...)), value.Pair("kwargs", orEmpty(a.Keywords))), nil
	})
	return []render.Function{
		constant("test.ping", "Returns True.", value.Bool(true)),
		constant("test.true", "Returns True.", value.Bool(true)),
		constant("test.false", "Returns False.", value.Bool(false)),
		constant("test.version", "Returns the version of Salt that brine follows.", value.Str(grains.SaltVersion)),
		pure("test.echo", "Returns its argument.", echoArgs{}, func(a *echoArgs) (value.Value, error) { return a.Text, nil }),
		arg, alias("test.arg_clean", arg),
		pure("test.kwarg", "Returns its keyword arguments.", anyArgs{}, func(a *anyArgs) (value.Value, error) { return orEmpty(a.Keywords), nil }),
		pure("test.exception", "Fails with a message.", exceptionArgs{Message: "Test Exception"},
			func(a *exceptionArgs) (value.Value, error) { return nil, errors.New(a.Message) }),
		render.Func("test.sleep", "Waits, then returns True.", sleepArgs{}, sleep),
		render.Func("sys.list_functions", "Lists the execution functions.", namePatterns{},
			func(_ context.Context, r *render.Renderer, a *namePatterns) (value.Value, error) {
				return a.list(r, func(f render.Function) string { return f.Name }), nil
			}),
		render.Func("sys.list_modules", "Lists the modules that have execution functions.", namePatterns{},
			func(_ context.Context, r *render.Renderer, a *namePatterns) (value.Value, error) {
				return a.list(r, moduleOf), nil
			}),
		render.Func("sys.doc", "Describes execution functions.", namePatterns{},
			func(_ context.Context, r *render.Renderer, a *namePatterns) (value.Value, error) {
				docs := &value.Dict{}
				for _, f := range a.functions(r) {
					docs.Set(f.Name, value.Str(f.Doc))
				}
				return docs, nil
			}),
	}
}

type echoArgs struct {
	Text value.Value `arg:"text,required" doc:"What to return."`
}

type exceptionArgs struct {
	Message string `arg:"message" doc:"The message."`
}

type sleepArgs struct {
	Seconds float64 `arg:"length,required" doc:"How long to wait, in seconds."`
}

func sleep(ctx context.Context, _ *render.Renderer, a *sleepArgs) (value.Value, error) {
	select {
	case <-time.After(time.Duration(a.Seconds * float64(time.Second))):
		return value.Bool(true), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

type namePatterns struct {
	Patterns []string `arg:"*" doc:"Modules, functions or globs; all if none is given."`
}

func moduleOf(f render.Function) string {
	module, _, _ := strings.Cut(f.Name, ".")
	return module
}

func (a *namePatterns) functions(r *render.Renderer) []render.Function {
	selected := slices.DeleteFunc(slices.Clone(r.Config().Functions), func(f render.Function) bool {
		return len(a.Patterns) > 0 && !slices.ContainsFunc(a.Patterns, func(pattern string) bool {
			return regex.Glob(pattern, f.Name) || strings.TrimSuffix(pattern, ".") == moduleOf(f)
		})
	})
	slices.SortFunc(selected, func(a, b render.Function) int { return strings.Compare(a.Name, b.Name) })
	return selected
}

func (a *namePatterns) list(r *render.Renderer, name func(render.Function) string) *value.List {
	var names []string
	for _, f := range a.functions(r) {
		names = append(names, name(f))
	}
	return value.Strs(slices.Compact(names))
}

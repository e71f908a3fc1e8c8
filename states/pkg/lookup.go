package pkg

import (
	"context"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

func lookupFunctions() []states.Function {
	return []states.Function{
		function("pkg.owner", "The package that installed each path, or ''.", manyNames{}, owners),
		function("pkg.list_repo_pkgs", "The versions that the index has of each named package, newest first.", manyNames{}, offeredVersions),
		function("pkg.normalize_name", "A package's name, less an architecture that goes without saying.", oneName{},
			func(_ context.Context, s system, _ *host.Writer, a *oneName) (value.Value, error) {
				return value.Str(s.canonical(a.Name)), nil
			}),
	}
}

type oneName struct {
	Name string `arg:"name,required" doc:"The package."`
}

func owners(ctx context.Context, s system, w *host.Writer, a *manyNames) (value.Value, error) {
	answers := value.NewDict(len(a.Names))
	for _, given := range a.Names {
		path := value.String(given)
		if err := kit.Operand("path", path); err != nil {
			return nil, err
		}
		out, err := w.Query(ctx, host.Argv(append(strings.Fields(s.facts().findOwner), path)...))
		if err != nil {
			return nil, err
		}
		name, _, _ := strings.Cut(out.Stdout, ":")
		if out.Code != 0 {
			name = ""
		}
		answers.Set(path, value.Str(name))
	}
	return loneOrAll(answers), nil
}

func offeredVersions(ctx context.Context, s system, _ *host.Writer, a *manyNames) (value.Value, error) {
	answers := value.NewDict(len(a.Names))
	for _, given := range a.Names {
		name := value.String(given)
		if err := checkNames(name); err != nil {
			return nil, err
		}
		offers, err := s.offers(ctx, []string{name}, defaultOptions().repositories)
		if err != nil {
			return nil, err
		}
		if versions := offers[name].versions; len(versions) > 0 {
			answers.Set(name, value.Strs(versions))
		}
	}
	return answers, nil
}

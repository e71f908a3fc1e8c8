package ini

import (
	"cmp"
	"context"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type inFile struct {
	Path string `arg:"file_name,required" doc:"The file."`
}

type inSection struct {
	Section string `arg:"section,required" doc:"The section, or None for the options above the first."`
}

type separated struct {
	Separator string `arg:"separator" doc:"What stands between a key and its value."`
}

type wholeFile struct {
	inFile
	separated
}

type oneSection struct {
	inFile
	inSection
	separated
}

type oneOption struct {
	inFile
	inSection
	Key string `arg:"option,required" doc:"The key."`
	separated
}

type newOptions struct {
	inFile
	Sections *value.Dict `arg:"sections" doc:"Each section with a mapping of its options."`
	separated
}

func functions() []states.Function {
	equals := separated{"="}
	return []states.Function{
		states.Func("ini.get_ini", "Returns an INI file as a mapping.", wholeFile{separated: equals}, getAll),
		states.Func("ini.get_section", "Returns a section's options.", oneSection{separated: equals}, getSection),
		states.Func("ini.get_option", "Returns an option's value, or None.", oneOption{separated: equals}, getOption),
		states.Func("ini.set_option", "Sets options, and returns what changed.", newOptions{separated: equals},
			func(ctx context.Context, c states.Caller, a *newOptions) (value.Value, error) {
				outcome, _, err := kit.Apply(ctx, c, &optionsPresent{target: target{a.Path, a.Separator}, Sections: a.Sections})
				return cmp.Or(outcome.Changes, value.NewDict(0)), err
			}),
		states.Func("ini.remove_section", "Removes a section, and returns its options or None.", oneSection{separated: equals},
			func(ctx context.Context, c states.Caller, a *oneSection) (value.Value, error) {
				outcome, _, err := kit.Apply(ctx, c, &sectionsAbsent{target{a.Path, a.Separator}, names{a.Section}})
				return cmp.Or(outcome.Changes.Get(a.Section), value.None), err
			}),
		states.Func("ini.remove_option", "Removes an option, and returns its value or None.", oneOption{separated: equals},
			func(ctx context.Context, c states.Caller, a *oneOption) (value.Value, error) {
				old, err := getOption(ctx, c, a)
				if err == nil {
					_, _, err = kit.Apply(ctx, c, &optionsAbsent{target{a.Path, a.Separator}, kit.Change(a.Section, value.Strs([]string{a.Key}))})
				}
				return old, err
			}),
	}
}

func getAll(_ context.Context, c states.Caller, a *wholeFile) (value.Value, error) {
	d, err := read(c.Host.Reader, a.Path, a.Separator)
	if err != nil {
		return nil, err
	}
	all := d.sections[0].options()
	for _, s := range d.sections[1:] {
		all.Set(s.name, s.options())
	}
	return all, nil
}

func getSection(_ context.Context, c states.Caller, a *oneSection) (value.Value, error) {
	d, err := read(c.Host.Reader, a.Path, a.Separator)
	if err != nil {
		return nil, err
	}
	return d.section(a.Section).options(), nil
}

func getOption(_ context.Context, c states.Caller, a *oneOption) (value.Value, error) {
	d, err := read(c.Host.Reader, a.Path, a.Separator)
	if err != nil {
		return nil, err
	}
	return cmp.Or(d.section(a.Section).options().Get(a.Key), value.None), nil
}

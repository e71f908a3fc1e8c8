package builtins

import (
	"slices"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

func addRegex(t py.Table) {
	t.Add("regex_search", "rgx ignorecase? multiline?", groupsOf((*regex.Pattern).Search))
	t.Add("regex_match", "rgx ignorecase? multiline?", groupsOf((*regex.Pattern).Match))
	t.Add("regex_escape", "", func(c py.Call) value.Value { return value.Str(regex.Escape(c.Text())) })
	t.Add("regex_replace", "rgx val ignorecase? multiline?", func(c py.Call) value.Value {
		replaced, _, err := pattern(c, 2).Sub(c.Str(1), c.Text(), 0)
		return value.Str(py.Must(replaced, err))
	})
	t.Add("check_whitelist_blacklist", "whitelist? blacklist?", func(c py.Call) value.Value {
		allowed := !c.Flag(0, false) || matchesAny(c, c.Args[0])
		return value.Bool(allowed && (!c.Flag(1, false) || !matchesAny(c, c.Args[1])))
	})
}

// pattern compiles the first argument. The flags ignorecase and multiline start at the argument given.
func pattern(c py.Call, flagsFrom int) *regex.Pattern {
	var flags regex.Flags
	if c.Flag(flagsFrom, false) {
		flags |= regex.IgnoreCase
	}
	if c.Flag(flagsFrom+1, false) {
		flags |= regex.Multiline
	}
	c.CheckLimits() // a match can take long, whatever its size
	return py.Must(regex.Compile(c.Str(0), flags))
}

func groupsOf(find func(*regex.Pattern, string) (*regex.Match, error)) func(py.Call) value.Value {
	return func(c py.Call) value.Value {
		p := pattern(c, 1)
		match := py.Must(find(p, c.Text()))
		if match == nil {
			return value.None
		}
		groups := make([]value.Value, p.Groups())
		for i := range groups {
			groups[i] = value.None
			if text, ok := match.Group(i + 1); ok {
				groups[i] = value.Str(text)
			}
		}
		return value.NewTuple(groups...)
	}
}

// matchesAny reports whether one of patterns matches the subject, as a glob or as a regex.
func matchesAny(c py.Call, patterns value.Value) bool {
	return slices.ContainsFunc(c.Items(asSequence(patterns)), func(item value.Value) bool {
		c.CheckLimits()
		if regex.Glob(c.MustStr(item), c.Text()) {
			return true
		}
		p, err := regex.Compile(c.MustStr(item), 0)
		return err == nil && py.Must(p.FullMatch(c.Text())) != nil
	})
}

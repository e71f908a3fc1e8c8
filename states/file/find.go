package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

type findArgs struct {
	Path     string `arg:"path,required" doc:"Where to start, which may be a glob."`
	Name     string `arg:"name" doc:"A glob for the name."`
	IName    string `arg:"iname" doc:"The same, in any case."`
	Regex    string `arg:"regex" doc:"A regular expression for the start of the name."`
	IRegex   string `arg:"iregex" doc:"The same, in any case."`
	Type     string `arg:"type" doc:"Any of the letters f, d, l, b, c, p and s."`
	Owner    string `arg:"owner|user" doc:"Users, with commas between them."`
	Group    string `arg:"group" doc:"Groups, with commas between them."`
	Size     string `arg:"size" doc:"A size such as 10k. +10k is at least that, and -10k at most."`
	Mtime    string `arg:"mtime" doc:"At least this old, as in 2d or 1w12h. With a leading minus, at most."`
	Grep     string `arg:"grep" doc:"A regular expression for a line of the content."`
	MinDepth int    `arg:"mindepth" doc:"Leave out the levels above this one. The start is level 0."`
	MaxDepth int    `arg:"maxdepth" doc:"Go no deeper than this level. -1 sets no limit."`
	Print    string `arg:"print" doc:"What to give for each match: any of path, name, type, size, mode, mtime, user, group and md5."`
	Delete   string `arg:"delete" doc:"Delete the matches of these types; a stands for all."`
}

func defaultFindArgs() findArgs { return findArgs{MaxDepth: -1, Print: "path"} }

// criterion is one test of file.find.
type criterion func(found *entry) (bool, error)

func find(_ context.Context, c states.Caller, a *findArgs) (value.Value, error) {
	criteria, err := a.criteria(c.Host.Reader)
	if err != nil {
		return nil, err
	}
	var matches []entry
	visit := func(found entry, depth int) error {
		passed := depth+1 >= a.MinDepth
		for i := 0; i < len(criteria) && passed; i++ {
			if passed, err = criteria[i](&found); err != nil {
				return err
			}
		}
		if passed {
			matches = append(matches, found)
		}
		if depth+1 == a.MaxDepth {
			return fs.SkipDir
		}
		return nil
	}
	for _, start := range glob(c.Host.Reader, expandHome(c.Host.Reader, a.Path)) {
		top, _ := look(c.Host.Reader, start)
		err := visit(top, -1)
		if err == nil {
			err = walk(c.Host.Reader, start, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return nil, err
		}
	}
	slices.SortFunc(matches, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return a.act(c.Host, matches)
}

func (a *findArgs) act(w *host.Writer, matches []entry) (value.Value, error) {
	results := value.NewList()
	for _, found := range matches {
		if a.Delete != "" && !isOfType(found.own, a.Delete) {
			continue
		}
		var row []value.Value
		for _, field := range kit.Words(a.Print) {
			cell, err := describe(w.Reader, &found, field)
			if err != nil {
				return nil, err
			}
			row = append(row, cell)
		}
		if len(row) == 1 {
			results.Items = append(results.Items, row[0])
		} else {
			results.Items = append(results.Items, value.NewList(row...))
		}
		if a.Delete != "" {
			if err := w.RemoveAll(found.path); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

func describe(machine *host.Reader, found *entry, field string) (value.Value, error) {
	info := found.info(true)
	switch field {
	case "path":
		return value.Str(found.path), nil
	case "name":
		return value.Str(filepath.Base(found.path)), nil
	case "type":
		return value.Str(info.Kind()[:1]), nil
	case "size":
		return value.Int(info.Size), nil
	case "mode":
		return value.Int(info.Mode & 0o777), nil
	case "mtime":
		return value.Int(info.Modified.Unix()), nil
	case "user":
		return nameOf(&info.UID, machine.UserName), nil
	case "group":
		return nameOf(&info.GID, machine.GroupName), nil
	case "md5":
		if !info.IsRegular() {
			return value.Str(""), nil
		}
		sum, err := source.DigestFile(machine, "md5", found.path)
		return value.Str(sum), err
	}
	return nil, fmt.Errorf("file.find cannot print '%s'", field)
}

// isOfType reports whether letters has the file's. Each is the initial of its Kind.
func isOfType(info host.Info, letters string) bool {
	return strings.ContainsAny(letters, "a"+info.Kind()[:1])
}

// criteria returns the tests that were asked for, the cheap ones first.
func (a *findArgs) criteria(machine *host.Reader) ([]criterion, error) {
	size, sizeErr := boundsOf(a.Size, map[byte]float64{0: 1, 'b': 1, 'k': 1 << 10, 'm': 1 << 20, 'g': 1 << 30, 't': 1 << 40})
	age, ageErr := boundsOf(a.Mtime, map[byte]float64{0: 86400, 'w': 7 * 86400, 'd': 86400, 'h': 3600, 'm': 60, 's': 1})
	if !strings.HasPrefix(a.Mtime, "-") {
		age[1] = math.Inf(1)
	}
	var all []criterion
	add := func(given string, test criterion) {
		if given != "" {
			all = append(all, test)
		}
	}
	add(a.Name, func(e *entry) (bool, error) { return regex.Glob(a.Name, filepath.Base(e.path)), nil })
	add(a.IName, func(e *entry) (bool, error) {
		return regex.Glob(strings.ToLower(a.IName), strings.ToLower(filepath.Base(e.path))), nil
	})
	add(a.Regex, func(e *entry) (bool, error) { return startsWithAny(filepath.Base(e.path), []string{a.Regex}) })
	add(a.IRegex, func(e *entry) (bool, error) { return startsWithAny(filepath.Base(e.path), []string{"(?i)" + a.IRegex}) })
	add(a.Type, func(e *entry) (bool, error) { return isOfType(e.info(true), a.Type) || isOfType(e.own, a.Type), nil })
	add(a.Owner, func(e *entry) (bool, error) { return listsAccount(a.Owner, e.info(true).UID, machine.UserName), nil })
	add(a.Group, func(e *entry) (bool, error) { return listsAccount(a.Group, e.info(true).GID, machine.GroupName), nil })
	add(a.Size, func(e *entry) (bool, error) { return size.hold(float64(e.info(true).Size)), nil })
	add(a.Mtime, func(e *entry) (bool, error) { return age.hold(time.Since(e.info(true).Modified).Seconds()), nil })
	add(a.Grep, func(e *entry) (bool, error) {
		if !e.IsRegular() {
			return false, nil
		}
		text, err := readText(machine, e.path)
		if err != nil {
			return false, err
		}
		return anyLineMatches(text, a.Grep, "")
	})
	return all, errors.Join(sizeErr, ageErr)
}

func listsAccount(list string, id int, lookUp func(int) string) bool {
	return slices.ContainsFunc(kit.Words(list), func(word string) bool { return word == strconv.Itoa(id) || word == lookUp(id) })
}

// bounds is the least and the most of a range.
type bounds [2]float64

func (b bounds) hold(amount float64) bool { return b[0] <= amount && amount <= b[1] }

// boundsOf reads numbers with units, such as "1w 2d". A leading + makes their sum
// the least and a - the most; with neither, it is exact to within its last unit.
// units[0] is the unit of a bare number.
func boundsOf(text string, units map[byte]float64) (bounds, error) {
	var total, unit float64
	for rest := strings.ToLower(strings.TrimLeft(strings.ReplaceAll(text, " ", ""), "+-")); rest != ""; {
		end := strings.IndexFunc(rest, unicode.IsLetter)
		if end < 0 {
			end, rest = len(rest), rest+"\x00"
		}
		number, err := strconv.ParseFloat(rest[:end], 64)
		if unit = units[rest[end]]; err != nil || unit == 0 {
			return bounds{}, fmt.Errorf("file.find: '%s' is not a number with a known unit", text)
		}
		total, rest = total+number*unit, rest[end+1:]
	}
	switch {
	case strings.HasPrefix(text, "+"):
		return bounds{total, math.Inf(1)}, nil
	case strings.HasPrefix(text, "-"):
		return bounds{math.Inf(-1), total}, nil
	}
	return bounds{total, total + unit - 1}, nil
}

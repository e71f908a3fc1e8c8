package file

import (
	"context"
	"errors"
	"fmt"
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
)

type tidied struct {
	target
	Age            float64  `arg:"age" doc:"Delete what is at least this many days old."`
	Size           size     `arg:"size" doc:"Delete what is at least this large: bytes, or a size such as 10M or 10MB."`
	Operator       string   `arg:"age_size_logical_operator" doc:"With both age and size: OR deletes what passes either, AND what passes both."`
	Only           string   `arg:"age_size_only" doc:"age or size: go by that one alone."`
	TimeComparison string   `arg:"time_comparison" doc:"The time that gives the age: atime, mtime or ctime."`
	Matches        []string `arg:"matches" doc:"Delete only names that start with a match of one of these regular expressions."`
	Exclude        []string `arg:"exclude" doc:"Spare names that start with a match of one of these."`
	FullPathMatch  bool     `arg:"full_path_match" doc:"Match whole paths, not names."`
	Rmdirs         bool     `arg:"rmdirs" doc:"Also delete folders, with what they hold, unless some of it is too new or too small."`
	Rmlinks        bool     `arg:"rmlinks" doc:"Also delete symlinks."`
	Followlinks    bool     `arg:"followlinks" doc:"Go into folders that symlinks lead to."`
}

func newTidied() *tidied { return &tidied{Operator: "OR", TimeComparison: "atime", Rmlinks: true} }

// size is a number of bytes. K and KiB count in 1024s, KB in 1000s.
type size int64

func (s *size) DecodeArg(v value.Value) error {
	text := strings.ToLower(strings.TrimSpace(value.String(v)))
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	unit, base := text[len(digits):]+"b", 1024.0
	if strings.HasSuffix(unit, "bb") && !strings.Contains(unit, "i") {
		base = 1000
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	power := strings.IndexByte("bkmgtp", unit[0])
	if err != nil || power < 0 || !slices.Contains([]string{"", "b", "bb", "ibb"}, unit[1:]) {
		return fmt.Errorf("'%s' is not a size, such as 4096, 10M or 1GB", value.String(v))
	}
	*s = size(number * math.Pow(base, float64(power)))
	return nil
}

func (t *tidied) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	top, err := t.locate(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	if !top.IsDir() {
		return states.Plan{}, missing(states.KindPath, filepath.Clean(top.path), top.path+" does not exist or is not a directory.")
	}
	search := &tidying{tidied: t, machine: env.Host, today: dayOf(time.Now()), entered: map[[2]uint64]bool{}}
	if _, err := search.collect(top); err != nil || len(search.doomed) == 0 {
		return states.Plan{Comment: "Nothing to remove from directory " + top.path, Motive: states.Always}, err
	}
	return states.Plan{
		Preview: top.path + " is set for tidy", Motive: states.Always,
		Changes: value.DictOf(value.Pair("removed", value.Strs(search.doomed))),
		Do: func(_ context.Context, w *host.Writer) (states.Outcome, error) {
			done := states.Outcome{Changes: value.NewDict(1)}
			done.Comment = fmt.Sprintf("Removed %d files or directories from directory %s", len(search.doomed), top.path)
			return done, sweep{tops: search.doomed}.remove(w, done.Changes)
		},
	}, nil
}

// tidying is the search for what to delete.
type tidying struct {
	*tidied
	machine *host.Reader
	today   int64
	entered map[[2]uint64]bool
	doomed  []string
}

// collect judges what folder holds, deepest first. It reports whether any file there is not yet due.
func (t *tidying) collect(folder entry) (holdsUndue bool, err error) {
	identity := [2]uint64{folder.Device, folder.Inode}
	if t.entered[identity] {
		return false, nil
	}
	t.entered[identity] = true
	files, folders, err := children(t.machine, folder.path)
	spared := map[string]bool{}
	for i, found := range folders {
		if err == nil && (t.Followlinks || found.own.IsDir()) {
			spared[found.path], err = t.collect(found)
			// As in Salt, a folder is judged by its times after it was read.
			folders[i], _ = look(t.machine, found.path)
		}
	}
	for _, found := range slices.Concat(files, folders) {
		if due := t.due(found.own); !due || spared[found.path] && found.own.IsDir() {
			holdsUndue = holdsUndue || !found.own.IsDir() || spared[found.path]
		} else if err == nil {
			err = t.consider(&found)
		}
	}
	return holdsUndue, err
}

func (t *tidying) consider(found *entry) error {
	if found.own.IsDir() && !t.Rmdirs || found.own.IsLink() && !t.Rmlinks {
		return nil
	}
	name := found.path
	if !t.FullPathMatch {
		name = filepath.Base(name)
	}
	matched, matchErr := startsWithAny(name, t.Matches)
	excluded, excludeErr := startsWithAny(name, t.Exclude)
	if (matched || t.Matches == nil) && !excluded {
		t.doomed = append(t.doomed, found.path)
	}
	return errors.Join(matchErr, excludeErr)
}

// due weighs only the limits that are set. In Salt an unset one passes every file.
func (t *tidying) due(info host.Info) bool {
	stamp := info.Accessed
	switch strings.ToLower(t.TimeComparison) {
	case "mtime":
		stamp = info.Modified
	case "ctime":
		stamp = info.Changed
	}
	old := t.Age <= 0 || float64(t.today-dayOf(stamp)) >= t.Age
	large := t.Size <= 0 || info.IsRegular() && info.Size >= int64(t.Size)
	switch {
	case strings.EqualFold(t.Only, "age"):
		return old
	case strings.EqualFold(t.Only, "size"):
		return large
	case strings.EqualFold(t.Operator, "and") || t.Age <= 0 || t.Size <= 0:
		return old && large
	}
	return old || large
}

// dayOf numbers the local calendar's days.
func dayOf(t time.Time) int64 {
	_, offset := t.Zone()
	return (t.Unix() + int64(offset)) / int64(24*time.Hour/time.Second)
}

func startsWithAny(name string, expressions []string) (bool, error) {
	for _, expression := range expressions {
		pattern, err := regex.Compile(expression, 0)
		if err != nil {
			return false, err
		}
		if match, err := pattern.Match(name); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

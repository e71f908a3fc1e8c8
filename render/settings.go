package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/target"
	"github.com/brine/brine/render/value"
)

const settingsFile = ".brine.yaml"

// Settings is a repository's .brine.yaml.
type Settings struct {
	// States and Pillar list the roots. States is nil for the usual layout.
	States   []string `arg:"states"`
	Pillar   []string `arg:"pillar"`
	Rollout  []Wave   `arg:"rollout"`
	Rollback bool     `arg:"rollback"`
	// Operators are the public keys that can read every secret.
	Operators []string `arg:"operators"`
}

// Wave is one step of a staged rollout: the nodes that match Target, or else a
// stable Percent of all nodes, wait Delay before they apply a new commit.
type Wave struct {
	Target  string
	Percent float64
	Delay   time.Duration
}

// DecodeArg reads one entry of rollout.
func (w *Wave) DecodeArg(v value.Value) error {
	keys, ok := v.(*value.Dict)
	if !ok {
		return fmt.Errorf("a wave is a dictionary of target or percent, and delay, not %s", value.Repr(v))
	}
	var given struct {
		Target  string  `arg:"target"`
		Percent float64 `arg:"percent"`
		Delay   string  `arg:"delay"`
	}
	if err := args.Bind(&given, value.Args{Keywords: keys}); err != nil {
		return err
	}
	delay, err := time.ParseDuration(cmp.Or(given.Delay, "0"))
	switch {
	case err != nil || delay < 0:
		return fmt.Errorf("the delay '%s' is not a duration such as 90s, 30m or 2h", given.Delay)
	case keys.Has("percent") == (given.Target != ""):
		return errors.New("a wave needs either a target or a percent")
	case keys.Has("percent") && !(given.Percent > 0 && given.Percent <= 100):
		return fmt.Errorf("percent must be above 0 and at most 100, not %v", given.Percent)
	}
	*w = Wave{Target: given.Target, Percent: given.Percent, Delay: delay}
	return nil
}

// repositorySettings are the keys of .brine.yaml.
type repositorySettings struct {
	Settings
	rendering
}

// readSettings reads the branch's .brine.yaml, if it has one, and reports each bad key at its line.
func (t *Tree) readSettings(branch Branch) error {
	t.settings, t.rendering = Settings{Pillar: []string{"pillar"}}, defaultRendering()
	top := newRoots("", []*root{{fsys: branch.FS, folder: ".", commit: branch.Commit}})
	source, err := top.find(settingsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	doc, err := newDocument(source)
	if err == nil {
		err = doc.loadYAML()
	}
	if err != nil {
		return err
	}
	keys, err := doc.mapping()
	if err != nil {
		return err
	}
	all := repositorySettings{t.settings, t.rendering}
	var faults []error
	for i, entry := range keys.Entries() {
		if err := all.set(entry, branch.FS); err != nil {
			faults = append(faults, doc.position(keys, i).wrap(err))
		}
	}
	for _, wave := range all.Rollout {
		if _, err := target.Compile(cmp.Or(wave.Target, "*"), "", target.Groups(all.Nodegroups)); err != nil {
			faults = append(faults, doc.positionOf(keys, "rollout").wrap(err))
		}
	}
	t.settings, t.rendering = all.Settings, all.rendering
	t.options = keys.Copy()
	for _, own := range args.Describe(&Settings{}) {
		t.options.Delete(own.Name) // config.get must not find these in place of pillar's keys
	}
	return errors.Join(faults...)
}

func (s *repositorySettings) set(entry value.Entry, fsys fs.FS) error {
	key := value.String(entry.Key)
	unknown, err := args.Decode(s, value.Args{Keywords: value.DictOf(entry)})
	switch {
	case err != nil:
		return err
	case len(unknown) > 0:
		return unknownSetting(key)
	case key == "rollback" && entry.Value.Type() != "bool":
		return fmt.Errorf("rollback is true or false, not %s", value.Repr(entry.Value))
	case key == "states":
		return cleanRoots(s.States, fsys)
	case key == "pillar" && !value.IsNone(entry.Value):
		return cleanRoots(s.Pillar, fsys)
	}
	return nil
}

func unknownSetting(key string) error {
	if slices.Contains(paramNames(&folderOptions{}), key) {
		return fmt.Errorf("'%s' applies only to plain folders; in a repository the node's environment picks one top file", key)
	}
	known := paramNames(&repositorySettings{})
	return fmt.Errorf("unknown key '%s'%s", key, cmp.Or(didYouMean(key, known), "; the keys are "+strings.Join(known, ", ")))
}

func paramNames(of any) []string {
	var names []string
	for _, param := range args.Describe(of) {
		names = append(names, param.Name)
	}
	return names
}

func cleanRoots(folders []string, fsys fs.FS) error {
	for i, folder := range folders {
		folders[i] = path.Clean(folder)
		if !fs.ValidPath(folders[i]) || !isFolder(fsys, folders[i]) {
			return fmt.Errorf("'%s' is not a folder of the repository; roots are paths from its top", folder)
		}
	}
	return nil
}

// Package archive unpacks tar and zip archives.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// Module returns the archive states.
func Module() states.Module {
	return states.Module{States: []states.Definition{{
		Name: "archive.extracted", Doc: "Unpacks a tar (plain, gzip, bzip2, xz or zstd) or zip archive when any of its paths is missing.",
		New: func() states.State {
			return &extracted{Spec: source.Spec{CheckTracked: true}, EnforceToplevel: true, ExtractPerms: true, Trim: value.Bool(false)}
		},
		Unsupported: []string{"password", "signature", "source_hash_sig", "signed_by_any", "signed_by_all"},
		Ignored:     []string{"keep_source", "keep", "list_options", "use_cmd_unzip", "keyring", "gnupghome"},
		Edits:       true,
	}}}
}

type extracted struct {
	Name string `arg:"name,required" doc:"The folder to unpack into."`
	source.Spec
	Format          string      `arg:"archive_format" doc:"tar or zip. It defaults to what the source's name says."`
	Options         options     `arg:"options" doc:"tar's --strip-components, --exclude, --no-same-owner, --numeric-owner, --no-same-permissions (with a umask of 022), --touch, --skip-old-files and --no-overwrite-dir, or unzip's -j. After an option, the members to unpack."`
	IfMissing       string      `arg:"if_missing" doc:"Do nothing if this path exists."`
	Overwrite       bool        `arg:"overwrite" doc:"Unpack on every run."`
	HashUpdate      bool        `arg:"source_hash_update" doc:"Unpack again when source_hash changes."`
	TrustHash       bool        `arg:"skip_files_list_verify" doc:"Do not look for missing paths once this archive has been unpacked."`
	Clean           bool        `arg:"clean" doc:"Delete the archive's top-level paths before unpacking."`
	CleanParent     bool        `arg:"clean_parent" doc:"Delete the whole folder before unpacking."`
	Force           bool        `arg:"force" doc:"Delete what is of the wrong kind, such as a file where a folder belongs."`
	User            string      `arg:"user" doc:"The owner of the unpacked paths."`
	Group           string      `arg:"group" doc:"Their group."`
	OwnershipOn     string      `arg:"enforce_ownership_on" doc:"The only path to keep that owner and group on."`
	EnforceToplevel bool        `arg:"enforce_toplevel" doc:"Refuse an archive that has no single top-level folder."`
	ExtractPerms    bool        `arg:"extract_perms" doc:"Apply the modes that a zip archive records."`
	Trim            value.Value `arg:"trim_output" doc:"How many names to report; True is 100."`
}

func (s *extracted) Validate() error {
	switch {
	case !path.IsAbs(s.Name):
		return fmt.Errorf("%s is not an absolute path", s.Name)
	case !s.Source.Given():
		return errors.New("Missing parameter source for state archive.extracted\n")
	case s.IfMissing != "" && !path.IsAbs(s.IfMissing):
		return errors.New("Value for 'if_missing' is not an absolute path")
	case s.OwnershipOn != "" && !kit.Within(path.Clean(s.OwnershipOn), path.Clean(s.Name)):
		return fmt.Errorf("Value for 'enforce_ownership_on' must be within %s", s.Name)
	case s.Clean && s.CleanParent:
		return errors.New("Only one of 'clean' and 'clean_parent' can be set to True")
	case s.TrustHash && s.SkipVerify:
		return errors.New(`skip_files_list_verify goes by the hash, so it cannot go with skip_verify`)
	}
	s.Name, s.Format = path.Clean(s.Name), strings.ToLower(s.Format)
	if s.Format != "" && s.Format != "tar" && s.Format != "zip" {
		return fmt.Errorf("Invalid archive_format '%s'. brine unpacks tar and zip", s.Format)
	}
	return nil
}

func (s *extracted) Manages() []states.Resource { return kit.Path(s.Name) }

// shown is the folder as Salt prints it.
func (s *extracted) shown() string { return strings.TrimSuffix(s.Name, "/") + "/" }

func (s *extracted) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	if info, _ := env.Host.Stat(s.Name); info.Exists() && !info.IsDir() {
		return states.Plan{}, fmt.Errorf("%s exists and is not a directory", s.Name)
	}
	if s.IfMissing != "" && env.Host.Exists(s.IfMissing) {
		return kit.Settled("Path %s exists", s.IfMissing), nil
	}
	owner, err := s.owner(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	file, err := s.Resolve(ctx, env, "")
	if err != nil {
		return states.Plan{}, err
	}
	plan, err := s.compare(ctx, env.Host, file, owner)
	if plan.Do == nil {
		file.Close()
	}
	return plan, err
}

func (s *extracted) compare(ctx context.Context, machine *host.Reader, file *source.File, owner host.Attrs) (states.Plan, error) {
	if s.Format = cmp.Or(s.Format, guessFormat(file.URL)); s.Format == "" {
		return states.Plan{}, errors.New("the name of the source does not tell its format: set archive_format to tar or zip")
	}
	listed, err := s.list(ctx, machine, file)
	if err != nil {
		return states.Plan{}, err
	}
	if s.TrustHash && listed.Done {
		return states.Plan{Comment: "Archive " + file.URL + " was already extracted", Content: listed.ID}, nil
	}
	found, err := s.survey(machine, listed.Members)
	if err = cmp.Or(err, s.refusal(found, file)); err != nil {
		return states.Plan{}, err
	}
	reason := ""
	if found.missing {
		reason = ", due to absence of one or more files/dirs"
	} else if s.HashUpdate && file.Sum != nil && listed.Unpacked != listed.ID {
		reason = ", due to source_hash update"
	}
	if reason == "" && !s.Overwrite && len(found.mistyped) == 0 {
		plan, err := s.planOwnership(machine, found, owner)
		plan.Content = listed.ID
		return plan, err
	}
	plan := states.Plan{Preview: "Archive " + file.URL + " would be extracted to " + s.shown(), Content: listed.ID}
	if s.Clean {
		plan.Preview += ", after cleaning destination path(s)"
	} else if len(found.mistyped) > 0 && !s.CleanParent {
		plan.Changes = kit.Change("removed", value.Strs(s.below(found.mistyped)))
	}
	plan.Preview += reason
	if s.Overwrite && reason == "" {
		plan.Motive = states.Always
	}
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		defer file.Close()
		changes, err := s.unpack(ctx, w, file, found, owner)
		if err == nil {
			listed.Unpacked, listed.Done = listed.ID, true
			host.Remember(w.Reader, s.listingKey(), listed)
		}
		_, trim := s.trimmed(nil)
		comment := fmt.Sprintf("%s extracted to %s%s. Output was trimmed to %s number of lines", file.URL, s.shown(), reason, trim)
		return states.Outcome{Comment: comment, Changes: changes}, err
	}
	return plan, nil
}

func (s *extracted) refusal(found survey, file *source.File) error {
	switch {
	case len(found.tops) == 0:
		return fmt.Errorf("No files were extracted from %s", file.URL)
	case s.EnforceToplevel && found.scattered:
		return errors.New("Archive does not have a single top-level directory. Set 'enforce_toplevel' to False to unpack it all the same.")
	case len(found.mistyped) > 0 && !s.Force && !s.Clean && !s.CleanParent:
		return fmt.Errorf("These paths in %s are of another kind than the archive's. Set 'force' to True to replace them.\n\n- %s",
			s.shown(), strings.Join(found.mistyped, "\n- "))
	}
	return nil
}

func (s *extracted) owner(machine *host.Reader) (host.Attrs, error) {
	owner, err := kit.OwnedBy(machine, s.User)
	if err != nil || s.Group == "" {
		return owner, err
	}
	group, err := machine.Group(s.Group)
	if group == nil {
		return owner, cmp.Or(err, kit.Missing(states.KindGroup, s.Group, "Group %s does not exist", s.Group))
	}
	owner.GID = &group.GID
	return owner, nil
}

func (s *extracted) below(places []string) []string {
	paths := make([]string, len(places))
	for i, place := range places {
		paths[i] = s.shown() + place
	}
	return paths
}

func (s *extracted) planOwnership(machine *host.Reader, found survey, owner host.Attrs) (states.Plan, error) {
	const present = "All files in archive are already present"
	roots := s.below(found.tops)
	if s.OwnershipOn != "" {
		roots = []string{s.OwnershipOn}
	}
	wrong, err := misowned(machine, owner, roots)
	if len(wrong) == 0 {
		return kit.Settled(present), err
	}
	return kit.Foretell(present+". Ownership would be updated on one or more files/directories.", present,
		kit.Change("updated ownership", value.Bool(true)), func(_ context.Context, w *host.Writer) error {
			for _, name := range wrong {
				if err := w.SetAttrs(name, owner); err != nil {
					return err
				}
			}
			return nil
		}), nil
}

func (s *extracted) unpack(ctx context.Context, w *host.Writer, file *source.File, found survey, owner host.Attrs) (*value.Dict, error) {
	content, err := file.Section(ctx, w.Reader) // first, so that a failed download deletes nothing
	if err != nil {
		return nil, err
	}
	changes := value.NewDict(3)
	if err := s.clear(w, found, changes); err != nil {
		return changes, err
	}
	if !w.Exists(s.Name) {
		if err := w.MkdirAll(s.Name, host.Attrs{UID: owner.UID}); err != nil {
			return changes, err
		}
		changes.Set("directories_created", value.Strs([]string{s.shown()}))
	}
	u := &unpacker{extracted: s, w: w, checked: map[string]string{}}
	if s.OwnershipOn == "" {
		u.owner = owner
	}
	if u.root, err = w.Resolve(s.Name); err != nil {
		return changes, err
	}
	if err := cmp.Or(walk(s.Format, content, u.write), u.finish()); err != nil {
		return changes, err
	}
	names, _ := s.trimmed(found.names)
	changes.Set("extracted_files", value.Strs(names))
	rest, err := s.planOwnership(w.Reader, found, owner)
	if u.reowned || rest.Do != nil {
		changes.Set("updated ownership", value.Bool(true))
	}
	if rest.Do != nil {
		_, err = rest.Do(ctx, w)
	}
	return changes, err
}

// clear deletes what clean, clean_parent and force ask for.
func (s *extracted) clear(w *host.Writer, found survey, changes *value.Dict) error {
	doomed := s.below(found.mistyped)
	if s.Clean {
		doomed = s.below(found.tops)
	} else if s.CleanParent {
		doomed = []string{s.shown()}
	}
	removed := value.NewList()
	for _, name := range doomed {
		if info, _ := w.Lstat(path.Clean(name)); !info.Exists() {
			continue
		}
		if parent, err := w.Resolve(path.Dir(path.Clean(name))); err != nil || !s.CleanParent && !s.holds(w, parent) {
			return cmp.Or(err, fmt.Errorf("%s is outside the target folder, through a symlink", name))
		}
		if err := w.RemoveAll(name); err != nil {
			return err
		}
		removed.Items = append(removed.Items, value.Str(name))
		changes.Set("removed", removed)
	}
	if s.CleanParent && len(removed.Items) > 0 {
		changes.Set("removed", value.Str("Directory "+s.shown()+" was removed prior to the extraction"))
	}
	return nil
}

func (s *extracted) holds(w *host.Writer, resolved string) bool {
	root, err := w.Resolve(s.Name)
	return err == nil && kit.Within(resolved, root)
}

// trimmed returns the names to report, and the limit as Salt prints it.
func (s *extracted) trimmed(names []string) ([]string, string) {
	limit, isNumber := s.Trim.(value.Int)
	if !s.Trim.Truth() {
		return names, value.String(s.Trim)
	} else if !isNumber || limit < 0 {
		limit = 100
	}
	kept := names[:min(len(names), int(limit))]
	if s.Format == "zip" && len(kept) < len(names) {
		kept = append(slices.Clip(kept), fmt.Sprintf("List trimmed after %d files.", limit))
	}
	return kept, value.String(limit)
}

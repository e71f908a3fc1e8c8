package file

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// privateMode is the mode with which Salt's new files start.
const privateMode host.Mode = 0o600

// placement is the arguments that say how a whole file is put in place.
type placement struct {
	ownership
	parents
	Mode           fileMode   `arg:"mode" doc:"The permissions in octal, or keep for those of the source."`
	DirMode        *host.Mode `arg:"dir_mode" doc:"The permissions of folders that makedirs makes. By default they follow from mode."`
	Flags          *string    `arg:"attrs" doc:"The file's attributes, in chattr's letters."`
	Create         bool       `arg:"create" doc:"False does nothing if the file is absent."`
	FollowSymlinks bool       `arg:"follow_symlinks" doc:"Manage the file that a symlink at the path leads to. False replaces the link."`
	Backup         string     `arg:"backup" doc:"minion keeps a dated copy of the old content in the cache folder, under file_backup."`
	ShowChanges    bool       `arg:"show_changes" doc:"False keeps the diff out of the result."`
	CheckCmd       commands   `arg:"check_cmd" doc:"A command that must accept the new content first. It gets the path of a temporary copy as its last argument."`
	TmpDir         string     `arg:"tmp_dir" doc:"The folder for check_cmd's copy."`
	TmpExt         string     `arg:"tmp_ext" doc:"The end of the name of check_cmd's copy."`
}

// commands is a shell command or a list of them. False stands for none.
type commands []string

func (c *commands) DecodeArg(v value.Value) error {
	if v.Truth() {
		*c = texts(v)
	}
	return nil
}

func defaultPlacement() placement {
	return placement{Create: true, FollowSymlinks: true, ShowChanges: true}
}

func notCreated(found *entry) states.Plan {
	return states.Plan{Comment: "File " + found.path + " is not present and is not set for creation"}
}

// installation is what is wrong with one file, and how to put it right.
type installation struct {
	*placement
	found entry
	// content is nil if any will do.
	content *source.File
	want    metadata
	// stale says that the content must be written.
	stale   bool
	changes *value.Dict
	backups string
}

// place plans for found to hold content.
func (p *placement) place(ctx context.Context, env *states.Env, found *entry, content *source.File) (states.Plan, error) {
	i := installation{placement: p, found: *found, content: content}
	if err := i.compare(ctx, env.Host); err != nil {
		return states.Plan{}, err
	}
	var plan states.Plan
	switch {
	case i.changes != nil:
		i.backups = p.backupFolder(env)
		plan = i.pending()
	case i.onlyMetadata():
		plan.Comment = "File " + found.path + " exists with proper permissions. No changes made."
		plan.Preview = "File " + found.path + " not updated"
	default:
		plan.Comment = "File " + found.path + " is in the correct state"
		plan.Preview = "The file " + found.path + " is in the correct state"
	}
	if content == nil {
		return plan, nil
	}
	id, err := content.ID(ctx)
	if err != nil {
		return states.Plan{}, err
	}
	if plan.Content = id; p.Mode.keep && content.Mode != nil {
		plan.Content += content.Mode.String()
	}
	if !i.stale {
		content.Close()
	}
	return plan, nil
}

// onlyMetadata reports whether Salt words the result as that of a state which looks at no content.
func (i *installation) onlyMetadata() bool {
	return !i.stale && (i.content == nil || i.content.Sum != nil && source.IsRemote(i.content.URL))
}

func (i *installation) replacesLink() bool {
	return i.found.own.IsLink() && !i.FollowSymlinks && (i.content != nil || !i.found.Exists())
}

// compare sets changes, unless all is well.
func (i *installation) compare(ctx context.Context, machine *host.Reader) (err error) {
	mode := i.Mode.bits
	if i.Mode.keep && i.content != nil {
		mode = i.content.Mode
	}
	if i.want, err = i.ownership.want(machine, mode); err != nil {
		return err
	}
	switch {
	case i.found.IsDir():
		return fmt.Errorf("Specified target %s is a directory", i.found.path)
	case !i.found.Exists():
		i.stale, i.changes = true, kit.Texts("newfile", i.found.path)
		return nil
	}
	diff, err := i.compareContent(ctx, machine)
	if err != nil {
		return err
	}
	if i.stale {
		i.changes = kit.Texts("diff", diff)
	}
	i.note(i.want.differences(i.found.info(i.FollowSymlinks || i.stale)))
	if i.Flags != nil {
		var flags flagChange
		flags, err = compareFlags(ctx, machine, i.found.path, *i.Flags)
		i.note(flags.changes())
	}
	return err
}

func (i *installation) note(changes *value.Dict) {
	if i.changes == nil {
		i.changes = changes
	} else {
		i.changes.Update(changes)
	}
}

// compareContent sets stale, and describes the difference.
func (i *installation) compareContent(ctx context.Context, machine *host.Reader) (string, error) {
	const linkDiff = "Replace symbolic link with regular file"
	if i.content == nil {
		return "", nil
	}
	if i.stale = i.replacesLink(); i.stale && !i.found.IsRegular() {
		return linkDiff, nil
	}
	if !i.found.IsRegular() {
		return "", fmt.Errorf("Specified target %s is a %s special file, so it was left alone", i.found.path, i.found.Kind())
	}
	same, err := i.content.IsAt(ctx, machine, i.found.path)
	if i.stale && (same || err != nil) {
		return linkDiff, nil //nolint:nilerr // what a link leads to need not be readable for the link to be replaced
	}
	if same || err != nil {
		return "", err
	}
	if i.stale = true; !i.ShowChanges {
		return hiddenDiff, nil
	}
	return diffContent(ctx, machine, &i.found, i.content)
}

// pending takes a copy, so that only a state with work to do allocates one.
func (i installation) pending() states.Plan {
	plan := states.Plan{
		Do: i.do, Changes: i.changes, Private: isPrivate(i.found.Info, i.want.Mode),
		Preview: "The file " + i.found.path + " is set to be changed\nNote: No changes made, actual changes may\nbe different due to other states.",
	}
	switch {
	case i.onlyMetadata() && i.changes.Has("mode"):
		plan.Preview = fmt.Sprintf("File %s will be updated with permissions %s from its current state of %s", i.found.path, i.want.Mode, i.found.Mode)
	case i.onlyMetadata():
		plan.Preview = "File " + i.found.path + " not updated"
	case i.stale && i.found.Exists() && i.content.Moves():
		plan.Motive = states.Upstream
	}
	return plan
}

func (i *installation) do(ctx context.Context, w *host.Writer) (states.Outcome, error) {
	if err := i.want.unknown(); err != nil {
		return states.Outcome{}, err
	}
	var err error
	if i.stale {
		err = i.write(ctx, w)
	} else if i.want.differences(i.found.info(i.FollowSymlinks)) != nil {
		err = i.found.setAttrs(w, i.want.Over(i.found.info(i.FollowSymlinks)), i.FollowSymlinks)
	}
	if err != nil {
		return states.Outcome{}, err
	}
	outcome := states.Outcome{Comment: "File " + i.found.path + " updated", Changes: i.changes}
	if !i.found.Exists() {
		outcome = i.created(w.Reader, outcome.Comment)
	} else if i.onlyMetadata() {
		outcome.Comment = ""
	}
	if i.Flags != nil {
		err = setFlags(ctx, w, i.found.path, *i.Flags, outcome.Changes)
	}
	return outcome, err
}

// created reports a new file as Salt does: as changed from a private file of its own.
func (i *installation) created(machine *host.Reader, comment string) states.Outcome {
	outcome := states.Outcome{Comment: comment, Changes: kit.Texts("diff", "New file")}
	if i.content == nil {
		outcome = states.Outcome{Comment: "Empty file", Changes: kit.Texts("new", "file "+i.found.path+" created")}
	} else if i.content.URL != "" && i.want.Mode == nil {
		if info, err := machine.Stat(i.found.path); err == nil {
			i.want.Mode = &info.Mode
		}
	}
	outcome.Changes.Update(i.want.differences(fresh(machine, privateMode)))
	return outcome
}

func (i *installation) write(ctx context.Context, w *host.Writer) error {
	content := cmp.Or(i.content, source.Literal(""))
	defer content.Close()
	// The hash and check_cmd come first, so that a refusal leaves not even a folder.
	if _, err := content.Size(ctx); err != nil {
		return i.explain(err)
	}
	if err := i.check(ctx, w, content); err != nil {
		return err
	}
	if err := i.ensureParent(w, i.found.path, i.want.forParents(i.DirMode), "Parent directory not present"); err != nil {
		return err
	}
	if err := i.backUp(w); err != nil {
		return err
	}
	if !i.replacesLink() {
		return save(ctx, w, &i.found, content, i.want.Attrs)
	}
	reader, err := content.Open(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	attrs := i.want.Attrs
	// Another user's link must not choose the owner and mode of the new file.
	if i.found.IsRegular() && i.found.own.UID == w.UID() {
		attrs = i.want.Over(i.found.Info)
	}
	return w.ReplaceFile(i.found.path, reader, attrs)
}

// explain words a wrong hash as Salt does.
func (i *installation) explain(err error) error {
	wrong, ok := errors.AsType[*source.Mismatch](err)
	if ok && i.found.Exists() {
		return fmt.Errorf("%w. If source_hash is a file of several hashes, set source_hash_name.", err)
	}
	if ok {
		wrong.URL = i.found.path
	}
	return err
}

// save replaces a file atomically, unless it is a mount point, which can only be written in place.
func save(ctx context.Context, w *host.Writer, found *entry, content *source.File, attrs host.Attrs) error {
	if err := content.WriteTo(ctx, w, found.path, attrs); !errors.Is(err, syscall.EBUSY) {
		return err
	}
	text, err := content.Text(ctx)
	if err != nil {
		return err
	}
	return inOrder(func() error { return found.setAttrs(w, attrs, true) }, func() error { return w.Overwrite(found.path, text) })
}

// check runs check_cmd on a copy of content.
func (i *installation) check(ctx context.Context, w *host.Writer, content *source.File) (err error) {
	if len(i.CheckCmd) == 0 {
		return nil
	}
	folder := i.TmpDir
	if folder == "" {
		if folder, err = w.TempDir(); err != nil {
			return err
		}
	}
	sample := filepath.Join(folder, host.TempPrefix+rand.Text()+i.TmpExt)
	if err := content.WriteTo(ctx, w, sample, i.want.withMode(cmp.Or(i.want.Mode, new(privateMode))).Attrs); err != nil {
		return fmt.Errorf("Unable to check_cmd file: %w", err)
	}
	defer func() { err = errors.Join(err, w.RemoveAll(sample)) }()
	for _, command := range i.CheckCmd {
		out, err := w.Run(ctx, host.Argv("/bin/sh", "-c", strings.TrimSpace(command)+` "$1"`, "check_cmd", sample))
		if err != nil {
			return fmt.Errorf("Unable to check_cmd file: %w", err)
		}
		if out.Code != 0 {
			said := strings.TrimSpace(strings.TrimSpace(out.Stdout) + "\n" + out.Stderr)
			return errors.New(strings.TrimSpace("check_cmd execution failed\n" + said))
		}
	}
	return nil
}

// backupFolder returns where old content goes, or "" if it is not kept.
func (p *placement) backupFolder(env *states.Env) string {
	option := func(name string) string {
		text, _ := value.AsString(env.Render.Options().Get(name))
		return text
	}
	if mode := cmp.Or(p.Backup, option("backup_mode")); mode != "minion" && mode != "both" {
		return ""
	}
	return filepath.Join(cmp.Or(option("cachedir"), "/var/cache/brine"), "file_backup")
}

func (i *installation) backUp(w *host.Writer) error {
	if i.backups == "" || !i.found.IsRegular() {
		return nil
	}
	stamp := strings.Replace(time.Now().Format("Mon_Jan_02_15:04:05.000000_2006"), ".", "_", 1)
	backup := filepath.Join(i.backups, i.found.path) + "_" + stamp
	// The file may owe its privacy to the folder that it is in.
	if err := w.MkdirAll(filepath.Dir(i.backups), host.Attrs{}); err != nil {
		return err
	}
	if err := w.MkdirAll(filepath.Dir(backup), host.Attrs{Mode: new(host.Mode(0o700))}); err != nil {
		return err
	}
	return copyFile(w, i.found.path, backup, i.found.Attrs())
}

package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

const noChanges = "No changes needed to be made"

// document is a text file to edit. An absent one has no text.
type document struct {
	entry
	// mark is a byte order mark, which text leaves out and which stays first.
	mark, text string
	// backupKeepsOwner is true for the states whose backups do in Salt.
	backupKeepsOwner bool
	// backupIsLinked is true for those that, in Salt, give a symlink a twin that leads to the backup.
	backupIsLinked bool
}

// read returns the file, which may be absent.
func (t *target) read(machine *host.Reader) (*document, error) {
	found, err := t.locate(machine)
	if err != nil || !found.Exists() {
		return &document{entry: found}, err
	}
	doc := &document{entry: found}
	doc.mark, doc.text, err = kit.ReadText(machine, found.path, found.Info)
	if err == nil && !isText(doc.text) {
		err = fmt.Errorf("Cannot perform string replacements on a binary file: %s", found.path)
	}
	return doc, err
}

// readExisting is read for a state that makes no file.
func (t *target) readExisting(machine *host.Reader) (*document, error) {
	doc, err := t.read(machine)
	if err == nil && !doc.Exists() {
		err = doc.notFound()
	}
	return doc, err
}

func (d *document) notFound() error {
	return missing(states.KindPath, filepath.Clean(d.path), d.path+": file not found")
}

// suffix is what the name of a backup adds to its file's. It is empty for no backup.
type suffix string

func (s *suffix) DecodeArg(v value.Value) error {
	if *s = ""; v.Truth() {
		*s = suffix(value.String(v))
	}
	if strings.Contains(string(*s), "/") {
		return fmt.Errorf("'%s' is added to the file's name, so it cannot hold a slash", *s)
	}
	return nil
}

// backup is the argument that keeps a file as it was before an edit.
type backup struct {
	Backup suffix `arg:"backup" doc:"Keep the old file under its name with this added. False keeps none."`
}

func defaultBackup() backup { return backup{".bak"} }

// rewrite is the Action of giving the file new text.
func (d *document) rewrite(text string, backup suffix) kit.Action {
	return func(ctx context.Context, w *host.Writer) error {
		if backup != "" && d.Exists() {
			if err := d.backUp(w, backup); err != nil {
				return err
			}
		}
		return save(ctx, w, &d.entry, source.Literal(d.mark+text), host.Attrs{})
	}
}

func (d *document) backUp(w *host.Writer, backup suffix) error {
	path, err := w.Resolve(d.path)
	if err != nil {
		return err
	}
	attrs := d.Attrs()
	if !d.backupKeepsOwner {
		attrs = self(w.Reader).withMode(new(d.Mode & 0o777)).Attrs // setuid would now mean brine's user
	}
	if err := w.ReplaceFile(path+string(backup), strings.NewReader(d.mark+d.text), attrs); err != nil || !d.backupIsLinked || !d.own.IsLink() {
		return err
	}
	// brine follows its own links anywhere, so the twin keeps the link's owner and leads only to the file that was checked.
	target, err := w.Readlink(d.path)
	if err != nil || target != path && filepath.Join(filepath.Dir(d.path), target) != path {
		return err
	}
	return w.Symlink(target+string(backup), d.path+string(backup), d.own.Attrs())
}

// edit is the plan of a change to the file, which both the preview and the action report.
func (d *document) edit(preview, done string, changes *value.Dict, action kit.Action) states.Plan {
	plan := kit.Foretell(preview, done, changes, action)
	plan.Private = isPrivate(d.Info, nil)
	return plan
}

// diffShown is the argument that hides an edit's diff.
type diffShown struct {
	ShowChanges bool `arg:"show_changes" doc:"False keeps the diff out of the result."`
}

// planText plans for doc to hold text, in the words that replace, line and blockreplace share.
func (s diffShown) planText(doc *document, text, preview string, backup suffix) states.Plan {
	if text == doc.text {
		return states.Plan{Comment: noChanges}
	}
	var diff value.Value = value.Bool(true)
	if s.ShowChanges {
		diff = value.Str(diffText(doc.text, text))
	}
	return doc.edit(preview, "Changes were made", kit.Change("diff", diff), doc.rewrite(text, backup))
}

// compileBytes compiles an expression that, as in Salt, sees a file as bytes. Give it widened text.
func compileBytes(expression string, flags regex.Flags) (*regex.Pattern, error) {
	return regex.Compile(widen(expression), flags&^(regex.Unicode|regex.Locale)|regex.ASCII)
}

// search reports whether expression matches anywhere in a file's text.
func search(text, expression string, flags regex.Flags) (bool, error) {
	pattern, err := compileBytes(expression, flags)
	if err != nil {
		return false, err
	}
	match, err := pattern.Search(widen(text))
	return match != nil, err
}

// fragments is the arguments that give an edit its text from files.
type fragments struct {
	Source       source.Locations `arg:"source" doc:"A file that holds the text, as a URL or a path."`
	SourceHash   string           `arg:"source_hash" doc:"The hash that a source outside the repository must have."`
	Sources      []string         `arg:"sources" doc:"Several such files."`
	SourceHashes []string         `arg:"source_hashes" doc:"Their hashes, in the same order."`
	source.Templating
}

func defaultFragments() fragments {
	return fragments{Templating: source.Templating{Template: source.Jinja}}
}

func (f *fragments) validate() error {
	switch {
	case f.Source.Given() && len(f.Sources) > 0:
		return errors.New("source and sources are mutually exclusive")
	case f.SourceHash != "" && len(f.SourceHashes) > 0:
		return errors.New("source_hash and source_hashes are mutually exclusive")
	}
	return nil
}

// Produce gives the text of the files, which is a part of what the path will hold.
func (f *fragments) Produce(ctx context.Context, env *states.Env) ([]states.Product, error) {
	loaded, err := f.load(ctx, env, env.Chunk.Name)
	if errors.Is(err, source.ErrNeedsMachine) || err == nil && loaded == nil {
		return nil, nil
	}
	text := source.Literal(strings.Join(loaded, ""))
	return []states.Product{{Path: env.Chunk.Name, Open: func() (io.ReadCloser, error) { return text.Open(ctx) }}}, err
}

// load renders each file. It returns nil if none is named.
func (f *fragments) load(ctx context.Context, env *states.Env, destination string) ([]string, error) {
	var specs []source.Spec
	if f.Source.Given() {
		specs = append(specs, source.Spec{Source: f.Source, Hash: f.SourceHash})
	}
	hashes := slices.Concat(f.SourceHashes, make([]string, len(f.Sources)))
	for i, url := range f.Sources {
		specs = append(specs, source.Spec{Source: source.At(url), Hash: hashes[i]})
	}
	var loaded []string
	for _, spec := range specs {
		spec.SkipVerify = spec.Hash == "" // Salt asks for no hash here
		file, err := spec.Resolve(ctx, env, destination)
		if err == nil {
			file, err = f.Render(ctx, env, file, nil)
		}
		if err != nil {
			return nil, err
		}
		text, err := file.Text(ctx)
		if file.Close(); err != nil {
			return nil, err
		}
		loaded = append(loaded, text)
	}
	return loaded, nil
}

package journal

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

const (
	// The ledger is read by every run and grows with the states, so it is gob, not JSON.
	ledgerFile  = "ledger.gob"
	intentsFile = "intents.jsonl"
)

// Key identifies a state wherever it is declared. It is a digest, since a name can hold a secret.
type Key uint64

// KeyOf returns a state's key.
func KeyOf(chunk *render.Chunk) Key { return keyOf(chunk.Key()) }

// IDKeyOf returns a key that outlives a change of the state's name or function.
func IDKeyOf(chunk *render.Chunk) Key { return keyOf(chunk.Module + ":" + chunk.ID) }

func keyOf(text string) Key {
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(text))
	return Key(sum.Sum64())
}

// Declaration says where the repository declares a state. Its text is masked.
type Declaration struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Function string `json:"function"`
	SLS      string `json:"sls"`
	Env      string `json:"environment"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	// Target is the top file's expression that assigned the SLS.
	Target string `json:"target,omitempty"`
}

// Entry is what the node remembers of a state.
type Entry struct {
	Declaration
	Resources []states.Resource
	// Enforced says that it has run for real, so that its resources can become orphans.
	Enforced bool
	// Failing says that it failed, or a requisite did, the last time that it ran for real.
	Failing bool
	// Removes says that it wants its resources gone.
	Removes bool
	// Edits says that it owns only a part of them.
	Edits bool
	// Converged is what it wanted when the machine last matched it.
	Converged states.Fingerprint
	// Outstanding is the cause of a change that failed or was cut short.
	Outstanding report.Cause
	LastChange  *Change
}

// Change is a state's latest change.
type Change struct {
	Time   time.Time    `json:"time"`
	Run    int          `json:"run"`
	Commit string       `json:"commit"`
	Cause  report.Cause `json:"cause"`
}

// File is what the node remembers of a path.
type File struct {
	// Left is what brine last left there, or found correct.
	Left Signature
	// Wrote is the content that brine last put there, and Created says that nothing was there at first.
	Wrote   string
	Created bool
	// Mixed says that Wrote was an edit, which holds another writer's content too.
	Mixed bool
	// Under is the managed folder that it was written as a part of, if any.
	Under string
}

// Untouched reports whether now is just what brine wrote.
func (f File) Untouched(now Signature) bool {
	return now.Exists() && now == f.Left && now.Content == f.Wrote
}

// Orphan is a resource that the repository once managed and no longer names.
type Orphan struct {
	states.Resource
	// State is the last one that managed it.
	State Declaration `json:"state"`
	Since time.Time   `json:"since"`
}

// Ledger is the node's memory of its states and files, from which a change gets its cause.
type Ledger struct {
	States  map[Key]*Entry
	Files   map[string]File
	Orphans map[states.Resource]Orphan

	folder  Folder
	secrets *mask.Set
	dirty   bool
	// intents is open once this run has noted something. temporary holds the paths in it.
	intents   *os.File
	temporary []string
}

// intent is a line written ahead of the ledger, so that a run that dies is not forgotten.
type intent struct {
	Temporary string `json:"temporary,omitempty"`
	Key       Key    `json:"key,omitempty"`
	State     *Entry `json:"state,omitempty"`
	Path      string `json:"path,omitempty"`
	File      *File  `json:"file,omitempty"`
}

// EmptyLedger returns a ledger that replaces the stored one when it is saved.
func (f Folder) EmptyLedger() *Ledger {
	return &Ledger{folder: f, dirty: true, States: map[Key]*Entry{}, Files: map[string]File{}, Orphans: map[states.Resource]Orphan{}}
}

// Ledger reads the ledger, with whatever a run in progress or a dead one has noted.
func (f Folder) Ledger() (*Ledger, error) {
	l := f.EmptyLedger()
	content, err := f.read(ledgerFile)
	if err != nil {
		return nil, err
	}
	if content != nil {
		var format int
		decoder := gob.NewDecoder(bytes.NewReader(content))
		if err = decoder.Decode(&format); err == nil {
			err = decoder.Decode(l)
		}
		if err = checkFormat(f.path(ledgerFile), format, err); err != nil {
			return nil, err
		}
	}
	return l, l.replay()
}

func (l *Ledger) replay() error {
	content, err := l.folder.read(intentsFile)
	l.dirty = content != nil
	for line := range bytes.Lines(content) {
		noted, _ := decode[intent](intentsFile, line) // the last one may be cut short
		switch {
		case noted.Temporary != "":
			l.temporary = append(l.temporary, noted.Temporary)
		case noted.State != nil:
			l.States[noted.Key] = noted.State
		case noted.File != nil:
			l.Files[noted.Path] = *noted.File
		}
	}
	return err
}

func (l *Ledger) note(i intent) error {
	l.dirty = l.dirty || i.Temporary == ""
	line, err := encode(i)
	if err == nil && l.intents == nil {
		l.intents, err = openLines(l.folder.path(intentsFile))
	}
	if err == nil {
		_, err = l.intents.Write(line)
	}
	return err
}

// NoteTemporary records a file that Sweep must remove if this run dies.
func (l *Ledger) NoteTemporary(path string) error { return l.note(intent{Temporary: path}) }

// NoteState makes a change to an entry survive the death of this run, if the disk has room.
func (l *Ledger) NoteState(key Key) { _ = l.note(intent{Key: key, State: l.States[key]}) }

// NoteFile is NoteState for a file, and also stores it.
func (l *Ledger) NoteFile(path string, file File) {
	path = l.NameOf(path)
	l.Files[path] = file
	_ = l.note(intent{Path: path, File: &file})
}

// Changed tells Save that there is something to write.
func (l *Ledger) Changed() { l.dirty = true }

// Sweep removes the temporary files of a run that died.
func (l *Ledger) Sweep(machine *host.Writer) error {
	var errs []error
	for _, path := range l.temporary {
		if strings.HasPrefix(filepath.Base(path), host.TempPrefix) {
			errs = append(errs, machine.RemoveAll(path))
		}
	}
	l.temporary = nil
	return errors.Join(errs...)
}

// Named returns the resources of all the states.
func (l *Ledger) Named() map[states.Resource]bool {
	named := make(map[states.Resource]bool, len(l.States))
	for _, entry := range l.States {
		for _, resource := range entry.Resources {
			named[resource] = true
		}
	}
	return named
}

// Dirty reports whether Save will write.
func (l *Ledger) Dirty() bool { return l.dirty }

// Save writes the ledger durably if it changed, and drops the notes that it now includes.
func (l *Ledger) Save() error {
	if l.intents != nil {
		_ = l.intents.Close()
		l.intents = nil
	}
	if l.dirty {
		var content bytes.Buffer
		encoder := gob.NewEncoder(&content)
		if err := cmp.Or(encoder.Encode(Format), encoder.Encode(l)); err != nil {
			return err
		}
		if err := l.folder.replace(ledgerFile, content.Bytes(), durable); err != nil {
			return err
		}
		l.dirty = false
	}
	if err := os.Remove(l.folder.path(intentsFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

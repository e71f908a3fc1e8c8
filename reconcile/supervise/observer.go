package supervise

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/states/host"
)

// Temporary implements host.Observer.
func (s *Supervisor) Temporary(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.NoteTemporary(path)
}

// Losing implements host.Observer. It copies content that brine did not write.
func (s *Supervisor) Losing(path string, content *os.File) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	acting := s.pass.acting
	// A copy would defeat a state whose purpose is to free space.
	if acting != nil && acting.Chunk.FullFunction() == "file.tidied" {
		return nil
	}
	file := s.ledger.File(path)
	digest, err := journal.Digest(io.NewSectionReader(content, 0, math.MaxInt64))
	if err != nil || digest == file.Wrote {
		return err
	}
	// An edit carries the other writer's content over into the new file.
	if file.Created && (acting == nil || acting.Definition.Edits) {
		file.Created = false
		s.ledger.NoteFile(path, file)
	}
	err = s.keeper.Keep(path, content, digest)
	if errors.Is(err, journal.ErrTooLarge) {
		s.run.Log.Warn("no copy is kept of content that passes the bounds of the backups", "path", path)
	} else if err != nil {
		return fmt.Errorf("cannot keep a copy of what is there now: %w", err)
	}
	return nil
}

// Wrote implements host.Observer.
func (s *Supervisor) Wrote(path string, created bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.ledger.File(path)
	// A file that brine only puts back, after someone deleted it, is not its creation.
	file.Created = file.Created || created && !file.Left.Exists()
	file.Left = journal.Sign(s.Machine.Reader, path)
	file.Wrote = file.Left.Content
	if s.pass.acting != nil {
		for folder := range paths(s.pass.acting) {
			if strings.HasPrefix(path, folder+"/") {
				file.Under = s.ledger.NameOf(folder)
			}
		}
	}
	s.ledger.NoteFile(path, file)
}

// ForOperator returns a machine whose writes are as safe as a state's, but do not count as brine's own.
func (s *Supervisor) ForOperator() *host.Writer { return host.New(byHand{s}) }

type byHand struct{ *Supervisor }

func (byHand) Wrote(string, bool) {}

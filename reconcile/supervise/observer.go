package supervise

import (
	"fmt"
	"os"
	"strings"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Temporary implements host.Observer.
func (s *Supervisor) Temporary(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.NoteTemporary(path)
}

// maxUncopiedLogged bounds the log of a run that deletes a large tree.
const maxUncopiedLogged = 20

// Losing implements host.Observer. It copies content that brine did not write.
func (s *Supervisor) Losing(path string, content *os.File) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var by states.Definition
	if s.pass.acting != nil {
		by = *s.pass.acting.Definition
	}
	info, err := content.Stat()
	// A copy would defeat a state whose purpose is to free space.
	if err != nil || by.Name == "file.tidied" {
		return err
	}
	file, now := s.ledger.File(path), ""
	fits := s.keeper.Fits(info.Size(), by.Removes && !by.Edits)
	if fits || file.Wrote != "" {
		if now, err = journal.ContentOf(content, info.Size(), info.ModTime()); err != nil || now == file.Wrote && (by.Edits || !file.Mixed) {
			return err
		}
	}
	if fits {
		if err := s.keeper.Keep(path, content, now); err != nil {
			return fmt.Errorf("cannot keep a copy of what is there now: %w", err)
		}
	} else if s.uncopied++; s.uncopied <= maxUncopiedLogged {
		s.run.Log.Warn("no copy is kept of content that passes the bounds of the backups", "path", path)
	}
	// An edit carries the other writer's content over into the new file.
	if file.Mixed != by.Edits {
		file.Created, file.Mixed = false, by.Edits
		s.ledger.NoteFile(path, file)
	}
	return nil
}

// Wrote implements host.Observer.
func (s *Supervisor) Wrote(path string, created bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.ledger.File(path)
	// A file that brine only puts back, or puts in the place of something that it removed, is not its creation.
	file.Created = file.Created || created && !file.Left.Exists() && !s.pass.taken[path]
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

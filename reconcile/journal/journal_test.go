package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/states/host"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func recorded(t *testing.T, f Folder) (runs []report.Run) {
	for run, err := range f.History() {
		must(t, err)
		runs = append(runs, run)
	}
	return runs
}

func TestCreateClosesAnEmptyFolder(t *testing.T) {
	f := Folder(t.TempDir())
	must(t, os.Chmod(string(f), 0o755))
	must(t, f.Create())
	if info, _ := os.Stat(string(f)); info.Mode().Perm() != 0o700 {
		t.Errorf("its mode is %s", info.Mode())
	}
}

func TestTheIDOutlivesTheHostsName(t *testing.T) {
	f := Folder(t.TempDir())
	hostname, _ := os.Hostname()
	if id, err := f.ID(); id != hostname || err != nil {
		t.Errorf("at first the ID is %q (%v)", id, err)
	}
	must(t, f.RememberID("old-name"))
	if id, err := f.ID(); id != "old-name" || err != nil {
		t.Errorf("then the ID is %q (%v)", id, err)
	}
}

func TestHistoryIsBoundedAndKeepsTheNewest(t *testing.T) {
	f := Folder(t.TempDir())
	noisy := make([]report.State, 100)
	for i := range noisy {
		noisy[i] = report.State{Comment: "why", Changes: strings.Repeat("x", 100<<10)}
	}
	for number := 1; number <= 20; number++ {
		must(t, f.AppendHistory(report.Run{Number: number, States: noisy}))
	}
	current, _ := f.read(historyFile)
	old, _ := f.read(oldHistoryFile)
	if size := len(current) + len(old); size > HistoryLimit {
		t.Errorf("the history takes %d bytes", size)
	}
	runs := recorded(t, f)
	if len(runs) < 4 || runs[0].Number != 20 || runs[len(runs)-1].Number != 21-len(runs) {
		t.Fatalf("it has %d runs, from %d back", len(runs), runs[0].Number)
	}
	if last := runs[0].States[99]; last.Comment != "why" || last.Changes != "[cut]" {
		t.Errorf("the last state is %+v", last)
	}
}

func TestHistorySkipsALineThatWasCutShort(t *testing.T) {
	f := Folder(t.TempDir())
	must(t, os.WriteFile(f.path(historyFile), []byte(`{"format":1,"data":{"number":1}}`+"\n"+`{"format":1,"da`), 0o600))
	must(t, f.AppendHistory(report.Run{Number: 3}))
	if runs := recorded(t, f); len(runs) != 2 || runs[0].Number != 3 || runs[1].Number != 1 {
		t.Errorf("got %+v", runs)
	}
}

func TestARecordOfANewerFormatIsRefused(t *testing.T) {
	f := Folder(t.TempDir())
	must(t, os.WriteFile(f.path(statusFile), []byte(`{"format":2,"data":[]}`), 0o600))
	if _, err := f.Status(); err == nil || !strings.Contains(err.Error(), "newer brine") {
		t.Errorf("got %v", err)
	}
}

func TestTheNotesOfADeadRunAreReplayed(t *testing.T) {
	f, temporary := Folder(t.TempDir()), filepath.Join(t.TempDir(), host.TempPrefix+"half")
	dead, err := f.Ledger()
	must(t, err)
	must(t, dead.NoteTemporary(temporary))
	must(t, os.WriteFile(temporary, nil, 0o600))
	dead.States[7] = &Entry{Outstanding: report.Update}
	dead.NoteState(7)
	dead.NoteFile("/etc/motd", File{Created: true})

	next, err := f.Ledger()
	must(t, err)
	must(t, errors.Join(next.Sweep(host.New(nil)), next.Save()))
	saved, err := f.Ledger()
	must(t, err)
	if saved.Dirty() || saved.States[7].Outstanding != report.Update || !saved.Files["/etc/motd"].Created {
		t.Errorf("got %+v", saved)
	}
	if _, err := os.Stat(temporary); err == nil {
		t.Error("the temporary file is still there")
	}
}

// keep backs up a sparse file of that size.
func keep(t *testing.T, keeper *Keeper, path string, size int64) error {
	file, err := os.CreateTemp(t.TempDir(), "")
	must(t, err)
	defer file.Close()
	must(t, file.Truncate(size))
	return keeper.Keep(path, file, "digest")
}

func TestBackupsAreBoundedBySizeAndAge(t *testing.T) {
	f := Folder(t.TempDir())
	keeper := f.Keeper(1, nil)
	if keeper.Fits(MaxBackupSize+1, false) {
		t.Error("a huge file fits")
	}
	if full := (&Keeper{bytes: MaxBackupsSize / 2}); full.Fits(1, true) || !full.Fits(1, false) {
		t.Error("deleted files must leave half the room for hand edits")
	}
	age := func(path string, by time.Duration) {
		must(t, keep(t, keeper, path, 1))
		backups, err := f.Backups(path)
		must(t, err)
		if path == "/bulky" {
			must(t, os.Truncate(backups[0].file, MaxBackupsSize))
		}
		must(t, os.Chtimes(backups[0].file, time.Time{}, time.Now().Add(-by)))
	}
	for _, scene := range []map[string]time.Duration{{"/ancient": MaxBackupAge + time.Hour}, {"/bulky": time.Hour}} {
		age("/recent", time.Minute)
		for path, by := range scene {
			age(path, by)
		}
		must(t, keeper.Close())
		entries, _ := f.backupEntries()
		if recent, _ := f.Backups("/recent"); len(entries) != 1 || len(recent) != 1 {
			t.Errorf("beside %v, %d backups are left", scene, len(entries))
		}
	}
}

func TestALargeRunKeepsItsDriftAndTheRunsBeforeIt(t *testing.T) {
	f := Folder(t.TempDir())
	states := slices.Repeat([]report.State{{Name: strings.Repeat("n", 200), Cause: report.Update}}, 10_000)
	states = append(states, report.State{Cause: report.Drift})
	for number := range 3 {
		must(t, f.AppendHistory(report.Run{Number: number, States: states}))
	}
	kept := 0
	for run, err := range f.History() {
		must(t, err)
		if kept++; run.States[0].Cause != report.Drift || run.Omitted+len(run.States) != len(states) {
			t.Errorf("run %d starts with %+v and omits %d", run.Number, run.States[0], run.Omitted)
		}
	}
	if kept != 3 {
		t.Errorf("%d runs are left", kept)
	}
}

func TestAmendmentsToTheDebtsSurviveATornLine(t *testing.T) {
	f := Folder(t.TempDir())
	must(t, f.SaveDebts(Debts{1: {}, 2: {}}))
	must(t, f.AmendDebts(Debts{3: {}}))
	info, err := os.Stat(f.path(debtsFile))
	must(t, err)
	must(t, os.Truncate(f.path(debtsFile), info.Size()-5))
	must(t, f.AmendDebts(Debts{1: nil, 2: {StartedIn: "boot"}}))
	if debts, err := f.Debts(); err != nil || len(debts) != 1 || debts[2].StartedIn != "boot" {
		t.Errorf("the debts are %v (%v)", debts, err)
	}
}

package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/procfs"
)

const (
	runLock    = "run.lock"
	daemonLock = "daemon.lock"
	daemonFile = "daemon.json"
	lockRetry  = 50 * time.Millisecond
)

// Lock takes the run lock for a command, such as "brine run". If it must wait,
// it first tells waiting who holds the lock. The kernel frees the lock when
// its holder dies, so there is never a stale one.
func (f Folder) Lock(ctx context.Context, command string, waiting func(holder string)) (unlock func(), err error) {
	lock := flock.New(f.path(runLock))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		holder := f.holder()
		if startedBy(holder) {
			return nil, fmt.Errorf("a state or template cannot run '%s': the run lock is held by %s, which started it", command, holder)
		}
		waiting(holder)
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take the run lock: %w", err)
	}
	holder := fmt.Sprintf("%s (pid %d, user %s, since %s)", command, os.Getpid(), Operator(), time.Now().UTC().Format(time.RFC3339))
	_ = os.WriteFile(lock.Path(), []byte(holder), 0o600) // a full disk must not stop a run
	f.sweepDrafts()
	return func() { _ = lock.Close() }, nil
}

func (f Folder) holder() string {
	time.Sleep(lockRetry) // it names itself just after it takes the lock
	holder, _ := f.read(runLock)
	return cmp.Or(string(holder), "another brine")
}

// startedBy reports whether the lock's holder is an ancestor of this process, and so would never let go.
func startedBy(holder string) bool {
	for pid := os.Getppid(); pid > 0; {
		if strings.Contains(holder, fmt.Sprintf("(pid %d,", pid)) {
			return true
		}
		process, err := procfs.NewProc(pid)
		if err != nil {
			return false
		}
		stat, _ := process.Stat() // with an error it has no parent
		pid = stat.PPID
	}
	return false
}

// sweepDrafts removes what an earlier holder of the run lock was writing when it died.
func (f Folder) sweepDrafts() {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		record, isDraft := strings.CutSuffix(entry.Name(), draftSuffix)
		if isDraft && writtenUnderRunLock(record) {
			_ = os.Remove(f.path(entry.Name()))
		}
	}
}

func writtenUnderRunLock(record string) bool {
	switch record {
	case "id", positionFile, statusFile, debtsFile, ledgerFile, backupsFolder:
		return true
	}
	return false
}

// Operator names the person behind this process, seeing through sudo.
func Operator() string {
	if name := os.Getenv("SUDO_USER"); name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return strconv.Itoa(os.Getuid())
}

// Daemon is what a running daemon says of itself.
type Daemon struct {
	PID     int       `json:"pid"`
	Audit   bool      `json:"audit"`
	NextRun time.Time `json:"next_run"`
}

// LockDaemon makes this process the folder's only daemon.
func (f Folder) LockDaemon(ctx context.Context) (unlock func(), err error) {
	// Daemon holds the lock for an instant to look at it.
	ctx, cancel := context.WithTimeout(ctx, 10*lockRetry)
	defer cancel()
	lock := flock.New(f.path(daemonLock))
	if _, err = lock.TryLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		other, _ := loadVolatile[Daemon](f, daemonFile)
		return nil, fmt.Errorf("another daemon (pid %d) is using %s", other.PID, f)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// SaveDaemon is for the holder of the daemon's lock.
func (f Folder) SaveDaemon(d Daemon) error { return save(f, daemonFile, d, volatile) }

// Daemon returns the running daemon, or nil.
func (f Folder) Daemon() (*Daemon, error) {
	lock := flock.New(f.path(daemonLock), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	d, err := loadVolatile[Daemon](f, daemonFile)
	return &d, err
}

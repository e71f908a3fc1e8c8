package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// DefaultTimeout bounds a command that sets none.
const DefaultTimeout = time.Hour

// killGrace is how long a timed-out command has between SIGTERM and SIGKILL.
const killGrace = 2 * time.Second

// ErrTimeout is wrapped by the error of a command that ran out of time.
var ErrTimeout = errors.New("timed out")

// Command is a program to run. Nothing in it passes through a shell.
type Command struct {
	Args []string
	Dir  string
	// Env holds NAME=value entries, over the run's own and LC_ALL=C.
	Env []string
	// CleanEnv leaves the run's own variables out.
	CleanEnv bool
	// OwnLocale leaves LC_ALL alone.
	OwnLocale bool
	Stdin     io.Reader
	// Stdout receives the whole output, for answers that may pass Output's bound.
	Stdout io.Writer
	// MergeStderr sends both streams to Output.Stdout.
	MergeStderr bool
	// User runs it with that user's groups and home, and none of brine's variables.
	User, Group string
	Umask       *Mode
	Timeout     time.Duration
	// Background returns once it has started.
	Background bool
}

// Output is how a command ended. Each stream keeps at most MaxOutput bytes.
type Output struct {
	Stdout, Stderr string
	// Code is the exit status, or minus the signal that ended it.
	Code, PID int
}

type userKey struct{}

// WithUser makes user run the commands that name no other.
func WithUser(ctx context.Context, user string) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// UserFrom returns the user of WithUser, or "".
func UserFrom(ctx context.Context) string {
	user, _ := ctx.Value(userKey{}).(string)
	return user
}

// Query runs a command that only looks. The error says that it could not start
// or timed out: an exit status is an answer.
func (r *Reader) Query(ctx context.Context, c Command) (Output, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, DefaultTimeout))
	defer cancel()
	c.User = cmp.Or(c.User, UserFrom(ctx))
	process, err := r.prepare(c)
	if err != nil {
		return Output{}, err
	}
	if c.Background {
		if err := process.Start(); err != nil {
			return Output{}, err
		}
		go process.Wait() //nolint:errcheck // only to reap it
		return Output{PID: process.Process.Pid}, nil
	}
	stdout, stderr, err := start(process, c)
	if err != nil {
		return Output{}, err
	}
	if err = r.wait(ctx, process); errors.Is(err, errAwaitsBrine) {
		return Output{Stdout: stdout.finish(), Stderr: stderr.finish() + err.Error(), PID: process.Process.Pid}, nil
	}
	out := Output{Stdout: stdout.finish(), Stderr: stderr.finish(), PID: process.Process.Pid, Code: process.ProcessState.ExitCode()}
	if status, ok := process.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		out.Code = -int(status.Signal())
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s %w after %s", c.Args[0], ErrTimeout, cmp.Or(c.Timeout, DefaultTimeout))
	}
	return out, err
}

// Ask is Query for a command that must succeed. It returns the standard output.
func (r *Reader) Ask(ctx context.Context, c Command) (string, error) {
	out, err := r.Query(ctx, c)
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("%s exited with status %d: %s", c.Args[0], out.Code, strings.TrimSpace(cmp.Or(out.Stderr, out.Stdout)))
	}
	return out.Stdout, err
}

// Run is Query for a command that may change the machine.
func (w *Writer) Run(ctx context.Context, c Command) (Output, error) {
	defer w.Forget()
	return w.Query(ctx, c)
}

// Do is Ask for a command that may change the machine.
func (w *Writer) Do(ctx context.Context, c Command) (string, error) {
	defer w.Forget()
	return w.Ask(ctx, c)
}

// Argv is a Command with nothing but arguments.
func Argv(args ...string) Command { return Command{Args: args} }

// LookPath finds a program on the run's PATH.
func (r *Reader) LookPath(name string) (string, bool) { return r.lookPath(name, r.Environ()) }

func (r *Reader) lookPath(name string, environ []string) (string, bool) {
	runnable := func(path string) bool {
		info, _ := r.Stat(path)
		return info.IsRegular() && info.Mode&0o111 != 0
	}
	if strings.Contains(name, "/") {
		return name, runnable(name)
	}
	folders, _ := lookup(environ, "PATH")
	for _, folder := range filepath.SplitList(folders) {
		if path := filepath.Join(folder, name); filepath.IsAbs(path) && runnable(path) {
			return path, true
		}
	}
	return "", false
}

func (r *Reader) prepare(c Command) (*exec.Cmd, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("the command is empty")
	}
	// Its own session keeps it from the terminal, and lets a timeout end all of it.
	process := &exec.Cmd{
		Args: c.Args, Dir: c.Dir, Env: r.Environ(), Stdin: c.Stdin, WaitDelay: lingerGrace,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if c.User != "" || c.Group != "" {
		if err := r.become(process, c); err != nil {
			return nil, err
		}
	}
	searched := slices.Concat(process.Env, c.Env)
	if c.CleanEnv {
		process.Env = []string{}
	}
	if !c.OwnLocale {
		process.Env = append(process.Env, "LC_ALL=C")
	}
	process.Env = append(process.Env, c.Env...)
	if info, _ := r.Stat(c.Dir); c.Dir != "" && !info.IsDir() {
		return nil, fmt.Errorf("the working directory %s does not exist", c.Dir)
	}
	var found bool
	if process.Path, found = r.lookPath(c.Args[0], searched); process.Path == "" && !found {
		return nil, fmt.Errorf("%s: %w", c.Args[0], exec.ErrNotFound)
	}
	if c.Umask != nil {
		// The umask belongs to the whole process, so only a child can set its own.
		script := "umask " + c.Umask.String() + ` && exec "$@"`
		process.Path, process.Args = "/bin/sh", append([]string{"sh", "-c", script, "sh", process.Path}, c.Args[1:]...)
	}
	return process, nil
}

func (r *Reader) become(process *exec.Cmd, c Command) error {
	user, err := r.User(cmp.Or(c.User, fmt.Sprint(r.euid)))
	if user == nil {
		return cmp.Or(err, fmt.Errorf("User '%s' is not available", c.User))
	}
	ids, err := r.GroupIDs(user)
	if err != nil {
		return err
	}
	credential := &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID), NoSetGroups: r.euid != 0}
	for _, id := range ids {
		credential.Groups = append(credential.Groups, uint32(id))
	}
	if c.Group != "" {
		group, err := r.Group(c.Group)
		if group == nil {
			return cmp.Or(err, fmt.Errorf("Group '%s' is not available", c.Group))
		}
		credential.Gid = uint32(group.GID)
	}
	process.SysProcAttr.Credential = credential
	if user.UID != r.euid {
		process.Env = []string{"PATH=" + standardPath}
		process.Dir = cmp.Or(c.Dir, "/")
	}
	process.Env = append(process.Env, "HOME="+user.Home, "USER="+user.Name, "LOGNAME="+user.Name, "SHELL="+user.Shell)
	return nil
}

// wait reaps the process, and ends its whole group if ctx ends first.
func (r *Reader) wait(ctx context.Context, process *exec.Cmd) error {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = process.Wait() // the status is read from ProcessState
	}()
	for ctx.Err() == nil {
		select {
		case <-exited:
			return nil
		case <-ctx.Done():
		case <-time.After(deadlockPatience):
			if r.awaitsOwnUnit(process.Process.Pid) {
				return errAwaitsBrine
			}
		}
	}
	group := -process.Process.Pid
	_ = syscall.Kill(group, syscall.SIGTERM)
	select {
	case <-exited:
	case <-time.After(killGrace):
	}
	_ = syscall.Kill(group, syscall.SIGKILL)
	<-exited
	return ctx.Err()
}

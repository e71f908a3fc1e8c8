package host

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/sys/unix"
)

const nobody = 65534

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("needs root, to make files of another user")
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestReplacingKeepsModeAndExtendedAttributes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("old"), 0o640))
	if err := unix.Setxattr(path, "user.note", []byte("kept"), 0); err != nil {
		t.Skipf("needs extended attributes in the temporary folder: %v", err)
	}
	w := New(nil)
	must(t, w.WriteFile(path, strings.NewReader("new"), Attrs{}))
	must(t, w.Close())
	wantContent(t, path, "new")
	note := make([]byte, 4)
	_, err := unix.Getxattr(path, "user.note", note)
	if info, _ := w.Stat(path); info.Mode != 0o640 || string(note) != "kept" {
		t.Errorf("mode %s, attribute %q (%v)", info.Mode, note, err)
	}
}

func TestFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	folder := t.TempDir()
	must(t, os.WriteFile(folder+"/file", []byte("old"), 0o600))
	broken := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if err := New(nil).WriteFile(folder+"/file", broken, Attrs{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	wantContent(t, folder+"/file", "old")
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

// plantedHome returns a folder of another user, whose links lead to a folder of root's.
func plantedHome(t *testing.T) (home, private string) {
	needRoot(t)
	home, private = t.TempDir(), t.TempDir()
	must(t, os.WriteFile(private+"/secret", []byte("secret"), 0o600))
	must(t, os.Mkdir(home+"/own", 0o755))
	for link, target := range map[string]string{"folder": private, "file": private + "/secret", "new": private + "/new", "fair": "own"} {
		must(t, os.Symlink(target, home+"/"+link))
		must(t, os.Lchown(home+"/"+link, nobody, nobody))
	}
	must(t, errors.Join(os.Chown(home, nobody, nobody), os.Chown(home+"/own", nobody, nobody)))
	return home, private
}

func TestAnotherUsersLinksLeadOnlyToWhatThatUserOwns(t *testing.T) {
	home, private := plantedHome(t)
	w := New(nil)
	write := func(path string) error { return w.WriteFile(home+path, strings.NewReader("x"), Attrs{}) }
	_, readErr := w.ReadFile(home + "/file")
	for name, err := range map[string]error{
		"read": readErr, "write": write("/file"), "create": write("/new"), "write below": write("/folder/secret"),
		"mkdir":  w.MkdirAll(home+"/folder/a/b", Attrs{}),
		"chown":  w.SetAttrs(home+"/folder/secret", Attrs{UID: new(nobody)}),
		"remove": w.RemoveAll(home + "/folder/secret"),
	} {
		if err == nil || !strings.Contains(err.Error(), "refusing to follow") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	must(t, write("/fair/file"))
	wantContent(t, home+"/own/file", "x")
	must(t, w.RemoveAll(home))
	wantContent(t, private+"/secret", "secret")
	if entries, _ := os.ReadDir(private); len(entries) != 1 {
		t.Errorf("the private folder holds %v", entries)
	}
}

func TestALinkSwappedInDuringWritesIsNotFollowed(t *testing.T) {
	home, private := plantedHome(t)
	ctx, cancel := context.WithCancel(t.Context())
	swapped := make(chan struct{})
	go func() {
		defer close(swapped)
		for ctx.Err() == nil {
			_ = unix.Renameat2(unix.AT_FDCWD, home+"/own", unix.AT_FDCWD, home+"/folder", unix.RENAME_EXCHANGE)
		}
	}()
	w := New(nil)
	for range 300 {
		_ = w.WriteFile(home+"/own/secret", strings.NewReader("x"), Attrs{})
		_ = w.RemoveAll(home + "/own/secret")
	}
	cancel()
	<-swapped
	wantContent(t, private+"/secret", "secret")
}

func TestStepwiseOpenAgreesWithOpenat2(t *testing.T) {
	folder := t.TempDir()
	must(t, errors.Join(os.Mkdir(folder+"/dir", 0o755), os.WriteFile(folder+"/dir/file", nil, 0o600), os.Symlink("dir", folder+"/link")))
	for _, path := range []string{"/dir", "/dir/file", "/dir/../dir/.", "/link", "/link/file", "/absent", "/dir/file/below"} {
		for _, flags := range []int{unix.O_RDONLY, unix.O_PATH | unix.O_DIRECTORY, unix.O_PATH | unix.O_NOFOLLOW} {
			direct, want := openDirect(folder+path, flags)
			stepwise, got := openStepwise(folder+path, flags)
			closeFD(direct)
			closeFD(stepwise)
			if !errors.Is(got, want) {
				t.Errorf("%s with flags %#x: got %v, want %v", path, flags, got, want)
			}
		}
	}
}

func TestFileMemoReloadsOnlyWhenItsFileChanged(t *testing.T) {
	folder, w, loads := t.TempDir(), New(nil), 0
	for _, step := range []struct {
		write string
		want  int
	}{{"watched", 1}, {"other", 1}, {"watched", 2}} {
		must(t, w.WriteFile(folder+"/"+step.write, strings.NewReader("x"), Attrs{}))
		got, err := FileMemo(w.Reader, "key", folder+"/watched", func() (int, error) { loads++; return loads, nil })
		if got != step.want || err != nil {
			t.Errorf("after writing %s: load %d (%v), want %d", step.write, got, err, step.want)
		}
	}
}

func shell(script string) Command { return Argv("sh", "-c", script) }

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestTimeoutEndsTheWholeGroup(t *testing.T) {
	command := shell("(trap '' TERM; sleep 600) & echo $!; wait")
	command.Timeout = time.Second
	out, err := New(nil).Run(t.Context(), command)
	if !errors.Is(err, ErrTimeout) || out.Stdout == "" {
		t.Fatalf("got %+v, %v", out, err)
	}
	for tries := 0; running(out.Stdout); tries++ {
		if tries == 500 {
			t.Fatal("the child outlived the timeout")
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestBackgroundChildNeitherHangsTheRunNorDies(t *testing.T) {
	out, err := New(nil).Run(t.Context(), shell("sleep 600 & echo $!"))
	must(t, err)
	if !running(out.Stdout) {
		t.Fatal("the child was ended")
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(out.Stdout))
	must(t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestOutputKeepsItsStartAndItsEnd(t *testing.T) {
	out, err := New(nil).Ask(t.Context(), shell("echo first; head -c 30000000 /dev/zero; echo last"))
	must(t, err)
	if len(out) > MaxOutput+100 || !strings.HasPrefix(out, "first") || !strings.HasSuffix(out, "last\n") || !strings.Contains(out, "bytes left out") {
		t.Errorf("kept %d bytes", len(out))
	}
}

func TestAnotherUserGetsNoneOfRootsGroupsOrVariables(t *testing.T) {
	needRoot(t)
	t.Setenv("ROOT_TOKEN", "secret")
	command := shell(`echo "$(id -G)$ROOT_TOKEN"`)
	command.User = "nobody"
	if out, err := New(nil).Ask(t.Context(), command); out != "65534\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

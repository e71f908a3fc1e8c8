package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine/brine/render/value"
)

// Mode is Unix permission bits, setuid, setgid and sticky included.
type Mode uint32

// String gives four octal digits, as Salt prints a mode.
func (m Mode) String() string { return fmt.Sprintf("%04o", uint32(m)) }

// DecodeArg reads digits as octal, since Salt's YAML turns 0644 into the number 644.
func (m *Mode) DecodeArg(v value.Value) error {
	digits := strings.TrimPrefix(strings.Trim(value.String(v), `"' `), "0o")
	bits, err := strconv.ParseUint(digits, 8, 12)
	if err != nil {
		return fmt.Errorf("'%s' is not an octal mode, such as 0644", value.String(v))
	}
	*m = Mode(bits)
	return nil
}

// Attrs are the owner and mode to give a file. A nil field is left as it is.
type Attrs struct {
	UID, GID *int
	Mode     *Mode
}

// Over returns a, with info's owner or mode where a has none.
func (a Attrs) Over(info Info) Attrs {
	return Attrs{UID: cmp.Or(a.UID, &info.UID), GID: cmp.Or(a.GID, &info.GID), Mode: cmp.Or(a.Mode, &info.Mode)}
}

func (a Attrs) owner() (uid, gid int) {
	uid, gid = -1, -1
	if a.UID != nil {
		uid = *a.UID
	}
	if a.GID != nil {
		gid = *a.GID
	}
	return uid, gid
}

// Info is a file's metadata.
type Info struct {
	Mode                        Mode
	UID, GID                    int
	Size                        int64
	Device, Inode               uint64
	Accessed, Modified, Changed time.Time
	kind                        uint32
}

func infoOf(st *unix.Stat_t) Info {
	return Info{
		Mode: Mode(st.Mode & 0o7777), UID: int(st.Uid), GID: int(st.Gid), Size: st.Size,
		Device: st.Dev, Inode: st.Ino, kind: st.Mode & unix.S_IFMT,
		Accessed: time.Unix(st.Atim.Unix()), Modified: time.Unix(st.Mtim.Unix()), Changed: time.Unix(st.Ctim.Unix()),
	}
}

// Attrs returns the file's own owner and mode.
func (i Info) Attrs() Attrs { return Attrs{UID: &i.UID, GID: &i.GID, Mode: &i.Mode} }

// Exists is false for the zero Info, which comes with every error.
func (i Info) Exists() bool { return i.kind != 0 }

// IsDir reports whether the file is a folder.
func (i Info) IsDir() bool { return i.kind == unix.S_IFDIR }

// IsRegular reports whether the file is an ordinary one.
func (i Info) IsRegular() bool { return i.kind == unix.S_IFREG }

// IsLink reports whether the file is a symlink.
func (i Info) IsLink() bool { return i.kind == unix.S_IFLNK }

func (i Info) identity() [2]uint64 { return [2]uint64{i.Device, i.Inode} }

func (i Info) sameVersion(other Info) bool {
	return i.Inode == other.Inode && i.Size == other.Size && i.Changed.Equal(other.Changed)
}

// IsAbsent reports whether err says that nothing is at a path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

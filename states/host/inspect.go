package host

import "golang.org/x/sys/unix"

// Kind names the sort of file, in the words of Salt's file.stats.
func (i Info) Kind() string {
	switch i.kind {
	case unix.S_IFDIR:
		return "dir"
	case unix.S_IFLNK:
		return "link"
	case unix.S_IFCHR:
		return "char"
	case unix.S_IFBLK:
		return "block"
	case unix.S_IFIFO:
		return "pipe"
	case unix.S_IFSOCK:
		return "socket"
	}
	return "file"
}

// SameFile reports whether both describe one file.
func (i Info) SameFile(other Info) bool {
	return i.Exists() && i.Device == other.Device && i.Inode == other.Inode
}

// Names returns how many hard links path itself has, or 0 if it is absent.
func (r *Reader) Names(path string) int {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return 0
	}
	return int(st.Nlink)
}

// FileSystem describes the file system that holds path.
func (r *Reader) FileSystem(path string) (described unix.Statfs_t, err error) {
	err = unix.Statfs(path, &described)
	return described, err
}

// RawMode is the whole of st_mode: the sort of file, and its permissions.
func (i Info) RawMode() uint32 { return i.kind | uint32(i.Mode) }

// Permits reports whether brine may use path as the low three bits of a mode say.
func (r *Reader) Permits(path string, use Mode) bool { return unix.Access(path, uint32(use)) == nil }

// GID is the group that brine runs as.
func (r *Reader) GID() int { return Once(r, "gid", unix.Getegid) }

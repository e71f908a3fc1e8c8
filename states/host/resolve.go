package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const maxLinks = 40

// Resolve returns path with every symlink followed; its end need not exist.
// A link of another user is followed only to something that this user owns.
func (r *Reader) Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + "/" + path
	}
	budget := maxLinks
	return r.resolveFrom("/", path, &budget)
}

func (r *Reader) resolveFrom(at, path string, budget *int) (string, error) {
	if filepath.IsAbs(path) {
		at = "/"
	}
	for name := range strings.SplitSeq(path, "/") {
		next := filepath.Join(at, name)
		link, _ := r.Lstat(next)
		if !link.IsLink() {
			at = next
			continue
		}
		if *budget--; *budget < 0 {
			return "", pathError("resolve", next, unix.ELOOP)
		}
		target, err := readOwnedLink(next, &link)
		if err != nil {
			return "", err
		}
		if at, err = r.resolveFrom(at, target, budget); err != nil {
			return "", err
		}
		if !r.trusts(link.UID) && r.nearestOwner(at) != link.UID {
			return "", fmt.Errorf("refusing to follow the symlink %s: it belongs to uid %d, who does not own its target %s",
				next, link.UID, at)
		}
	}
	return at, nil
}

// readOwnedLink reads a link's target and owner from one descriptor, so that a
// swap cannot pair one link's owner with another's target.
func readOwnedLink(path string, info *Info) (string, error) {
	fd, err := openDirect(path, unix.O_PATH|unix.O_NOFOLLOW)
	if err != nil {
		return "", pathError("readlink", path, err)
	}
	defer closeFD(fd)
	if *info, err = fstat(fd); err != nil {
		return "", pathError("readlink", path, err)
	}
	target, err := targetOf(fd)
	return target, pathError("readlink", path, err)
}

func targetOf(link int) (string, error) {
	buf := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(link, "", buf)
	return string(buf[:max(n, 0)]), err
}

// nearestOwner returns who owns path, or else the folder that would hold it.
func (r *Reader) nearestOwner(path string) int {
	for {
		if info, err := r.Lstat(path); err == nil || path == "/" {
			return info.UID
		}
		path = filepath.Dir(path)
	}
}

// open opens path, following only the links that Resolve allows.
func (r *Reader) open(path string, flags int) (int, error) {
	fd, err := openDirect(path, flags)
	if errors.Is(err, unix.ELOOP) {
		resolved, resolveErr := r.Resolve(path)
		if resolveErr != nil {
			return -1, resolveErr
		}
		fd, err = openDirect(resolved, flags)
	}
	return fd, pathError("open", path, err)
}

// inParent calls act with the folder that holds path, and path's name in it.
func (r *Reader) inParent(op, path string, act func(dir int, name string) error) error {
	folder, name := filepath.Split(strings.TrimRight(path, "/"))
	if path != "" && name == "" {
		folder, name = "/", "."
	}
	dir, err := r.open(folder+".", unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer closeFD(dir)
	err = act(dir, name)
	if _, bare := err.(unix.Errno); bare { //nolint:errorlint // a wrapped errno already names its path
		return pathError(op, path, err)
	}
	return err
}

// openDirect opens path, and fails with ELOOP rather than follow any link.
func openDirect(path string, flags int) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return openStepwise(path, flags) // kernels before 5.6, and old seccomp filters
	}
	return fd, err
}

func openStepwise(path string, flags int) (int, error) {
	names := strings.FieldsFunc(path, func(c rune) bool { return c == '/' })
	if filepath.IsAbs(path) {
		names = append([]string{"/"}, names...)
	}
	if len(names) == 0 {
		return -1, unix.ENOENT
	}
	dir := unix.AT_FDCWD
	for i, name := range names {
		wanted := unix.O_PATH
		if i == len(names)-1 {
			wanted = flags
		}
		next, err := unix.Openat(dir, name, wanted&^unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		closeFD(dir)
		if err != nil {
			return -1, err
		}
		dir = next
		info, err := fstat(dir)
		switch {
		case info.IsLink() && wanted&unix.O_NOFOLLOW == 0:
			err = unix.ELOOP
		case err == nil && !info.IsDir() && wanted&unix.O_DIRECTORY != 0:
			err = unix.ENOTDIR
		}
		if err != nil {
			closeFD(dir)
			return -1, err
		}
	}
	return dir, nil
}

func fstat(fd int) (Info, error) {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return Info{}, err
	}
	return infoOf(&st), nil
}

func statAt(dir int, name string, flags int) (Info, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(dir, name, &st, flags); err != nil {
		return Info{}, err
	}
	return infoOf(&st), nil
}

// closeFD closes a descriptor that nothing was written through.
func closeFD(fd int) {
	if fd >= 0 {
		_ = unix.Close(fd)
	}
}

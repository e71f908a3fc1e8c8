package host

import "golang.org/x/sys/unix"

// LockHolder reports whether a process has a POSIX lock on a file. Its pid is
// not positive where the kernel cannot tell, as from another container.
func (r *Reader) LockHolder(path string) (pid int, locked bool) {
	fd, _, err := r.openRegular(path)
	if err != nil {
		return 0, false
	}
	defer closeFD(fd)
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	err = unix.FcntlFlock(uintptr(fd), unix.F_GETLK, &lock)
	return int(lock.Pid), err == nil && lock.Type != unix.F_UNLCK
}

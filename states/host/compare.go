package host

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"golang.org/x/sys/unix"
)

const compareBlock = 64 << 10

var compareBuffers = sync.Pool{New: func() any { return new([2][compareBlock]byte) }}

// Holds reports whether the regular file at path holds exactly content, which
// is size bytes long. It needs the same little memory for a file of any size.
func (r *Reader) Holds(path string, content io.Reader, size int64) (bool, error) {
	buffers := compareBuffers.Get().(*[2][compareBlock]byte)
	defer compareBuffers.Put(buffers)
	if seen := r.glimpsed(path); seen != nil && seen.content != nil && int64(len(seen.content)) == size && size <= compareBlock {
		_, err := io.ReadFull(content, buffers[1][:size])
		return bytes.Equal(seen.content, buffers[1][:size]), err
	}
	fd, info, err := r.openRegular(path)
	if err != nil {
		return false, err
	}
	defer closeFD(fd)
	if info.Size != size {
		return false, nil
	}
	for size > 0 {
		n, err := unix.Read(fd, buffers[0][:min(size, compareBlock)])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return false, pathError("read", path, err)
		}
		if _, err := io.ReadFull(content, buffers[1][:n]); err != nil || !bytes.Equal(buffers[0][:n], buffers[1][:n]) {
			return false, err
		}
		size -= int64(n)
	}
	return true, nil
}

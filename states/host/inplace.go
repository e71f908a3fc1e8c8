package host

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

// Overwrite gives an existing file new content in place. It is not atomic, so it
// is only for a file that is a mount point, as /etc/hosts is in a container.
func (w *Writer) Overwrite(path, text string) error {
	defer w.Forget()
	fd, err := w.open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), path)
	_, err = file.WriteString(text)
	if err == nil {
		err = cmp.Or(file.Truncate(int64(len(text))), file.Sync())
	}
	return cmp.Or(err, file.Close())
}

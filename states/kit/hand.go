package kit

import (
	"io"
	"path"

	"github.com/brine/brine/states/host"
)

// Hand writes content to a temporary file that only user, or brine if that is "",
// can read and run. It returns the path.
func Hand(w *host.Writer, user, name string, content io.Reader) (string, error) {
	owner, err := OwnedBy(w.Reader, user)
	if err != nil {
		return "", err
	}
	folder, err := w.TempDir()
	if err != nil {
		return "", err
	}
	file := path.Join(folder, name)
	if err := w.WriteFile(file, content, host.Attrs{UID: owner.UID, Mode: new(host.Mode(0o500))}); err != nil {
		return "", err
	}
	return file, w.SetAttrs(folder, owner)
}

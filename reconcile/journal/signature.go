package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/brine/brine/states/host"
)

// Signature is what is at a path. The zero value says that nothing is.
type Signature struct {
	// Content is a file's digest, a large one's size and time, "link:" and a digest of its target, "folder" or "other".
	Content string    `json:"content,omitempty"`
	Mode    host.Mode `json:"mode,omitempty"`
	UID     int       `json:"uid,omitempty"`
	GID     int       `json:"gid,omitempty"`
}

const (
	linkPrefix    = "link:"
	folderContent = "folder"
	otherContent  = "other"
)

// Sign looks at path itself, following no link at its end.
func Sign(machine *host.Reader, path string) Signature {
	info, _ := machine.Lstat(path)
	s := Signature{Content: otherContent, Mode: info.Mode, UID: info.UID, GID: info.GID}
	switch {
	case !info.Exists():
		return Signature{}
	case info.IsDir():
		s.Content = folderContent
	case info.IsLink():
		target, _ := machine.Readlink(path)
		digest, _ := Digest(strings.NewReader(target))
		s.Content = linkPrefix + digest
	case info.IsRegular():
		if file, err := machine.Open(path); err == nil {
			defer file.Close()
			if content, err := ContentOf(file, info.Size, info.Modified); err == nil {
				s.Content = content
			}
		}
	}
	return s
}

// ContentOf returns a regular file's Content.
func ContentOf(file io.ReaderAt, size int64, modified time.Time) (string, error) {
	if size > MaxBackupSize { // it may be a disk image, and take minutes to read
		return fmt.Sprintf("large:%d:%d", size, modified.UnixNano()), nil
	}
	return Digest(io.NewSectionReader(file, 0, size))
}

// Exists reports whether anything is there.
func (s Signature) Exists() bool { return s.Content != "" }

// IsRegular reports whether a file with content is there.
func (s Signature) IsRegular() bool {
	return s.Exists() && s.Complete() && !strings.HasPrefix(s.Content, linkPrefix)
}

// Complete reports whether any change to what is there would change s.
func (s Signature) Complete() bool { return s.Content != folderContent && s.Content != otherContent }

// Digest identifies content.
func Digest(content io.Reader) (string, error) {
	sum := sha256.New()
	// Hiding WriteTo keeps a file from allocating a larger buffer of its own.
	_, err := io.CopyBuffer(sum, struct{ io.Reader }{content}, make([]byte, 8<<10))
	return hex.EncodeToString(sum.Sum(nil)[:16]), err
}

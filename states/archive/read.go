package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/brine/brine/states/host"
)

type kind string

const (
	folder   kind = "folder"
	regular  kind = "file"
	symlink  kind = "symlink"
	hardlink kind = "hardlink"
)

// member is what is remembered of one entry of an archive.
type member struct {
	// Name is as the archive spells it.
	Name string `json:"name"`
	Kind kind   `json:"kind"`
}

// entry is a member while the archive is being read.
type entry struct {
	member
	link string
	// mode is nil if the archive records none.
	mode     *host.Mode
	modified time.Time
	// header is nil in a zip archive, which records no owners.
	header  *tar.Header
	content io.Reader
}

func guessFormat(url string) string {
	url, _, _ = strings.Cut(strings.ToLower(url), "?")
	for _, suffix := range []string{".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tbz", ".tar.xz", ".txz", ".tar.zst", ".tzst"} {
		if strings.HasSuffix(url, suffix) {
			return "tar"
		}
	}
	if strings.HasSuffix(url, ".zip") {
		return "zip"
	}
	return ""
}

// walk visits the folders, files and links of an archive. It passes over devices and pipes.
func walk(format string, content *io.SectionReader, visit func(entry) error) error {
	if format == "zip" {
		return walkZip(content, visit)
	}
	plain, err := decompress(bufio.NewReaderSize(content, 64<<10))
	if err != nil {
		return err
	}
	defer plain.Close()
	kinds := map[byte]kind{tar.TypeDir: folder, tar.TypeReg: regular, tar.TypeGNUSparse: regular, tar.TypeSymlink: symlink, tar.TypeLink: hardlink}
	archive := tar.NewReader(plain)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && kinds[header.Typeflag] != "" {
			err = visit(entry{
				member: member{header.Name, kinds[header.Typeflag]}, link: header.Linkname, mode: new(host.Mode(header.Mode & 0o7777)),
				modified: header.ModTime, header: header, content: archive,
			})
		}
		if err != nil {
			return err
		}
	}
}

// decompress goes by the content, as tar does, since names mislead.
func decompress(content *bufio.Reader) (io.ReadCloser, error) {
	switch magic, _ := content.Peek(6); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(content)
	case bytes.HasPrefix(magic, []byte("BZh")):
		return io.NopCloser(bzip2.NewReader(content)), nil
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ\x00")):
		plain, err := xz.NewReader(content)
		return io.NopCloser(plain), err
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		plain, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return plain.IOReadCloser(), nil
	}
	return io.NopCloser(content), nil
}

func walkZip(content *io.SectionReader, visit func(entry) error) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		if err := visitZipped(file, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZipped(file *zip.File, visit func(entry) error) error {
	const encrypted, madeOnUnix, maxLink = 1, 3, 4096
	if file.Flags&encrypted != 0 {
		return errors.New("it is password-protected, which brine does not support")
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	e := entry{member: member{file.Name, regular}, modified: file.Modified, content: content}
	if file.CreatorVersion>>8 == madeOnUnix && file.Mode().Perm() != 0 {
		e.mode = new(host.Mode(file.Mode().Perm()))
	}
	if file.Mode().IsDir() {
		e.Kind = folder
	} else if file.Mode()&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, maxLink))
		if err != nil {
			return err
		}
		e.Kind, e.link = symlink, string(target)
	}
	return visit(e)
}

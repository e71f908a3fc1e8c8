package gitsource

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	objectcache "github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

const (
	// largeBlob is the size past which a file is streamed instead of held in memory.
	largeBlob = 1 << 20
	// damageMarker is a file that tells later processes of a failed read.
	damageMarker = "damaged"
)

// store reads and writes the objects of one git folder. It serialises access, as
// go-git's storage is not safe for concurrent use.
type store struct {
	mu  sync.Mutex
	dir string
	// foreign is set for somebody's own repository, which is only ever read.
	foreign billy.Filesystem
	opened  *filesystem.Storage
}

func (s *store) packDir() string { return filepath.Join(s.dir, "objects", "pack") }

func (s *store) open(keepDescriptors bool) *filesystem.Storage {
	options := filesystem.Options{KeepDescriptors: keepDescriptors, LargeObjectThreshold: largeBlob}
	folder := s.foreign
	if folder == nil {
		folder = osfs.New(s.dir)
	} else {
		options.AlternatesFS = osfs.New("/")
	}
	return filesystem.NewStorageWithOptions(folder, objectcache.NewObjectLRU(4*objectcache.MiByte), options)
}

// with runs f on the storage. go-git can panic on a corrupt index.
func (s *store) with(f func(*filesystem.Storage) error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed pack: %v", cause)
		}
	}()
	if s.opened == nil {
		s.opened = s.open(true)
	}
	return f(s.opened)
}

func (s *store) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.release()
}

func (s *store) release() error {
	opened := s.opened
	if s.opened = nil; opened == nil {
		return nil
	}
	return opened.Close()
}

// move points the store, and so every snapshot of it, at another folder.
func (s *store) move(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.release()
	s.dir = dir
}

func (s *store) damaged() bool {
	_, err := os.Lstat(filepath.Join(s.dir, damageMarker))
	return err == nil
}

func (s *store) markDamaged() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = os.WriteFile(filepath.Join(s.dir, damageMarker), nil, 0o600)
}

// fault explains a failed read, and marks the cache for rebuilding.
func (s *store) fault(hash plumbing.Hash, err error) error {
	if err == nil {
		return nil
	}
	if s.foreign != nil {
		return fmt.Errorf("reading object %s: %w", short(hash), err)
	}
	s.markDamaged()
	// The cause stays text: a caller must not take it for io.EOF or fs.ErrNotExist.
	return fmt.Errorf("%w: object %s: %s", ErrDamaged, short(hash), err.Error())
}

func (s *store) has(hash plumbing.Hash) bool {
	return s.with(func(st *filesystem.Storage) error { return st.HasEncodedObject(hash) }) == nil
}

// holds reports whether a commit is here with its files, not only as history.
func (s *store) holds(hash plumbing.Hash) bool {
	commit, err := s.commit(hash)
	return err == nil && s.with(func(st *filesystem.Storage) error {
		_, err := st.EncodedObject(plumbing.TreeObject, commit.TreeHash)
		return err
	}) == nil
}

// commit reads a commit. Unlike a missing file or folder, a missing commit is not damage.
func (s *store) commit(hash plumbing.Hash) (commit *object.Commit, err error) {
	err = s.with(func(st *filesystem.Storage) (err error) {
		commit, err = object.GetCommit(st, hash)
		return err
	})
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return nil, fmt.Errorf("commit %s: %w", short(hash), err)
	}
	return commit, s.fault(hash, err)
}

// tree returns a folder's entries. Unlike go-git's walkers it accepts any name.
func (s *store) tree(hash plumbing.Hash) (entries []object.TreeEntry, err error) {
	err = s.with(func(st *filesystem.Storage) error {
		tree, err := object.GetTree(st, hash)
		if err == nil {
			entries = tree.Entries
		}
		return err
	})
	return entries, s.fault(hash, err)
}

func (s *store) size(hash plumbing.Hash) (size int64, err error) {
	err = s.with(func(st *filesystem.Storage) error {
		blob, err := st.EncodedObject(plumbing.BlobObject, hash)
		if err == nil {
			size = blob.Size()
		}
		return err
	})
	return size, s.fault(hash, err)
}

// blob returns a small blob's content with its size, and only the size of a large one.
func (s *store) blob(hash plumbing.Hash) (content []byte, size int64, err error) {
	err = s.with(func(st *filesystem.Storage) error {
		blob, err := st.EncodedObject(plumbing.BlobObject, hash)
		if err != nil {
			return err
		}
		if size = blob.Size(); size > largeBlob {
			return nil
		}
		r, err := blob.Reader()
		if err == nil {
			content, err = drain(r, size)
		}
		return err
	})
	return content, size, s.fault(hash, err)
}

// read opens a blob. A large one streams from a storage of its own, so that it
// holds no other reader up.
func (s *store) read(hash plumbing.Hash) (io.ReadCloser, int64, error) {
	content, size, err := s.blob(hash)
	if err != nil || size <= largeBlob {
		return io.NopCloser(bytes.NewReader(content)), size, err
	}
	var r io.ReadCloser
	err = s.with(func(*filesystem.Storage) error {
		blob, err := s.open(false).EncodedObject(plumbing.BlobObject, hash)
		if err == nil {
			r, err = blob.Reader()
		}
		return err
	})
	return &stream{ReadCloser: r, store: s, hash: hash, left: size}, size, s.fault(hash, err)
}

// stream is a large blob being read. It never ends early without an error.
type stream struct {
	io.ReadCloser
	store *store
	hash  plumbing.Hash
	left  int64
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	s.left -= int64(n)
	if errors.Is(err, io.EOF) && s.left == 0 {
		return n, io.EOF
	}
	return n, s.store.fault(s.hash, err)
}

// verify reads a blob and compares it with its hash.
func (s *store) verify(hash plumbing.Hash) error {
	r, size, err := s.read(hash)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	hasher := plumbing.NewHasher(plumbing.BlobObject, size)
	if _, err = io.Copy(hasher, r); err == nil && hasher.Sum() != hash {
		return s.fault(hash, errors.New("the content does not match the hash"))
	}
	return err
}

// addPack stores a pack, without blocking readers while it arrives.
func (s *store) addPack(r io.Reader) error {
	err := packfile.UpdateObjectStorage(s.open(false), r)
	return errors.Join(err, s.close())
}

// expand finds the one commit whose hash starts with prefix.
func (s *store) expand(prefix string) (plumbing.Hash, error) {
	prefix = strings.ToLower(prefix)
	even, err := hex.DecodeString(prefix[:len(prefix)&^1])
	if err != nil || len(prefix) < 4 {
		return plumbing.ZeroHash, fmt.Errorf("%w: %q is not a commit hash of 4 to 40 digits", ErrNoCommit, prefix)
	}
	var found []plumbing.Hash
	if err := s.with(func(st *filesystem.Storage) (err error) {
		found, err = st.HashesWithPrefix(even)
		return err
	}); err != nil {
		return plumbing.ZeroHash, s.fault(plumbing.NewHash(prefix), err)
	}
	plumbing.HashesSort(found)
	found = slices.DeleteFunc(slices.Compact(found), func(hash plumbing.Hash) bool {
		_, err := s.commit(hash)
		return err != nil || !strings.HasPrefix(hash.String(), prefix)
	})
	switch len(found) {
	case 0:
		return plumbing.ZeroHash, fmt.Errorf("%w: %s is on no branch that has been fetched", ErrNoCommit, prefix)
	case 1:
		return found[0], nil
	}
	return plumbing.ZeroHash, fmt.Errorf("%w: %s starts %d commits; give more digits", ErrNoCommit, prefix, len(found))
}

// hashes parses the full hashes among texts.
func hashes(texts iter.Seq[string]) []plumbing.Hash {
	var parsed []plumbing.Hash
	for text := range texts {
		if plumbing.IsHash(text) {
			parsed = append(parsed, plumbing.NewHash(text))
		}
	}
	return parsed
}

func short(hash plumbing.Hash) string { return hash.String()[:12] }

package gitsource

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

var errNoRepository = errors.New("there is no git repository there")

// repository is a bare repository or a clone on this machine, opened for reading.
type repository struct {
	git     *git.Repository
	objects *store
	// workTree is "" if the repository is bare.
	workTree string
}

// openRepository opens the repository at dir. git.PlainOpen would refuse one that
// has ever been sparse, as CI checkouts are, and cannot read a shared clone.
func openRepository(dir string) (*repository, error) {
	r := &repository{workTree: dir}
	gitDir := followPointer(dir, git.GitDirName, "gitdir:")
	if _, err := os.Stat(gitDir); err != nil {
		gitDir, r.workTree = dir, ""
	}
	if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); errors.Is(err, fs.ErrNotExist) {
		return nil, errNoRepository
	} else if err != nil {
		return nil, err
	}
	folder := osfs.New(gitDir)
	if common := followPointer(gitDir, "commondir", ""); filepath.Base(common) != "commondir" {
		folder = dotgit.NewRepositoryFilesystem(folder, osfs.New(common))
	}
	r.objects = &store{foreign: folder}
	r.git = &git.Repository{Storer: r.objects.open(false)}
	config, err := r.git.Config()
	if err != nil {
		return nil, err
	}
	switch extensions := config.Raw.Section("extensions"); {
	case extensions.Option("objectformat") == "sha256":
		return nil, errors.New(sha256Advice)
	case extensions.Option("refstorage") == "reftable":
		return nil, errors.New("it keeps its branches in a reftable; run git refs migrate --ref-format=files")
	}
	return r, nil
}

// followPointer returns the folder that a file names, or its own path if it is not a file.
func followPointer(dir, name, prefix string) string {
	raw, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return filepath.Join(dir, name)
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(raw), prefix))
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

// findRepository opens the repository that dir is in.
func findRepository(dir string) (*repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	for ; ; dir = filepath.Dir(dir) {
		if r, err := openRepository(dir); !errors.Is(err, errNoRepository) || dir == filepath.Dir(dir) {
			return r, err
		}
	}
}

func (r *repository) list() (*Listing, error) {
	listing := &Listing{Branches: map[string]string{}}
	refs, err := r.git.References()
	if err != nil {
		return nil, err
	}
	return listing, refs.ForEach(func(ref *plumbing.Reference) error {
		if branch, ok := branchName(ref.Name().String()); ok && ref.Type() == plumbing.HashReference {
			listing.Branches[branch] = ref.Hash().String()
		} else if ref.Name() == plumbing.HEAD {
			listing.Default, _ = branchName(ref.Target().String())
		}
		return nil
	})
}

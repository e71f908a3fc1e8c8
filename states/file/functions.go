package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

// located is the path that a function is about.
type located struct {
	Path string `arg:"path,required" doc:"The path."`
}

func (l *located) path(c states.Caller) string { return expandHome(c.Host.Reader, l.Path) }

func (l *located) look(c states.Caller) entry {
	found, _ := look(c.Host.Reader, l.path(c)) // to these functions, what cannot be reached is absent
	return found
}

// pathTest returns a function that says yes or no about a path.
func pathTest(name, doc string, test func(*host.Reader, entry) bool) states.Function {
	return states.Func(name, doc, located{}, func(_ context.Context, c states.Caller, a *located) (value.Value, error) {
		return value.Bool(a.Path != "" && test(c.Host.Reader, a.look(c))), nil
	})
}

type statsArgs struct {
	located
	HashType string `arg:"hash_type" doc:"Add the file's hash of this type, as sum."`
	Follow   bool   `arg:"follow_symlinks" doc:"Describe what a symlink leads to."`
}

type statArgs struct {
	located
	Follow bool `arg:"follow_symlinks" doc:"Describe what a symlink leads to."`
}

// statField returns a function that gives one entry of file.stats.
func statField(key, doc string) states.Function {
	return states.Func("file.get_"+key, doc, statArgs{Follow: true}, func(_ context.Context, c states.Caller, a *statArgs) (value.Value, error) {
		all, err := stats(c, &statsArgs{located: a.located, Follow: a.Follow})
		return all.Get(key), err
	})
}

type accessArgs struct {
	located
	Mode string `arg:"mode,required" doc:"f for existence, or r, w or x."`
}

type readlinkArgs struct {
	located
	Canonicalize bool `arg:"canonicalize" doc:"Follow every link, to an absolute path."`
}

type userArg struct {
	User account `arg:"user|uid,required" doc:"The user."`
}

type groupArg struct {
	Group account `arg:"group|gid,required" doc:"The group."`
}

func metadataFunctions() []states.Function {
	return []states.Function{
		pathTest("file.file_exists", "Reports whether a path leads to a regular file.", func(_ *host.Reader, e entry) bool { return e.IsRegular() }),
		pathTest("file.directory_exists", "Reports whether a path leads to a folder.", func(_ *host.Reader, e entry) bool { return e.IsDir() }),
		pathTest("file.is_link", "Reports whether a path is a symlink.", func(_ *host.Reader, e entry) bool { return e.own.IsLink() }),
		pathTest("file.is_hardlink", "Reports whether a file has more than one name.", func(r *host.Reader, e entry) bool { return r.Names(e.path) > 1 }),
		pathTest("file.is_blkdev", "Reports whether a path leads to a block device.", func(_ *host.Reader, e entry) bool { return e.Kind() == "block" }),
		pathTest("file.is_chrdev", "Reports whether a path leads to a character device.", func(_ *host.Reader, e entry) bool { return e.Kind() == "char" }),
		pathTest("file.is_fifo", "Reports whether a path leads to a named pipe.", func(_ *host.Reader, e entry) bool { return e.Kind() == "pipe" }),
		pathTest("file.path_exists_glob", "Reports whether any path matches a glob.", func(r *host.Reader, e entry) bool { return len(glob(r, e.path)) > 0 }),
		states.Func("file.stats", "Describes a file: its type, owner, mode, size and times.", statsArgs{Follow: true},
			func(_ context.Context, c states.Caller, a *statsArgs) (value.Value, error) { return stats(c, a) }),
		statField("mode", "Returns a file's mode, as four octal digits."),
		statField("user", "Returns the name of a file's owner."),
		statField("group", "Returns the name of a file's group."),
		statField("uid", "Returns the number of a file's owner."),
		statField("gid", "Returns the number of a file's group."),
		states.Func("file.lstat", "Describes a path as lstat(2) does, or returns an empty mapping.", located{}, lstat),
		states.Func("file.statvfs", "Describes the file system that holds a path, as statvfs(3) does.", located{}, fileSystem),
		states.Func("file.access", "Reports whether brine may read, write or run a file.", accessArgs{}, access),
		states.Func("file.readlink", "Returns a symlink's target.", readlinkArgs{}, readlink),
		states.Func("file.readdir", "Lists the names in a folder, with . and .. first.", located{}, readdir),
		states.Func("file.diskusage", "Adds up the sizes of the files at or below a path.", located{}, diskUsage),
		states.Func("file.user_to_uid", "Returns a user's number, or '' if there is no such user.", userArg{},
			func(_ context.Context, c states.Caller, a *userArg) (value.Value, error) {
				return numberOrBlank(a.User.uid(c.Host.Reader))
			}),
		states.Func("file.group_to_gid", "Returns a group's number, or '' if there is no such group.", groupArg{},
			func(_ context.Context, c states.Caller, a *groupArg) (value.Value, error) {
				return numberOrBlank(a.Group.gid(c.Host.Reader))
			}),
		states.Func("file.uid_to_user", "Returns a user's name, or the number if it has none.", userArg{},
			func(_ context.Context, c states.Caller, a *userArg) (value.Value, error) {
				uid, err := a.User.uid(c.Host.Reader)
				return nameOf(uid, c.Host.UserName), err
			}),
		states.Func("file.gid_to_group", "Returns a group's name, or the number if it has none.", groupArg{},
			func(_ context.Context, c states.Caller, a *groupArg) (value.Value, error) {
				gid, err := a.Group.gid(c.Host.Reader)
				return nameOf(gid, c.Host.GroupName), err
			}),
	}
}

func numberOrBlank(id *int, err error) (value.Value, error) {
	if id == nil {
		return value.Str(""), err
	}
	return value.Int(*id), err
}

// nameOf returns an account's name, or its number if it has none.
func nameOf(id *int, lookUp func(int) string) value.Value {
	if id == nil {
		return value.Str("")
	}
	if name := lookUp(*id); name != strconv.Itoa(*id) {
		return value.Str(name)
	}
	return value.Int(*id)
}

// glob is a shell's: a wildcard does not match a leading dot.
func glob(machine *host.Reader, pattern string) []string {
	matches, _ := machine.Glob(strings.ReplaceAll(pattern, "[!", "[^")) // a malformed pattern matches nothing
	dots := strings.Count("/"+pattern, "/.")
	return slices.DeleteFunc(matches, func(path string) bool { return strings.Count("/"+path, "/.") > dots })
}

func stats(c states.Caller, a *statsArgs) (*value.Dict, error) {
	found := a.look(c)
	if !found.own.Exists() {
		return nil, fmt.Errorf("Path not found: %s", found.path)
	}
	info := found.info(a.Follow)
	all := value.DictOf(
		value.Pair("inode", value.Int(info.Inode)), value.Pair("uid", value.Int(info.UID)), value.Pair("gid", value.Int(info.GID)),
		value.Pair("group", nameOf(&info.GID, c.Host.GroupName)), value.Pair("user", nameOf(&info.UID, c.Host.UserName)),
		value.Pair("atime", seconds(info.Accessed)), value.Pair("mtime", seconds(info.Modified)), value.Pair("ctime", seconds(info.Changed)),
		value.Pair("size", value.Int(info.Size)), value.Pair("mode", value.Str(info.Mode.String())))
	if a.HashType != "" {
		sum, err := source.DigestFile(c.Host.Reader, a.HashType, found.path)
		if err != nil {
			return nil, err
		}
		all.Set("sum", value.Str(sum))
	}
	all.Set("type", value.Str(info.Kind()))
	// A link that brine would not follow is its own target.
	resolved, _ := c.Host.Resolve(found.path)
	all.Set("target", value.Str(cmp.Or(resolved, found.path)))
	return all, nil
}

func seconds(t time.Time) value.Value {
	return value.Float(float64(t.Unix()) + float64(t.Nanosecond())/1e9)
}

func lstat(_ context.Context, c states.Caller, a *located) (value.Value, error) {
	found := a.look(c)
	info := found.own
	if !info.Exists() {
		return value.NewDict(0), nil
	}
	return value.DictOf(
		value.Pair("st_atime", seconds(info.Accessed)), value.Pair("st_ctime", seconds(info.Changed)), value.Pair("st_gid", value.Int(info.GID)),
		value.Pair("st_mode", value.Int(info.RawMode())), value.Pair("st_mtime", seconds(info.Modified)),
		value.Pair("st_nlink", value.Int(c.Host.Names(found.path))), value.Pair("st_size", value.Int(info.Size)), value.Pair("st_uid", value.Int(info.UID))), nil
}

func fileSystem(_ context.Context, c states.Caller, a *located) (value.Value, error) {
	const flagsAreValid = 0x20 // set by the kernel, and hidden by statvfs
	fs, err := c.Host.FileSystem(a.path(c))
	if err != nil {
		return nil, fmt.Errorf("Could not statvfs '%s': %w", a.Path, err)
	}
	return value.DictOf(
		value.Pair("f_bavail", value.Int(fs.Bavail)), value.Pair("f_bfree", value.Int(fs.Bfree)), value.Pair("f_blocks", value.Int(fs.Blocks)),
		value.Pair("f_bsize", value.Int(fs.Bsize)), value.Pair("f_favail", value.Int(fs.Ffree)), value.Pair("f_ffree", value.Int(fs.Ffree)),
		value.Pair("f_files", value.Int(fs.Files)), value.Pair("f_flag", value.Int(fs.Flags&^flagsAreValid)),
		value.Pair("f_frsize", value.Int(fs.Frsize)), value.Pair("f_namemax", value.Int(fs.Namelen))), nil
}

func access(_ context.Context, c states.Caller, a *accessArgs) (value.Value, error) {
	use, known := map[string]host.Mode{"f": 0, "x": 1, "w": 2, "r": 4}[a.Mode]
	if !known {
		return nil, errors.New("Invalid mode specified.")
	}
	return value.Bool(c.Host.Permits(a.path(c), use)), nil
}

func readlink(_ context.Context, c states.Caller, a *readlinkArgs) (value.Value, error) {
	found, read := a.look(c), c.Host.Readlink
	if !found.own.IsLink() {
		return nil, fmt.Errorf("A valid link was not specified: %s", found.path)
	}
	if a.Canonicalize {
		read = c.Host.Resolve
	}
	target, err := read(filepath.Clean(found.path))
	return value.Str(target), err
}

func readdir(_ context.Context, c states.Caller, a *located) (value.Value, error) {
	children, err := c.Host.ReadDir(a.path(c))
	names := []string{".", ".."}
	for _, child := range children {
		names = append(names, child.Name())
	}
	return value.Strs(names), err
}

func diskUsage(_ context.Context, c states.Caller, a *located) (value.Value, error) {
	top := a.look(c)
	if top.IsRegular() {
		return value.Int(top.Size), nil
	}
	var total int64
	counted := map[[2]uint64]bool{}
	err := walk(c.Host.Reader, top.path, func(found entry, _ int) error {
		if identity := [2]uint64{found.Device, found.Inode}; !found.IsDir() && !counted[identity] {
			counted[identity] = true
			total += found.Size
		}
		return nil
	})
	return value.Int(total), err
}

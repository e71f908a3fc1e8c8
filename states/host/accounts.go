package host

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const directoryTimeout = 30 * time.Second

// User is an entry of the passwd database.
type User struct {
	Name               string
	UID, GID           int
	GECOS, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name    string
	GID     int
	Members []string
}

// User looks a user up by name or by number. It returns nil if there is none.
func (r *Reader) User(nameOrID string) (*User, error) { return users.find(r, nameOrID) }

// Group looks a group up by name or by number. It returns nil if there is none.
func (r *Reader) Group(nameOrID string) (*Group, error) { return groups.find(r, nameOrID) }

// Users lists the local users.
func (r *Reader) Users() ([]*User, error) {
	local, err := users.local(r)
	return local.all, err
}

// Groups lists the local groups.
func (r *Reader) Groups() ([]*Group, error) {
	local, err := groups.local(r)
	return local.all, err
}

// UserName returns the name of uid, or its digits if it has none.
func (r *Reader) UserName(uid int) string {
	if user, _ := r.User(strconv.Itoa(uid)); user != nil {
		return user.Name
	}
	return strconv.Itoa(uid)
}

// GroupName returns the name of gid, or its digits if it has none.
func (r *Reader) GroupName(gid int) string {
	if group, _ := r.Group(strconv.Itoa(gid)); group != nil {
		return group.Name
	}
	return strconv.Itoa(gid)
}

// GroupIDs lists the groups that user belongs to, the primary one first.
func (r *Reader) GroupIDs(user *User) ([]int, error) {
	memberships, err := FileMemo(r, "memberships", "/etc/group", func() (map[string][]int, error) {
		all, err := r.Groups()
		byUser := map[string][]int{}
		for _, group := range all {
			for _, member := range group.Members {
				byUser[member] = append(byUser[member], group.GID)
			}
		}
		return byUser, err
	})
	if err != nil {
		return nil, err
	}
	remote, err := r.askDirectory("group", "initgroups", user.Name)
	others := slices.Clone(memberships[user.Name])
	for field := range strings.FieldsSeq(strings.TrimPrefix(remote, user.Name)) {
		if gid, err := strconv.Atoi(field); err == nil {
			others = append(others, gid)
		}
	}
	ids := []int{user.GID}
	for _, gid := range others {
		if !slices.Contains(ids, gid) {
			ids = append(ids, gid)
		}
	}
	return ids, err
}

// database is passwd or group: lines whose first field is a name and whose third is a number.
type database[T any] struct {
	name   string
	fields int
	build  func(fields []string, id int) *T
}

type table[T any] struct {
	all   []*T
	byKey map[string]*T
}

var (
	users = database[User]{"passwd", 7, func(f []string, uid int) *User {
		gid, _ := strconv.Atoi(f[3])
		return &User{Name: f[0], UID: uid, GID: gid, GECOS: f[4], Home: f[5], Shell: f[6]}
	}}
	groups = database[Group]{"group", 4, func(f []string, gid int) *Group {
		return &Group{Name: f[0], GID: gid, Members: strings.FieldsFunc(f[3], func(c rune) bool { return c == ',' })}
	}}
)

func (d database[T]) parse(text string) table[T] {
	t := table[T]{byKey: map[string]*T{}}
	for line := range strings.SplitSeq(text, "\n") {
		fields := strings.Split(line, ":")
		if len(fields) < d.fields {
			continue
		}
		id, err := strconv.Atoi(fields[2])
		if err != nil {
			continue
		}
		entry := d.build(fields, id)
		t.all = append(t.all, entry)
		for _, key := range []string{fields[0], fields[2]} {
			if t.byKey[key] == nil {
				t.byKey[key] = entry
			}
		}
	}
	return t
}

func (d database[T]) local(r *Reader) (table[T], error) {
	path := "/etc/" + d.name
	return FileMemo(r, path, path, func() (table[T], error) {
		text, err := r.ReadFile(path)
		return d.parse(string(text)), err
	})
}

func (d database[T]) find(r *Reader, key string) (*T, error) {
	local, err := d.local(r)
	if entry := local.byKey[key]; entry != nil || err != nil {
		return entry, err
	}
	line, err := r.askDirectory(d.name, d.name, key)
	return d.parse(line).byKey[key], err
}

// askDirectory asks getent, if nsswitch.conf gives the database a source such
// as LDAP. A static binary cannot load NSS modules itself.
func (r *Reader) askDirectory(database, query, key string) (string, error) {
	if key == "" || !r.hasDirectory(database) {
		return "", nil
	}
	return Memo(r, "getent "+query+" "+key, func() (string, error) {
		out, err := r.Query(context.Background(), Command{Args: []string{"getent", "--", query, key}, Timeout: directoryTimeout})
		if err != nil {
			return "", fmt.Errorf("looking up %s: %w", key, err)
		}
		return out.Stdout, nil
	})
}

func (r *Reader) hasDirectory(database string) bool {
	const path = "/etc/nsswitch.conf"
	remote, _ := FileMemo(r, path, path, func() (map[string]bool, error) {
		text, _ := r.ReadFile(path)
		remote := map[string]bool{}
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(line, "#")
			name, sources, _ := strings.Cut(line, ":")
			remote[strings.TrimSpace(name)] = slices.ContainsFunc(strings.Fields(sources), func(source string) bool {
				return source != "files" && source != "systemd" && source != "compat" && !strings.HasPrefix(source, "[")
			})
		}
		return remote, nil
	})
	return remote[database]
}

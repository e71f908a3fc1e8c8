package user

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// gecos is the comma-separated parts of a user's description.
type gecos [5]string

var gecosNames = gecos{"fullname", "roomnumber", "workphone", "homephone", "other"}

func (g gecos) String() string { return strings.TrimRight(strings.Join(g[:], ","), ",") }

// account is a user as the machine has it.
type account struct {
	*host.User
	gecos gecos
	// groups is sorted, and includes the primary group.
	groups []string
}

// find returns nil if no user has that name.
func find(r *host.Reader, name string) (*account, error) {
	user, err := r.User(name)
	if user == nil || user.Name != name {
		return nil, err
	}
	found := &account{User: user}
	copy(found.gecos[:], strings.SplitN(user.GECOS, ",", len(found.gecos)))
	if found.groups, err = groupNames(r, user); err != nil {
		return nil, err
	}
	return found, nil
}

// groupNames gives every name of a number that several groups share.
func groupNames(r *host.Reader, user *host.User) ([]string, error) {
	byID, err := host.FileMemo(r, "group names", "/etc/group", func() (map[int][]string, error) {
		groups, err := r.Groups()
		byID := make(map[int][]string, len(groups))
		for _, group := range groups {
			byID[group.GID] = append(byID[group.GID], group.Name)
		}
		return byID, err
	})
	ids, idErr := r.GroupIDs(user)
	var names []string
	for _, id := range ids {
		if local := byID[id]; local != nil {
			names = append(names, local...)
		} else if remote, _ := r.Group(strconv.Itoa(id)); remote != nil {
			names = append(names, remote.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cmp.Or(err, idErr)
}

// groupID returns the number of a group given by name or by number, or -1 for an unknown name.
func groupID(r *host.Reader, nameOrID string) int {
	if id, err := strconv.Atoi(nameOrID); err == nil {
		return id
	}
	if group, _ := r.Group(nameOrID); group != nil {
		return group.GID
	}
	return -1
}

func (a *account) describe(r *host.Reader) *value.Dict {
	if a == nil {
		return value.NewDict(0)
	}
	info := value.DictOf(value.Pair("gid", value.Int(a.GID)), value.Pair("groups", value.Strs(a.groups)))
	info.Update(kit.Texts("home", a.Home, "name", a.Name, "passwd", kit.PasswordField(r, "/etc/passwd", a.Name), "shell", a.Shell))
	info.Set("uid", value.Int(a.UID))
	for i, name := range gecosNames {
		info.Set(name, value.Str(a.gecos[i]))
	}
	return info
}

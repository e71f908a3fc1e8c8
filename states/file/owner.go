package file

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// account is a user or a group, by name or number. Changes repeat it as it was written.
type account struct {
	name  string
	given value.Value
}

func (a *account) DecodeArg(v value.Value) (err error) {
	if v != value.Bool(false) {
		a.given = v
		a.name, err = args.Text(v)
	}
	return err
}

func named(name string) account { return account{name, value.Str(name)} }

// number returns the ID of an account that is given as one, and so need not exist.
func (a account) number() *int {
	if id, err := strconv.ParseUint(a.name, 10, 32); err == nil {
		return new(int(id))
	}
	return nil
}

func (a account) uid(machine *host.Reader) (*int, error) {
	if a.name == "" {
		return nil, nil
	}
	user, err := machine.User(a.name)
	if user == nil {
		return a.number(), err
	}
	return &user.UID, nil
}

func (a account) gid(machine *host.Reader) (*int, error) {
	if a.name == "" {
		return nil, nil
	}
	group, err := machine.Group(a.name)
	if group == nil {
		return a.number(), err
	}
	return &group.GID, nil
}

// ownership is the arguments that name an owner.
type ownership struct {
	User  account `arg:"user" doc:"The owner, by name or number."`
	Group account `arg:"group" doc:"The group, by name or number."`
	Owner account `arg:"owner" doc:"Stands in for user."`
}

// metadata is a wanted owner and mode.
type metadata struct {
	host.Attrs
	user, group account
}

// want looks the accounts up. One that does not exist is left for unknown to report.
func (o *ownership) want(machine *host.Reader, mode *host.Mode) (metadata, error) {
	m := metadata{user: o.user(), group: o.Group}
	var userErr, groupErr error
	m.UID, userErr = m.user.uid(machine)
	m.GID, groupErr = m.group.gid(machine)
	m.Mode = mode
	return m, cmp.Or(userErr, groupErr)
}

func (o *ownership) user() account {
	if o.User.name == "" {
		return o.Owner
	}
	return o.User
}

// wantWhole is want for states whose owner defaults to brine's user, and whose
// group defaults to the owner's.
func (o ownership) wantWhole(machine *host.Reader, mode *host.Mode) (metadata, error) {
	if o.user().name == "" {
		o.User = self(machine).user
	}
	if o.Group.name == "" {
		if o.Group = self(machine).group; o.user().name != self(machine).user.name {
			if user, _ := machine.User(o.user().name); user != nil {
				o.Group = named(machine.GroupName(user.GID))
			}
		}
	}
	return o.want(machine, mode)
}

// self is who owns the files that brine makes.
func self(machine *host.Reader) *metadata {
	return host.Once(machine, "file.self", func() *metadata {
		uid, gid := machine.UID(), machine.GID()
		return &metadata{host.Attrs{UID: &uid, GID: &gid}, named(machine.UserName(uid)), named(machine.GroupName(gid))}
	})
}

// fresh describes a file that brine has just made with mode. A new file's changes count from it.
func fresh(machine *host.Reader, mode host.Mode) host.Info {
	return host.Info{UID: machine.UID(), GID: machine.GID(), Mode: mode}
}

func (m *metadata) lacksUser() bool  { return m.user.name != "" && m.UID == nil }
func (m *metadata) lacksGroup() bool { return m.group.name != "" && m.GID == nil }

// unknown is the error of an account that does not exist, or nil.
func (m *metadata) unknown() error {
	return m.complain("User %s is not available ", "Group %s is not available", "%s%s")
}

// unknownToLink is unknown in the words of the states that make links.
func (m *metadata) unknownToLink() error {
	return m.complain("User %s does not exist", "Group %s does not exist", "%s. %s.")
}

func (m *metadata) complain(ofUser, ofGroup, ofBoth string) error {
	switch {
	case m.lacksUser() && m.lacksGroup():
		return missing(states.KindUser, m.user.name, fmt.Sprintf(fmt.Sprintf(ofBoth, ofUser, ofGroup), m.user.name, m.group.name))
	case m.lacksUser():
		return missing(states.KindUser, m.user.name, fmt.Sprintf(ofUser, m.user.name))
	case m.lacksGroup():
		return missing(states.KindGroup, m.group.name, fmt.Sprintf(ofGroup, m.group.name))
	}
	return nil
}

// differences returns what must change in a file, or nil.
func (m *metadata) differences(info host.Info) *value.Dict {
	var entries []value.Entry
	if m.lacksUser() || m.UID != nil && *m.UID != info.UID {
		entries = append(entries, value.Pair("user", m.user.given))
	}
	if m.lacksGroup() || m.GID != nil && *m.GID != info.GID {
		entries = append(entries, value.Pair("group", m.group.given))
	}
	if m.Mode != nil && *m.Mode != info.Mode && !info.IsLink() {
		entries = append(entries, value.Pair("mode", value.Str(m.Mode.String())))
	}
	if entries == nil {
		return nil
	}
	return value.DictOf(entries...)
}

// withMode returns the owner with another mode.
func (m metadata) withMode(mode *host.Mode) metadata {
	m.Mode = mode
	return m
}

// forParents returns the owner and mode of the folders that makedirs makes for
// a file. Unless they have a mode of their own, whoever has any access to the
// file may enter them.
func (m *metadata) forParents(mode *host.Mode) host.Attrs {
	if mode == nil && m.Mode != nil {
		mode = new(*m.Mode & 0o777)
		for _, class := range []host.Mode{0o700, 0o070, 0o007} {
			if *mode&class != 0 {
				*mode |= class & 0o111
			}
		}
	}
	return m.withMode(mode).Attrs
}

// fileMode is a mode, or "keep" for the source's.
type fileMode struct {
	bits *host.Mode
	keep bool
}

func (m *fileMode) DecodeArg(v value.Value) error {
	if text, _ := value.AsString(v); strings.EqualFold(text, "keep") {
		m.keep = true
		return nil
	}
	m.bits = new(host.Mode)
	return m.bits.DecodeArg(v)
}

// isPrivate reports whether other users cannot read a file, now or once it has mode.
func isPrivate(info host.Info, mode *host.Mode) bool {
	const worldReadable = 0o004
	return info.Exists() && info.Mode&worldReadable == 0 || mode != nil && *mode&worldReadable == 0
}

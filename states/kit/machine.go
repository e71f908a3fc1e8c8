package kit

import (
	"cmp"
	"fmt"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Program returns the path of a program, or a *states.Missing.
func Program(r *host.Reader, name string) (string, error) {
	if path, ok := r.LookPath(name); ok {
		return path, nil
	}
	return "", Missing(states.KindProgram, name, "The program %s was not found: install the package that holds it first", name)
}

// User returns a user, or a *states.Missing.
func User(r *host.Reader, name string) (*host.User, error) {
	user, err := r.User(name)
	if user == nil {
		return nil, cmp.Or(err, Missing(states.KindUser, name, "User %s does not exist", name))
	}
	return user, nil
}

// OwnedBy returns the Attrs that give a file to a user. With no name, they change nothing.
func OwnedBy(r *host.Reader, name string) (host.Attrs, error) {
	if name == "" {
		return host.Attrs{}, nil
	}
	user, err := User(r, name)
	if err != nil {
		return host.Attrs{}, err
	}
	return host.Attrs{UID: &user.UID}, nil
}

// Missing returns a *states.Missing.
func Missing(kind states.Kind, name, format string, a ...any) error {
	return &states.Missing{Resource: states.Resource{Kind: kind, Name: name}, Message: fmt.Sprintf(format, a...)}
}

// PasswordField returns the second field of name's line in /etc/passwd or /etc/group.
// An account from a directory has no line there, and gets the usual placeholder.
func PasswordField(r *host.Reader, path, name string) string {
	if records, _ := Records(r, path); len(records[name]) > 1 {
		return records[name][1]
	}
	return "*"
}

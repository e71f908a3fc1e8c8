package user

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type listing struct {
	Refresh bool `arg:"refresh" doc:"Makes no difference: the list is always current."`
}

type deletion struct {
	named
	Remove bool `arg:"remove" doc:"Delete the home folder and the mail spool too."`
	Force  bool `arg:"force" doc:"Remove a user who is logged in."`
}

type newShell struct {
	named
	Shell string `arg:"shell,required" doc:"The login shell."`
}

type newGroups struct {
	named
	Groups []string `arg:"groups,required" doc:"The groups, as a list or with commas between them."`
	Append bool     `arg:"append" doc:"Stay in the groups that are not listed."`
}

type newPassword struct {
	named
	Password string `arg:"password,required" doc:"The password's hash."`
}

type hashing struct {
	Password  string `arg:"password,required" doc:"The clear text."`
	Salt      string `arg:"crypt_salt" doc:"The salt. The default is random."`
	Algorithm string `arg:"algorithm" doc:"sha512, sha256 or md5."`
}

type saltFirst struct {
	Salt      string `arg:"crypt_salt" doc:"The salt. The default is random."`
	Password  string `arg:"password" doc:"The clear text."`
	Algorithm string `arg:"algorithm" doc:"sha512, sha256 or md5."`
}

func userFunctions() []states.Function {
	return []states.Function{
		states.Func("user.info", "Describes a user. The mapping is empty if there is none.", named{},
			func(_ context.Context, c states.Caller, a *named) (value.Value, error) {
				account, err := find(c.Host.Reader, a.Name)
				return account.describe(c.Host.Reader), err
			}),
		states.Func("user.list_groups", "Lists a user's groups.", named{},
			func(_ context.Context, c states.Caller, a *named) (value.Value, error) {
				account, err := find(c.Host.Reader, a.Name)
				if account == nil {
					return value.NewList(), err
				}
				return value.Strs(account.groups), nil
			}),
		states.Func("user.primary_group", "Names a user's primary group.", named{},
			func(_ context.Context, c states.Caller, a *named) (value.Value, error) {
				user, err := kit.User(c.Host.Reader, a.Name)
				if err != nil {
					return nil, err
				}
				return value.Str(c.Host.GroupName(user.GID)), nil
			}),
		states.Func("user.list_users", "Lists the local users.", struct{}{}, listUsers),
		states.Func("user.getent", "Describes every local user.", listing{}, describeUsers),
		states.Func("user.delete", "Removes a user.", deletion{},
			func(ctx context.Context, c states.Caller, a *deletion) (value.Value, error) {
				_, acted, err := kit.Apply(ctx, c, &absent{a.named, a.Remove, a.Force})
				return value.Bool(acted), err
			}),
		states.Func("user.chshell", "Sets a user's login shell.", newShell{},
			func(ctx context.Context, c states.Caller, a *newShell) (value.Value, error) {
				return modify(ctx, c, &present{named: a.named, Shell: a.Shell})
			}),
		states.Func("user.chgroups", "Sets a user's groups.", newGroups{},
			func(ctx context.Context, c states.Caller, a *newGroups) (value.Value, error) {
				return modify(ctx, c, &present{named: a.named, Groups: kit.Commas(a.Groups...), RemoveGroups: !a.Append})
			}),
	}
}

func shadowFunctions() []states.Function {
	fixed := func(name, doc string, wanted present) states.Function {
		return states.Func(name, doc, named{}, func(ctx context.Context, c states.Caller, a *named) (value.Value, error) {
			state := wanted
			state.named = *a
			return modify(ctx, c, &state)
		})
	}
	return []states.Function{
		states.Func("shadow.info", "Returns a user's password hash and its ageing.", named{},
			func(_ context.Context, c states.Caller, a *named) (value.Value, error) {
				entry, err := readShadow(c.Host.Reader, a.Name)
				return entry.describe(), err
			}),
		states.Func("shadow.gen_password", "Hashes a password for /etc/shadow.", hashing{Algorithm: "sha512"}, generate),
		states.Func("random.shadow_hash", "Hashes a password for /etc/shadow, or a random one.", saltFirst{Algorithm: "sha512"},
			func(ctx context.Context, c states.Caller, a *saltFirst) (value.Value, error) {
				return generate(ctx, c, &hashing{cmp.Or(a.Password, rand.Text()), a.Salt, a.Algorithm})
			}),
		states.Func("shadow.set_password", "Sets a user's password hash.", newPassword{},
			func(ctx context.Context, c states.Caller, a *newPassword) (value.Value, error) {
				return modify(ctx, c, &present{named: a.named, Password: a.Password, EnforcePassword: true})
			}),
		fixed("shadow.del_password", "Empties a user's password.", present{EmptyPassword: true}),
		fixed("shadow.lock_password", "Locks a user's password.", present{PasswordLock: new(true)}),
		fixed("shadow.unlock_password", "Unlocks a user's password.", present{PasswordLock: new(false)}),
	}
}

// modify converges a user who must exist already.
func modify(ctx context.Context, c states.Caller, wanted *present) (value.Value, error) {
	if _, err := kit.User(c.Host.Reader, wanted.Name); err != nil {
		return nil, err
	}
	return kit.Ensure(ctx, c, wanted)
}

func listUsers(_ context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
	users, err := c.Host.Users()
	names := make([]string, len(users))
	for i, user := range users {
		names[i] = user.Name
	}
	slices.Sort(names)
	return value.Strs(names), err
}

func describeUsers(_ context.Context, c states.Caller, _ *listing) (value.Value, error) {
	users, err := c.Host.Users()
	all := value.NewList()
	for _, user := range users {
		account, err := find(c.Host.Reader, user.Name)
		if err != nil {
			return nil, err
		}
		all.Items = append(all.Items, account.describe(c.Host.Reader))
	}
	return all, err
}

func generate(_ context.Context, _ states.Caller, a *hashing) (value.Value, error) {
	for _, scheme := range schemes {
		if scheme.name != a.Algorithm {
			continue
		}
		var salt []byte
		if a.Salt != "" {
			salt = []byte(scheme.prefix + a.Salt)
		}
		hash, err := scheme.crypter().Generate([]byte(a.Password), salt)
		return value.Str(hash), err
	}
	return nil, fmt.Errorf("the algorithm '%s' is not supported: use sha512, sha256 or md5", a.Algorithm)
}

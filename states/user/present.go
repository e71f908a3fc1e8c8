package user

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type present struct {
	named
	UID             *int     `arg:"uid" doc:"The user's number. The default is the next free one."`
	GID             string   `arg:"gid" doc:"The primary group, by name or number."`
	UserGroup       *bool    `arg:"usergroup" doc:"Whether the primary group is one with the user's name."`
	Groups          []string `arg:"groups" doc:"The other groups, which must exist."`
	OptionalGroups  []string `arg:"optional_groups" doc:"Further groups, joined if they exist."`
	RemoveGroups    bool     `arg:"remove_groups" doc:"Leave the groups that are not listed, if any list is given."`
	Home            string   `arg:"home" doc:"The home folder. A change moves no files."`
	CreateHome      bool     `arg:"createhome" doc:"Create the home folder if it is missing."`
	Password        string   `arg:"password" doc:"The password's hash, as /etc/shadow holds it."`
	HashPassword    bool     `arg:"hash_password" doc:"Take password as clear text, and hash it with SHA-512."`
	EnforcePassword bool     `arg:"enforce_password" doc:"Replace a password that is already set."`
	EmptyPassword   bool     `arg:"empty_password" doc:"Let the user log in with no password."`
	Shell           string   `arg:"shell" doc:"The login shell."`
	Unique          bool     `arg:"unique" doc:"Refuse a number that another user has."`
	System          bool     `arg:"system" doc:"Number a new user from the system range."`
	FullName        *string  `arg:"fullname" doc:"The full name, in the GECOS field."`
	RoomNumber      *string  `arg:"roomnumber" doc:"The room, in the GECOS field."`
	WorkPhone       *string  `arg:"workphone" doc:"The work telephone, in the GECOS field."`
	HomePhone       *string  `arg:"homephone" doc:"The home telephone, in the GECOS field."`
	Other           *string  `arg:"other" doc:"The rest of the GECOS field."`
	Date            *int     `arg:"date" doc:"The day of the last password change, counted from 1970."`
	MinDays         *int     `arg:"mindays" doc:"The fewest days between password changes."`
	MaxDays         *int     `arg:"maxdays" doc:"The most days between password changes."`
	InactDays       *int     `arg:"inactdays" doc:"Days from a password's expiry until the account locks."`
	WarnDays        *int     `arg:"warndays" doc:"Days of warning before a password expires."`
	Expire          int      `arg:"expire" doc:"The day that the account expires, counted from 1970; -1 for never."`
	NoLogInit       bool     `arg:"nologinit" doc:"Keep a new user out of the lastlog and faillog files."`
	AllowUIDChange  bool     `arg:"allow_uid_change" doc:"Allow a change of an existing user's number."`
	AllowGIDChange  bool     `arg:"allow_gid_change" doc:"Allow a change of an existing user's primary group."`
	PasswordLock    *bool    `arg:"password_lock" doc:"Lock the password, or unlock it."`
}

func newPresent(name string) *present {
	return &present{named: named{name}, RemoveGroups: true, CreateHome: true, EnforcePassword: true, Unique: true}
}

func (p *present) gecosParts() [len(gecosNames)]*string {
	return [...]*string{p.FullName, p.RoomNumber, p.WorkPhone, p.HomePhone, p.Other}
}

func (p *present) ages() [len(ageFields)]*int {
	var expire *int
	if p.Expire != 0 {
		expire = &p.Expire
	}
	return [...]*int{p.Date, p.MinDays, p.MaxDays, p.WarnDays, p.InactDays, expire}
}

// fieldBreaks would end a field of /etc/passwd or /etc/shadow.
const fieldBreaks = ":\n\r\x00"

func (p *present) Validate() error {
	for i, part := range p.gecosParts() {
		if part == nil {
			continue
		}
		if gecosNames[i] != "other" && strings.Contains(*part, ",") {
			return fmt.Errorf("Unsupported char ',' in %s", *part)
		}
		if err := kit.Without(fieldBreaks, gecosNames[i], *part); err != nil {
			return err
		}
	}
	if err := kit.Without(fieldBreaks, "password", p.Password); err != nil && !p.HashPassword {
		return err
	}
	return cmp.Or(p.named.Validate(), kit.AccountName("gid", p.GID),
		kit.AccountName("groups", p.Groups...), kit.AccountName("optional_groups", p.OptionalGroups...),
		kit.Without(fieldBreaks, "home", p.Home), kit.Without(fieldBreaks, "shell", p.Shell))
}

func (p *present) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	groups, err := p.listedGroups(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	current, err := find(env.Host, p.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if current == nil {
		return states.Plan{Preview: "User " + p.Name + " set to be added", Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			return p.create(ctx, w, groups)
		}}, nil
	}
	diff, err := p.compare(env.Host, current, groups)
	if err != nil || len(diff.lines) == 0 {
		return states.Plan{Comment: "User " + p.Name + " is present and up to date"}, err
	}
	return states.Plan{
		Preview: "The following user attributes are set to be changed:\n" + kit.Join(diff.lines),
		Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			return p.update(ctx, w, current, diff)
		},
	}, nil
}

// listedGroups returns groups and the optional groups that exist, or nil if that leaves no list.
func (p *present) listedGroups(r *host.Reader) ([]string, error) {
	listed := slices.Clone(p.Groups)
	var missing []string
	for i, name := range slices.Concat(p.Groups, p.OptionalGroups) {
		group, err := r.Group(name)
		switch optional := i >= len(p.Groups); {
		case err != nil:
			return nil, err
		case optional && group != nil:
			listed = append(listed, name)
		case !optional && group == nil:
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return nil, kit.Missing(states.KindGroup, missing[0], "The following group(s) are not present: %s", strings.Join(missing, ","))
	}
	return listed, nil
}

func (p *present) update(ctx context.Context, w *host.Writer, before *account, diff *difference) (states.Outcome, error) {
	info := before.describe(w.Reader)
	secrets, err := readShadow(w.Reader, p.Name)
	if err != nil {
		return states.Outcome{}, err
	}
	failure := diff.action(p.Name).Or("These values could not be changed")(ctx, w)
	after, findErr := find(w.Reader, p.Name)
	newSecrets, shadowErr := readShadow(w.Reader, p.Name)
	changes := changed(info, after.describe(w.Reader))
	changes.Update(changed(secrets.describe(), newSecrets.describe()))
	if secrets.hash != newSecrets.hash {
		changes.Set("passwd", value.Str(redacted))
	}
	return states.Outcome{Comment: "Updated user " + p.Name, Changes: changes}, cmp.Or(failure, findErr, shadowErr)
}

func changed(before, after *value.Dict) *value.Dict {
	changes := value.NewDict(0)
	for key, v := range after.All() {
		if !value.Equal(before.GetKey(key), v) {
			changes.SetKey(key, v)
		}
	}
	return changes
}

func (p *present) create(ctx context.Context, w *host.Writer, groups []string) (states.Outcome, error) {
	if err := kit.Run(p.useradd(w.Reader, groups)...).Or("Failed to create new user %s", p.Name)(ctx, w); err != nil {
		return states.Outcome{}, err
	}
	created, err := find(w.Reader, p.Name)
	outcome := states.Outcome{Comment: "New user " + p.Name + " created", Changes: created.describe(w.Reader)}
	outcome.Changes.Update(p.creationChanges())
	var diff difference
	if err = cmp.Or(err, p.compareShadow(w.Reader, &diff)); err != nil {
		return outcome, err
	}
	return outcome, diff.action(p.Name).Or("User %s created but failed to set its password", p.Name)(ctx, w)
}

func (p *present) useradd(r *host.Reader, groups []string) []string {
	own := p.UserGroup != nil && *p.UserGroup
	primary := p.GID
	if primary == "" && !own && slices.Contains(groups, p.Name) {
		primary = p.Name // useradd would try to create that group again
	}
	argv := withFlags([]string{"useradd"},
		flag{"-U", own && primary == ""}, flag{"-N", p.UserGroup != nil && !own},
		flag{"-m", p.CreateHome}, flag{"-M", !p.CreateHome},
		flag{"-l", p.NoLogInit}, flag{"-o", !p.Unique && p.UID != nil}, flag{"-r", p.System})
	option := func(name, text string) {
		if text != "" {
			argv = append(argv, name, text)
		}
	}
	if p.UID != nil {
		option("-u", strconv.Itoa(*p.UID))
	}
	if len(groups) != 1 || groupID(r, groups[0]) != groupID(r, primary) {
		option("-G", strings.Join(groups, ","))
	}
	option("-g", primary)
	option("-d", p.Home)
	option("-s", p.Shell)
	option("-c", p.over(gecos{}).String())
	return append(argv, p.Name)
}

// over returns current with the parts that the state sets.
func (p *present) over(current gecos) gecos {
	for i, part := range p.gecosParts() {
		if part != nil {
			current[i] = *part
		}
	}
	return current
}

// creationChanges is what Salt reports of a new user, over its description.
func (p *present) creationChanges() *value.Dict {
	changes := value.NewDict(0)
	if !p.CreateHome {
		changes.Set("home", value.Str(""))
	}
	if p.EmptyPassword {
		changes.Set("password", value.Str(""))
	} else if p.Password != "" {
		changes.Set("password", value.Str(redacted))
	}
	for i, days := range p.ages() {
		if days != nil && (*days != 0 || days == p.Date) {
			changes.Set(ageFields[i].argument, value.Int(*days))
		}
	}
	return changes
}

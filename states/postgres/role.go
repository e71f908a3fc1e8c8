package postgres

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const (
	rolesQuery = `SELECT rolname AS name, rolsuper AS superuser, rolinherit AS inherit, rolcreaterole AS createrole, rolcreatedb AS createdb,
  rolcanlogin AS login, rolreplication AS replication,
  ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = pg_roles.oid) AS groups FROM pg_roles`
	passwordsQuery = `SELECT rolname AS name, rolpassword AS verifier FROM pg_authid`
)

type roleRow struct {
	Superuser, Inherit, CreateRole, CreateDB, Login, Replication bool
	Groups                                                       []string
}

type role struct {
	Name            string   `arg:"name,required" doc:"The role."`
	Password        string   `arg:"password" doc:"Its password, in plain text or already hashed. Only a hash reaches the server."`
	DefaultPassword string   `arg:"default_password" doc:"A password to set only when the role is created."`
	RefreshPassword bool     `arg:"refresh_password" doc:"Set the password on every run, for servers that hide the stored one."`
	Encrypted       string   `arg:"encrypted" doc:"md5 or True hashes with MD5. The default is scram-sha-256."`
	ValidUntil      string   `arg:"valid_until" doc:"When the password expires."`
	Groups          []string `arg:"groups" doc:"Roles that it must be a member of: a list, or text with commas."`
	Superuser       *bool    `arg:"superuser" doc:"Whether it is a superuser."`
	CreateDB        *bool    `arg:"createdb" doc:"Whether it can create databases."`
	CreateRoles     *bool    `arg:"createroles" doc:"Whether it can create roles."`
	Inherit         *bool    `arg:"inherit" doc:"Whether it has the rights of its groups."`
	Login           *bool    `arg:"login" doc:"Whether it can log in."`
	Replication     *bool    `arg:"replication" doc:"Whether it can start replication."`
	server

	// noun is User or Group.
	noun string
}

func (s *role) Validate() error {
	s.Groups = kit.Commas(s.Groups...)
	return kit.Line("name", append([]string{s.Name, s.ValidUntil}, s.Groups...)...)
}

func (s *role) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	all, err := rows[roleRow](ctx, env.Host, &s.server, rolesQuery)
	if err != nil {
		return states.Plan{}, err
	}
	have, exists := all[s.Name], all[s.Name] != nil
	if !exists {
		have = &roleRow{Inherit: true, Login: s.noun == "User"}
	}
	updates := value.NewDict(0)
	options := s.switches(have, updates)
	secrets, err := s.credentials(ctx, env.Host, exists, updates)
	if err != nil {
		return states.Plan{}, err
	}
	statements := []string{"BEGIN", "ALTER ROLE " + identifier(s.Name) + " WITH" + options + secrets}
	lacking := slices.DeleteFunc(slices.Clone(s.Groups), func(group string) bool { return slices.Contains(have.Groups, group) })
	for _, group := range lacking {
		statements = append(statements, "GRANT "+identifier(group)+" TO "+identifier(s.Name))
		updates.Set("groups", value.Strs(lacking))
	}
	statements = append(statements, "COMMIT")
	title, lower := s.noun+" "+s.Name, strings.ToLower(s.noun)+" "+s.Name
	if !exists {
		statements[1] = "CREATE " + strings.ToUpper(s.noun) + strings.TrimPrefix(statements[1], "ALTER ROLE")
		return kit.Act(title+" is set to be created", "The "+lower+" has been created",
			kit.Texts(s.Name, "Present"), s.execute(statements...)), nil
	}
	if updates.Len() == 0 {
		return kit.Settled("%s is already present", title), nil
	}
	plan := kit.Foretell(title+" is set to be updated", "The "+lower+" has been updated", kit.Change(s.Name, updates), s.execute(statements...))
	if s.RefreshPassword && updates.Len() == 1 {
		plan.Motive = states.Always
	}
	return plan, nil
}

// switches returns the options for the yes-or-no attributes that differ.
func (s *role) switches(have *roleRow, updates *value.Dict) string {
	var options strings.Builder
	for _, attribute := range []struct {
		argument, keyword string
		wanted            *bool
		have              bool
	}{
		{"superuser", "SUPERUSER", s.Superuser, have.Superuser}, {"createdb", "CREATEDB", s.CreateDB, have.CreateDB},
		{"createroles", "CREATEROLE", s.CreateRoles, have.CreateRole}, {"inherit", "INHERIT", s.Inherit, have.Inherit},
		{"login", "LOGIN", s.Login, have.Login}, {"replication", "REPLICATION", s.Replication, have.Replication},
	} {
		if attribute.wanted == nil || *attribute.wanted == attribute.have {
			continue
		}
		updates.Set(attribute.argument, value.Bool(*attribute.wanted))
		if options.WriteString(" "); attribute.have {
			options.WriteString("NO")
		}
		options.WriteString(attribute.keyword)
	}
	return options.String()
}

// credentials returns the options for a password and an expiry that differ.
func (s *role) credentials(ctx context.Context, machine *host.Reader, exists bool, updates *value.Dict) (string, error) {
	password, validUntil := s.Password, s.ValidUntil
	if !exists {
		password = cmp.Or(password, s.DefaultPassword)
	}
	if exists && password != "" && !s.RefreshPassword {
		stored, err := rows[struct{ Verifier string }](ctx, machine, &s.server, passwordsQuery)
		if err != nil {
			return "", err
		}
		if row := stored[s.Name]; row != nil && verifies(row.Verifier, s.Name, password) {
			password = ""
		}
	}
	if exists && validUntil != "" {
		same, err := rows[struct{}](ctx, machine, &s.server, "SELECT rolname AS name FROM pg_roles WHERE rolvaliduntil = "+literal(validUntil)+"::timestamptz")
		if err != nil {
			return "", err
		}
		if same[s.Name] != nil {
			validUntil = ""
		}
	}
	if validUntil != "" {
		updates.Set("valid_until", value.Str(validUntil))
	}
	options := clause("VALID UNTIL", validUntil, literal)
	if password == "" {
		return options, nil
	}
	updates.Set("password", value.Bool(true))
	verifier, err := newVerifier(s.Name, password, s.Encrypted == "md5" || s.Encrypted == "True")
	return options + clause("PASSWORD", verifier, literal), err
}

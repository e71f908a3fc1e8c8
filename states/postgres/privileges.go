package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

// securable is a type of object that privileges are granted on.
type securable struct {
	// privileges is what ALL stands for.
	privileges string
	// query selects the quoted name and the ACL of the objects that %[1]s names, in the schema %[2]s.
	query string
}

const relationsQuery = `SELECT c.oid::regclass::text, coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner))
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE (relname = %[1]s OR upper(%[1]s) = 'ALL') AND nspname = %[2]s AND `

func securables() map[string]securable {
	named := func(catalog, prefix, kind string) string {
		return strings.NewReplacer("CATALOG", catalog, "P_", prefix, "KIND", kind).Replace(
			"SELECT quote_ident(P_name), coalesce(P_acl, acldefault('KIND', P_owner)) FROM CATALOG WHERE P_name = %[1]s")
	}
	return map[string]securable{
		"table":      {"SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER", relationsQuery + "relkind IN ('r', 'p', 'v', 'm', 'f')"},
		"sequence":   {"SELECT UPDATE USAGE", relationsQuery + "relkind = 'S'"},
		"schema":     {"USAGE CREATE", named("pg_namespace", "nsp", "n")},
		"language":   {"USAGE", named("pg_language", "lan", "l")},
		"tablespace": {"CREATE", named("pg_tablespace", "spc", "t")},
		"database":   {"CREATE TEMPORARY CONNECT", "SELECT quote_ident(datname), coalesce(datacl, acldefault('d', datdba)) FROM pg_database WHERE datname = %[1]s"},
		"function":   {"EXECUTE", "SELECT oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc WHERE oid = to_regprocedure(%[1]s)"},
	}
}

// heldQuery and membershipQuery give each object's privileges that the role %[2]s holds.
const (
	heldQuery = `SELECT name, (SELECT json_object_agg(privilege_type, is_grantable ORDER BY is_grantable) FROM aclexplode(acl)
  WHERE CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END = %[2]s) AS held FROM (%[1]s) objects(name, acl)`
	membershipQuery = `SELECT quote_ident(rolname) AS name, (SELECT json_object_agg('MEMBER', admin_option ORDER BY admin_option) FROM pg_auth_members
  WHERE roleid = g.oid AND pg_get_userbyid(member) = %[2]s) AS held FROM pg_roles g WHERE rolname = %[1]s`
)

// holding maps each privilege that is held to whether it can be passed on.
type holding struct{ Held map[string]bool }

// privileges is the arguments that say what is granted or revoked.
type privileges struct {
	Name       string   `arg:"name,required" doc:"The role, or public."`
	Object     string   `arg:"object_name,required" doc:"The object. ALL means every table or sequence of the schema; a function needs its argument types."`
	Type       string   `arg:"object_type,required" doc:"table, sequence, schema, tablespace, language, database, function, or group for membership of a role."`
	Privileges []string `arg:"privileges" doc:"The privileges, or ALL. A group takes none."`
	Schema     string   `arg:"prepend" doc:"The schema of a table or sequence. It defaults to public."`
	server

	wanted []string
}

func (s *privileges) Validate() error {
	s.Type, s.wanted = strings.ToLower(s.Type), kit.Commas(strings.ToUpper(strings.Join(s.Privileges, ",")))
	kind, known := securables()[s.Type]
	possible := strings.Fields(kind.privileges)
	switch {
	case s.Type == "group" && len(s.wanted) == 0:
		s.wanted = []string{"MEMBER"}
	case s.Type == "group":
		return errors.New("The privileges option should not be set for object_type group")
	case !known:
		return fmt.Errorf("Invalid object_type: %s provided", s.Type)
	case slices.Contains(s.wanted, "ALL"):
		s.wanted = possible
	case len(s.wanted) == 0 || slices.ContainsFunc(s.wanted, func(name string) bool { return !slices.Contains(possible, name) }):
		return fmt.Errorf("the privileges of a %s must be ALL, or some of %s", s.Type, strings.Join(possible, ", "))
	}
	return kit.Line("name", s.Name, s.Object, s.Schema)
}

func (s *privileges) holdings(ctx context.Context, env *states.Env) (map[string]*holding, error) {
	query := fmt.Sprintf(membershipQuery, literal(s.Object), literal(s.Name))
	if s.Type != "group" {
		objects := fmt.Sprintf(securables()[s.Type].query, literal(s.Object), literal(cmp.Or(s.Schema, "public")))
		query = fmt.Sprintf(heldQuery, objects, literal(s.Name))
	}
	return rows[holding](ctx, env.Host, &s.server, query)
}

// subject is what GRANT and REVOKE say of the objects on which a wanted privilege is wrong. It is empty if there are none.
func (s *privileges) subject(objects map[string]*holding, wrong func(held, grantable bool) bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(objects)), func(name string) bool {
		return !slices.ContainsFunc(s.wanted, func(privilege string) bool {
			grantable, held := objects[name].Held[privilege]
			return wrong(held, grantable)
		})
	})
	if len(names) == 0 || s.Type == "group" {
		return strings.Join(names, ", ")
	}
	return strings.Join(s.wanted, ", ") + " ON " + strings.ToUpper(s.Type) + " " + strings.Join(names, ", ")
}

func (s *privileges) title() string {
	return "The privilege(s): " + cmp.Or(strings.Join(s.Privileges, ","), s.Object)
}

type granted struct {
	privileges
	GrantOption bool `arg:"grant_option" doc:"Let the role pass them on."`
}

func (s *granted) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	objects, err := s.holdings(ctx, env)
	if err == nil && len(objects) == 0 && !strings.EqualFold(s.Object, "ALL") {
		err = kit.Missing(states.KindService, "postgresql", "The %s %s does not exist", s.Type, s.Object)
	}
	subject := s.subject(objects, func(held, grantable bool) bool { return !held || s.GrantOption && !grantable })
	if subject == "" {
		return kit.Settled("The requested privilege(s) are already set"), err
	}
	statement := "GRANT " + subject + " TO " + identifier(s.Name)
	if s.GrantOption && s.Type == "group" {
		statement += " WITH ADMIN OPTION"
	} else if s.GrantOption {
		statement += " WITH GRANT OPTION"
	}
	return kit.Act(s.title()+" are set to be granted to "+s.Name, s.title()+" have been granted to "+s.Name,
		kit.Texts(s.Name, "Present"), s.execute(statement)), nil
}

type revoked struct{ privileges }

func (s *revoked) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	objects, err := s.holdings(ctx, env)
	subject := s.subject(objects, func(held, _ bool) bool { return held })
	if subject == "" {
		return kit.Settled("The requested privilege(s) are not set so cannot be revoked"), err
	}
	return kit.Act(s.title()+" are set to be revoked from "+s.Name, s.title()+" have been revoked from "+s.Name,
		kit.Texts(s.Name, "Absent"), s.execute("REVOKE "+subject+" FROM "+identifier(s.Name))), nil
}

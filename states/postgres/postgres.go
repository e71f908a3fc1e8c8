// Package postgres keeps PostgreSQL roles, privileges, databases, schemas, extensions and tablespaces, through psql.
package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the postgres_* states.
func Module() states.Module {
	present := func(family, doc string, create func() states.State, unsupported ...string) states.Definition {
		return states.Definition{Name: family + ".present", Doc: doc, Strict: true, New: create, Unsupported: unsupported}
	}
	dropped := func(family, doc string, create func() states.State, ignored ...string) states.Definition {
		return states.Definition{Name: family + ".absent", Doc: doc, Strict: true, Removes: true, New: create, Ignored: ignored}
	}
	drop := func(noun, object, query string) func() states.State {
		return func() states.State { return &absent{noun: noun, object: object, query: query} }
	}
	extensions := present("postgres_extension", "Keeps an extension in the database that maintenance_db names.",
		func() states.State { return &extension{} }, "from_version")
	extensions.Ignored = []string{"if_not_exists"}
	return states.Module{States: []states.Definition{
		present("postgres_user", "Keeps a PostgreSQL role that can log in.", func() states.State { return &role{noun: "User"} }),
		dropped("postgres_user", "Drops a PostgreSQL role.", drop("User", "ROLE", rolesQuery)),
		present("postgres_group", "Keeps a PostgreSQL role that by default cannot log in.", func() states.State { return &role{noun: "Group"} }),
		dropped("postgres_group", "Drops a PostgreSQL role.", drop("Group", "ROLE", rolesQuery)),
		present("postgres_database", "Keeps a PostgreSQL database.", func() states.State { return &database{} }),
		dropped("postgres_database", "Drops a PostgreSQL database.", drop("Database", "DATABASE", databasesQuery)),
		present("postgres_tablespace", "Keeps a PostgreSQL tablespace.", func() states.State { return &tablespace{} }),
		dropped("postgres_tablespace", "Drops an empty PostgreSQL tablespace.", drop("Tablespace", "TABLESPACE", tablespacesQuery)),
		present("postgres_schema", "Creates a schema in a database.", func() states.State { return &schema{} }),
		dropped("postgres_schema", "Drops an empty schema from a database.", func() states.State { return &absentSchema{} }),
		present("postgres_privileges", "Grants privileges to a role.", func() states.State { return &granted{} }),
		dropped("postgres_privileges", "Revokes privileges from a role.", func() states.State { return &revoked{} }),
		extensions,
		dropped("postgres_extension", "Drops an extension from the database that maintenance_db names.", func() states.State {
			return &absentExtension{absent: absent{noun: "Extension", object: "EXTENSION", query: extensionsQuery}}
		}, "if_exists", "restrict"),
	}, Functions: functions()}
}

// server is the arguments that say how to connect.
type server struct {
	User          string `arg:"user" doc:"The system user who runs psql. It defaults to postgres for a local socket."`
	MaintenanceDB string `arg:"maintenance_db" doc:"The database to connect to. It defaults to postgres."`
	DBUser        string `arg:"db_user" doc:"The role to connect as."`
	DBPassword    string `arg:"db_password" doc:"Its password."`
	DBHost        string `arg:"db_host" doc:"The server's host, or its socket folder."`
	DBPort        string `arg:"db_port" doc:"The server's port."`
}

// psql takes its SQL on standard input, which keeps passwords out of the process list.
func (s *server) psql(sql string) host.Command {
	c := host.Command{
		Args: []string{"psql", "--no-psqlrc", "--no-password", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"},
		User: s.User, Dir: "/", Stdin: strings.NewReader(sql),
		Env: []string{"PGCONNECT_TIMEOUT=30", "PGCLIENTENCODING=UTF8", "PGDATABASE=" + cmp.Or(s.MaintenanceDB, "postgres")},
	}
	if s.DBHost == "" || strings.HasPrefix(s.DBHost, "/") {
		c.User = cmp.Or(s.User, "postgres")
	}
	for name, text := range map[string]string{"PGUSER": s.DBUser, "PGPASSWORD": s.DBPassword, "PGHOST": s.DBHost, "PGPORT": s.DBPort} {
		if text != "" {
			c.Env = append(c.Env, name+"="+text)
		}
	}
	return c
}

// rows returns a query's rows by their name column. One query serves every state of a run.
func rows[Row any](ctx context.Context, machine *host.Reader, s *server, query string) (map[string]*Row, error) {
	text, err := host.Memo(machine, fmt.Sprint(*s, query), func() (string, error) {
		if _, err := kit.Program(machine, "psql"); err != nil {
			return "", err
		}
		text, err := machine.Ask(ctx, s.psql("SELECT coalesce(json_object_agg(name, r), '{}') FROM ("+query+") r;"))
		if err != nil {
			return "", kit.Missing(states.KindService, "postgresql", "Could not ask PostgreSQL: %v", err)
		}
		return text, nil
	})
	if err != nil {
		return nil, err
	}
	var byName map[string]*Row
	err = json.Unmarshal([]byte(text), &byName)
	return byName, err
}

func (s *server) execute(statements ...string) kit.Action {
	return func(ctx context.Context, w *host.Writer) error {
		_, err := w.Do(ctx, s.psql(strings.Join(statements, ";\n")+";\n"))
		return err
	}
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

type absent struct {
	Name string `arg:"name,required" doc:"Its name."`
	server
	noun, object, query string
}

func (s *absent) Validate() error { return kit.Line("name", s.Name) }

func (s *absent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	return s.planDrop(ctx, env, "")
}

func (s *absent) planDrop(ctx context.Context, env *states.Env, options string) (states.Plan, error) {
	present, err := rows[struct{}](ctx, env.Host, &s.server, s.query)
	title := s.noun + " " + s.Name
	if present[s.Name] == nil {
		return kit.Settled("%s is not present, so it cannot be removed", title), err
	}
	return kit.Act(title+" is set to be removed", title+" has been removed", kit.Texts(s.Name, "Absent"),
		s.execute("DROP "+s.object+" "+identifier(s.Name)+options)), nil
}

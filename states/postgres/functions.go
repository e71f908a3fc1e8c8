package postgres

import (
	"context"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// lookup is the arguments of the functions, which name the connection's settings otherwise than the states do.
type lookup struct {
	Name          string `arg:"name,required" doc:"Its name."`
	Role          string `arg:"user" doc:"The role to connect as."`
	Host          string `arg:"host" doc:"The server's host, or its socket folder."`
	Port          string `arg:"port" doc:"The server's port."`
	MaintenanceDB string `arg:"maintenance_db" doc:"The database to connect to."`
	Password      string `arg:"password" doc:"The role's password."`
	Runas         string `arg:"runas" doc:"The system user who runs psql."`
}

func functions() []states.Function {
	return []states.Function{
		existence("postgres.user_exists", "role", rolesQuery),
		existence("postgres.db_exists", "database", databasesQuery),
		existence("postgres.tablespace_exists", "tablespace", tablespacesQuery),
	}
}

func existence(name, noun, query string) states.Function {
	doc := "Reports whether a " + noun + " exists. It is False if no server answers."
	return states.Func(name, doc, lookup{}, func(ctx context.Context, c states.Caller, a *lookup) (value.Value, error) {
		s := server{User: a.Runas, MaintenanceDB: a.MaintenanceDB, DBUser: a.Role, DBPassword: a.Password, DBHost: a.Host, DBPort: a.Port}
		// As in Salt, so that a tree which installs the server can render before it runs.
		all, _ := rows[struct{}](ctx, c.Host.Reader, &s, query)
		return value.Bool(all[a.Name] != nil), nil
	})
}

package postgres

import (
	"context"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

const schemasQuery = `SELECT nspname AS name FROM pg_namespace`

// schemaName is the arguments that say which schema is meant.
type schemaName struct {
	Name     string `arg:"name,required" doc:"The schema."`
	Database string `arg:"dbname,required" doc:"Its database."`
	server
}

func (s *schemaName) Validate() error {
	s.MaintenanceDB = s.Database
	return kit.Line("name", s.Name, s.Database)
}

func (s *schemaName) exists(ctx context.Context, env *states.Env) (bool, error) {
	all, err := rows[struct{}](ctx, env.Host, &s.server, schemasQuery)
	return all[s.Name] != nil, err
}

type schema struct {
	schemaName
	Owner string `arg:"owner" doc:"The role that owns it when it is created."`
}

func (s *schema) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	title, place := "Schema "+s.Name, " in database "+s.Database
	if exists, err := s.exists(ctx, env); exists || err != nil {
		return kit.Settled("%s already exists%s", title, place), err
	}
	return kit.Act(title+" is set to be created"+place+".", title+" has been created"+place, kit.Texts(s.Name, "Present"),
		s.execute("CREATE SCHEMA "+identifier(s.Name)+clause("AUTHORIZATION", s.Owner, identifier))), nil
}

type absentSchema struct{ schemaName }

func (s *absentSchema) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	title, place := "Schema "+s.Name, " from database "+s.Database
	if exists, err := s.exists(ctx, env); !exists {
		return kit.Settled("%s is not present in database %s, so it cannot be removed", title, s.Database), err
	}
	return kit.Act(title+" is set to be removed"+place, title+" has been removed"+place, kit.Texts(s.Name, "Absent"),
		s.execute("DROP SCHEMA "+identifier(s.Name))), nil
}

package postgres

import (
	"context"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

const extensionsQuery = `SELECT extname AS name, extversion AS version, nspname AS schema
  FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace`

type extension struct {
	Name    string `arg:"name,required" doc:"The extension."`
	Schema  string `arg:"schema" doc:"The schema that holds its objects."`
	Version string `arg:"ext_version" doc:"Its version."`
	server
}

func (s *extension) Validate() error { return kit.Line("name", s.Name, s.Schema, s.Version) }

func (s *extension) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	all, err := rows[struct{ Version, Schema string }](ctx, env.Host, &s.server, extensionsQuery)
	if err != nil {
		return states.Plan{}, err
	}
	have, name := all[s.Name], "EXTENSION "+identifier(s.Name)
	if have == nil {
		return kit.Act("Extension "+s.Name+" is set to be installed", "The extension "+s.Name+" has been installed", kit.Texts(s.Name, "Installed"),
			s.execute("CREATE "+name+clause("SCHEMA", s.Schema, identifier)+clause("VERSION", s.Version, literal))), nil
	}
	var statements []string
	if differs(s.Schema, have.Schema) {
		statements = append(statements, "ALTER "+name+" SET SCHEMA "+identifier(s.Schema))
	}
	if differs(s.Version, have.Version) {
		statements = append(statements, "ALTER "+name+" UPDATE TO "+literal(s.Version))
	}
	if len(statements) == 0 {
		return kit.Settled("Extension %s is already present", s.Name), nil
	}
	return kit.Act("Extension "+s.Name+" is set to be upgraded", "The extension "+s.Name+" has been upgraded",
		kit.Texts(s.Name, "Upgraded"), s.execute(statements...)), nil
}

type absentExtension struct {
	absent
	Cascade bool `arg:"cascade" doc:"Also drop the objects that depend on it."`
}

func (s *absentExtension) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	if s.Cascade {
		return s.planDrop(ctx, env, " CASCADE")
	}
	return s.absent.Plan(ctx, env)
}

package postgres

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

const tablespacesQuery = `SELECT spcname AS name, pg_get_userbyid(spcowner) AS owner, pg_tablespace_location(oid) AS directory,
  spcoptions AS options FROM pg_tablespace`

type tablespaceRow struct {
	Owner, Directory string
	// Options holds name=value entries.
	Options []string
}

type tablespace struct {
	Name      string      `arg:"name,required" doc:"The tablespace."`
	Directory string      `arg:"directory,required" doc:"Its folder, which must exist and belong to the server's user. It cannot change later."`
	Owner     string      `arg:"owner" doc:"The role that owns it."`
	Options   *value.Dict `arg:"options" doc:"Its settings, such as seq_page_cost."`
	server
}

func (s *tablespace) Validate() error { return kit.Line("name", s.Name, s.Directory, s.Owner) }

func (s *tablespace) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	all, err := rows[tablespaceRow](ctx, env.Host, &s.server, tablespacesQuery)
	if err != nil {
		return states.Plan{}, err
	}
	have, title, updates := all[s.Name], "Tablespace "+s.Name, value.NewDict(0)
	if have == nil {
		create := "CREATE TABLESPACE " + identifier(s.Name) + clause("OWNER", s.Owner, identifier) + " LOCATION " + literal(s.Directory)
		statements := append([]string{create}, s.alterations(&tablespaceRow{Owner: s.Owner}, updates)...)
		return kit.Act(title+" is set to be created", "The tablespace "+s.Name+" has been created", kit.Texts(s.Name, "Present"), s.execute(statements...)), nil
	}
	if path.Clean(s.Directory) != have.Directory {
		return states.Plan{}, fmt.Errorf("%s is at %s, and can move only by being dropped and created again", title, have.Directory)
	}
	statements := s.alterations(have, updates)
	if len(statements) == 0 {
		return kit.Settled("%s is already present", title), nil
	}
	return kit.Act(title+" is set to be altered", title+" has been altered", kit.Change(s.Name, updates), s.execute(statements...)), nil
}

// alterations returns a statement for each thing that differs, and notes it in updates.
func (s *tablespace) alterations(have *tablespaceRow, updates *value.Dict) []string {
	var statements []string
	alter := "ALTER TABLESPACE " + identifier(s.Name)
	if differs(s.Owner, have.Owner) {
		statements = append(statements, alter+" OWNER TO "+identifier(s.Owner))
		updates.Set("owner", value.Str(s.Owner))
	}
	for key, setting := range s.Options.All() {
		if name, text := value.String(key), value.String(setting); !slices.Contains(have.Options, name+"="+text) {
			statements = append(statements, alter+" SET ("+identifier(name)+" = "+literal(text)+")")
			kit.Child(updates, "options").Set(name, setting)
		}
	}
	return statements
}

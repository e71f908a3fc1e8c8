package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

const databasesQuery = `SELECT datname AS name, pg_get_userbyid(datdba) AS owner, pg_encoding_to_char(encoding) AS encoding,
  datcollate AS collation, datctype AS ctype, spcname AS tablespace
  FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace`

type databaseRow struct{ Owner, Encoding, Collation, Ctype, Tablespace string }

type database struct {
	Name         string `arg:"name,required" doc:"The database."`
	Owner        string `arg:"owner" doc:"The role that owns it."`
	OwnerRecurse bool   `arg:"owner_recurse" doc:"On a change of owner, also hand over its schemas, tables, views and sequences."`
	Tablespace   string `arg:"tablespace" doc:"Its default tablespace."`
	Encoding     string `arg:"encoding" doc:"Its encoding, which cannot change later."`
	Collation    string `arg:"lc_collate" doc:"Its LC_COLLATE, which cannot change later."`
	Ctype        string `arg:"lc_ctype" doc:"Its LC_CTYPE, which cannot change later."`
	Template     string `arg:"template" doc:"The database to copy."`
	server
}

func (s *database) Validate() error {
	return kit.Line("name", s.Name, s.Owner, s.Tablespace, s.Encoding, s.Collation, s.Ctype, s.Template)
}

// clause is " KEYWORD text", or nothing for empty text.
func clause(keyword, text string, quote func(string) string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + quote(text)
}

func differs(wanted, have string) bool { return wanted != "" && wanted != have }

func (s *database) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	all, err := rows[databaseRow](ctx, env.Host, &s.server, databasesQuery)
	if err != nil {
		return states.Plan{}, err
	}
	have, name := all[s.Name], "DATABASE "+identifier(s.Name)
	if have == nil {
		return kit.Act("Database "+s.Name+" is set to be created", "The database "+s.Name+" has been created", kit.Texts(s.Name, "Present"),
			s.execute("CREATE "+name+clause("OWNER", s.Owner, identifier)+clause("TEMPLATE", s.Template, identifier)+
				clause("ENCODING", s.Encoding, literal)+clause("LC_COLLATE", s.Collation, literal)+clause("LC_CTYPE", s.Ctype, literal)+
				clause("TABLESPACE", s.Tablespace, identifier))), nil
	}
	plain := strings.NewReplacer("-", "", "_", "").Replace
	if differs(plain(strings.ToUpper(s.Encoding)), plain(have.Encoding)) || differs(s.Collation, have.Collation) || differs(s.Ctype, have.Ctype) {
		return states.Plan{}, fmt.Errorf("Database %s differs in a setting that only a new database can have", s.Name)
	}
	var steps []kit.Action
	if differs(s.Tablespace, have.Tablespace) {
		steps = append(steps, s.execute("ALTER "+name+" SET TABLESPACE "+identifier(s.Tablespace)))
	}
	if differs(s.Owner, have.Owner) {
		steps = append(steps, s.handOver(name))
	}
	if len(steps) == 0 {
		return kit.Settled("Database %s is already present", s.Name), nil
	}
	return kit.Act("Database "+s.Name+" exists, but parameters need to be changed", "Parameters for database "+s.Name+" have been changed",
		kit.Texts(s.Name, "Parameters changed"), kit.Steps(steps...)), nil
}

// ownedObjects writes a statement for each object that can change owner by itself. \gexec runs them.
const ownedObjects = `SELECT format('ALTER SCHEMA %%I OWNER TO %%I', nspname, %[1]s) FROM pg_namespace
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
UNION ALL SELECT format('ALTER TABLE %%s OWNER TO %%I', c.oid::regclass, %[1]s) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND relkind IN ('r', 'p', 'v', 'm', 'S')
  AND NOT (relkind = 'S' AND EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype IN ('a', 'i'))) \gexec
SELECT`

func (s *database) handOver(name string) kit.Action {
	own := s.execute("ALTER " + name + " OWNER TO " + identifier(s.Owner))
	if !s.OwnerRecurse {
		return own
	}
	inside := s.server
	inside.MaintenanceDB = s.Name
	return kit.Steps(inside.execute(fmt.Sprintf(ownedObjects, literal(s.Owner))), own)
}

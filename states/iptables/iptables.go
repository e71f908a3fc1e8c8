// Package iptables manages firewall rules, chains and policies, through iptables and ip6tables.
package iptables

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// lockWait is how many seconds iptables waits for another that is running.
const lockWait = "60"

// Module returns the iptables states and functions.
func Module() states.Module {
	filter := place{Table: "filter", Family: "ipv4"}
	editing := func(name, doc string, kind *verb) states.Definition {
		return states.Definition{
			Name: name, Doc: doc + " Any other argument is an option of the rule: jump, protocol, dport, connstate, match, source and so on.",
			New:      func() states.State { return &rules{verb: kind, rule: rule{place: filter}} },
			Forwards: true, Edits: true, Removes: kind == &deleting,
		}
	}
	return states.Module{Functions: functions(), States: []states.Definition{
		editing("iptables.append", "Adds a rule at the end of a chain, unless the chain has it.", &appending),
		editing("iptables.insert", "Adds a rule at a position, unless the chain has it.", &inserting),
		editing("iptables.delete", "Deletes a rule.", &deleting),
		{
			Name: "iptables.chain_present", Doc: "Keeps the chain that name gives.", Strict: true, Edits: true,
			New: func() states.State { return &chainPresent{filter} },
		},
		{
			Name: "iptables.chain_absent", Doc: "Empties and deletes the chain that name gives.", Strict: true, Edits: true, Removes: true,
			New: func() states.State { return &chainAbsent{filter} },
		},
		{Name: "iptables.set_policy", Doc: "Sets a built-in chain's policy.", Edits: true, New: func() states.State { return &policy{place: filter} }},
		{Name: "iptables.flush", Doc: "Empties a chain or a table, on every run.", Edits: true, New: func() states.State { return &flush{place: filter} }},
	}}
}

// place is the arguments that every state has.
type place struct {
	Name   string `arg:"name,required" doc:"What results call it."`
	Table  string `arg:"table" doc:"The table."`
	Family string `arg:"family" doc:"ipv4 or ipv6."`
}

func (p *place) Validate() error {
	if p.Family != "ipv4" && p.Family != "ipv6" {
		return fmt.Errorf("argument 'family' must be ipv4 or ipv6, not '%s'", p.Family)
	}
	return kit.Word("table", p.Table)
}

func (p *place) program() string {
	if p.Family == "ipv6" {
		return "ip6tables"
	}
	return "iptables"
}

func (p *place) argv(words ...string) []string {
	return append([]string{p.program(), "--wait", lockWait, "-t", p.Table}, words...)
}

func (p *place) run(words ...string) kit.Action { return kit.Run(p.argv(words...)...) }

// changes has the key that Salt uses, odd as it is.
func (p *place) changes() *value.Dict { return kit.Texts("locale", p.Name) }

// chain is one of a table's.
type chain struct {
	policy string
	rules  int
}

// chains lists the table once, for all the states that ask before the next change.
func (p *place) chains(ctx context.Context, r *host.Reader) (map[string]*chain, error) {
	return host.Memo(r, p.program()+" table "+p.Table, func() (map[string]*chain, error) {
		listing, err := ask(ctx, r, p.argv("-S")...)
		chains := map[string]*chain{}
		for _, line := range listing {
			switch words := append(strings.Fields(line), "", "", ""); {
			case words[0] == "-P" || words[0] == "-N":
				chains[words[1]] = &chain{policy: words[2]}
			case chains[words[1]] != nil:
				chains[words[1]].rules++
			}
		}
		return chains, err
	})
}

func ask(ctx context.Context, r *host.Reader, argv ...string) ([]string, error) {
	if _, err := kit.Program(r, argv[0]); err != nil {
		return nil, err
	}
	var out strings.Builder
	_, err := r.Ask(ctx, host.Command{Args: argv, Stdout: &out})
	return kit.Split(out.String()), err
}

type chainPresent struct{ place }

func (c *chainPresent) Validate() error { return cmp.Or(c.place.Validate(), kit.Word("name", c.Name)) }

func (c *chainPresent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	chains, err := c.chains(ctx, env.Host)
	if err != nil || chains[c.Name] != nil {
		return kit.Settled("iptables %s chain is already exist in %s table for %s", c.Name, c.Table, c.Family), err
	}
	subject := c.Name + " chain in " + c.Table + " table"
	return kit.Act("iptables "+subject+" needs to be set for "+c.Family, "iptables "+subject+" create success for "+c.Family,
		c.changes(), c.run("-N", c.Name).Or("Failed to create %s", subject)), nil
}

type chainAbsent struct{ place }

func (c *chainAbsent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	chains, err := c.chains(ctx, env.Host)
	found := chains[c.Name]
	if err != nil || found == nil {
		return kit.Settled("iptables %s chain is already absent in %s table for %s", c.Name, c.Table, c.Family), err
	}
	subject := c.Name + " chain in " + c.Table + " table"
	if found.policy != "" { // it would be emptied, and then stay
		return states.Plan{}, fmt.Errorf("Failed to delete %s: it is built in", subject)
	}
	return kit.Act("iptables "+subject+" needs to be removed "+c.Family, "iptables "+subject+" delete success for "+c.Family,
		c.changes(), kit.Steps(c.run("-F", c.Name), c.run("-X", c.Name)).Or("Failed to delete %s", subject)), nil
}

type policy struct {
	place
	Chain  string `arg:"chain,required" doc:"The chain."`
	Policy string `arg:"policy,required" doc:"ACCEPT or DROP."`
	saving
}

func (p *policy) Validate() error {
	return cmp.Or(p.place.Validate(), kit.Word("chain", p.Chain), kit.Word("policy", p.Policy))
}

func (p *policy) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	chains, err := p.chains(ctx, env.Host)
	subject := fmt.Sprintf("iptables default policy for chain %s on table %s for %s", p.Chain, p.Table, p.Family)
	if found := chains[p.Chain]; err != nil || found != nil && found.policy == p.Policy {
		return kit.Settled("%s already set to %s", subject, p.Policy), err
	}
	verb, action := "Set", p.run("-P", p.Chain, p.Policy).Or("Failed to set iptables default policy")
	if path := p.path(env.Render, p.Family); path != "" {
		verb, action = "Set and saved", kit.Steps(action, p.save(path))
	}
	return kit.Act(subject+" needs to be set to "+p.Policy,
		fmt.Sprintf("%s default policy for %s to %s family %s", verb, p.Chain, p.Policy, p.Family), p.changes(), action), nil
}

type flush struct {
	place
	Chain string `arg:"chain" doc:"The chain. The default is every one in the table."`
}

func (f *flush) Validate() error { return cmp.Or(f.place.Validate(), kit.Operand("chain", f.Chain)) }

func (f *flush) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	const subject = "iptables rules in %s table %s chain %s family"
	plan := kit.Act(fmt.Sprintf(subject+" needs to be flushed", f.Name, f.Table, f.Family), fmt.Sprintf("Flush "+subject, f.Table, f.Chain, f.Family),
		f.changes(), f.run(slices.Concat([]string{"-F"}, strings.Fields(f.Chain))...).Or("Failed to flush iptables rules"))
	plan.Motive = env.CommandMotive()
	return plan, nil
}

package supervise

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// bootID changes with every boot.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return cmp.Or(strings.TrimSpace(string(id)), "unknown")
})

// debts records each reaction before the change that calls for it, and strikes it out when it has succeeded.
type debts struct {
	folder  journal.Folder
	machine *host.Reader
	secrets *mask.Set
	all     journal.Debts
	// inherited holds the debts from before this pass. The engine knows of the others.
	inherited journal.Debts
	// unsaved marks the debts that differ from the file. saved says that this run has written the file.
	unsaved map[journal.Key]bool
	saved   bool
}

// debtKey tells a state's reaction at its turn from its reaction as a listener, at the end of the run.
func debtKey(key journal.Key, listener bool) journal.Key {
	if listener {
		return ^key
	}
	return key
}

// reactions yields the key and the Debtor of each debt that a change by node would create.
func reactions(node *states.Node) iter.Seq2[journal.Key, journal.Key] {
	return func(yield func(key, debtor journal.Key) bool) {
		for _, edge := range node.Dependents {
			chunk, listener := edge.Node.Chunk, edge.Kind == states.Listen
			if edge.Reactive() && !yield(debtKey(journal.KeyOf(chunk), listener), debtKey(journal.IDKeyOf(chunk), listener)) {
				return
			}
		}
	}
}

// openDebts reads the debts, less those that a reboot paid and those whose change never happened.
func openDebts(folder journal.Folder, machine *host.Reader, secrets *mask.Set) (*debts, error) {
	all, err := folder.Debts()
	d := &debts{folder: folder, machine: machine, secrets: secrets, all: all, unsaved: map[journal.Key]bool{}}
	for key, debt := range all {
		for state, trigger := range debt.Triggers {
			if !trigger.Made {
				d.settle(key, state, d.happened(trigger))
			}
		}
		if debt.StartedIn != "" && debt.StartedIn != bootID() {
			d.strike(key)
		}
	}
	return d, err
}

// happened judges a change that a dead run announced. In doubt it did, as a
// needless restart does less harm than a lost one.
func (d *debts) happened(trigger journal.Trigger) bool {
	for path, before := range trigger.Before {
		if !before.Complete() || journal.Sign(d.machine, path) != before {
			return true
		}
	}
	return len(trigger.Before) == 0
}

// settle records whether an announced change was made.
func (d *debts) settle(key, state journal.Key, made bool) {
	debt := d.all[key]
	if made {
		debt.Triggers[state] = journal.Trigger{Made: true}
	} else if delete(debt.Triggers, state); len(debt.Triggers) == 0 {
		delete(d.all, key)
	}
	d.unsaved[key] = true
}

func (d *debts) strike(key journal.Key) {
	delete(d.all, key)
	delete(d.inherited, key)
	d.unsaved[key] = true
}

// begin hands a debt on if its state has a new name, and lets it lapse if the state no longer reacts to anything.
func (d *debts) begin(graph *states.Graph, preview bool) {
	d.inherited = journal.Debts{}
	if len(d.all) == 0 {
		return
	}
	debtors := map[journal.Key]journal.Key{}
	for _, node := range graph.Nodes {
		maps.Insert(debtors, reactions(node))
	}
	renamed := map[journal.Key]*journal.Debt{}
	for key, debt := range d.all {
		if _, reacts := debtors[key]; !reacts {
			renamed[debt.Debtor] = debt
		}
	}
	for key, debtor := range debtors {
		if debt := d.all[key]; debt != nil {
			d.inherited[key] = debt
		} else if debt := renamed[debtor]; debt != nil {
			d.inherited[key] = &journal.Debt{Debtor: debtor, Triggers: maps.Clone(debt.Triggers), StartedIn: debt.StartedIn}
		}
	}
	if preview {
		return
	}
	for key := range d.all {
		d.unsaved[key] = true
	}
	d.all, d.saved = maps.Clone(d.inherited), false
}

// owed reports whether an earlier run left a state a reaction to make now.
// It waits for as long as a change that called for it is failing.
func (d *debts) owed(node *states.Node, ended map[*states.Node]report.Status) bool {
	if len(d.inherited) == 0 {
		return false
	}
	_, listener := ended[node]
	debt := d.inherited[debtKey(journal.KeyOf(node.Chunk), listener)]
	if debt == nil {
		return false
	}
	for _, edge := range node.Requisites {
		if failed(ended[edge.Node]) && debt.Triggers[journal.KeyOf(edge.Node.Chunk)].Made {
			return false
		}
	}
	return true
}

// changing records, durably, that a reaction starts and which ones the change will call for.
func (d *debts) changing(result *states.Result) error {
	node, urgent := result.Node, false
	key := debtKey(journal.KeyOf(node.Chunk), result.Listener)
	if debt := d.all[key]; debt != nil && debt.StartedIn == "" && !result.Incidental {
		debt.StartedIn, d.unsaved[key], urgent = bootID(), true, true
	}
	if !result.Listener {
		urgent = d.announce(node) || urgent
	}
	if !urgent {
		return nil
	}
	if err := d.save(); err != nil {
		return fmt.Errorf("not applied, since the reaction that it calls for cannot be recorded: %w", err)
	}
	return nil
}

// announce adds node as a trigger of its reactions. It reports whether one of
// them was not certain to be owed anyway.
func (d *debts) announce(node *states.Node) (news bool) {
	state := journal.KeyOf(node.Chunk)
	before := sync.OnceValue(func() map[string]journal.Signature {
		signatures := map[string]journal.Signature{}
		for path := range paths(node) {
			if d.secrets.Holds(path) {
				return nil // it cannot be recorded, so a later run will be in doubt
			}
			signatures[path] = journal.Sign(d.machine, path)
		}
		return signatures
	})
	for key, debtor := range reactions(node) {
		debt := d.all[key]
		if debt == nil {
			debt = &journal.Debt{Debtor: debtor, Triggers: map[journal.Key]journal.Trigger{}}
			d.all[key] = debt
		}
		d.unsaved[key] = true
		news = news || debt.StartedIn != "" || !certain(debt)
		if debt.StartedIn = ""; !debt.Triggers[state].Made {
			debt.Triggers[state] = journal.Trigger{Before: before()}
		}
	}
	return news
}

func certain(debt *journal.Debt) bool {
	for _, trigger := range debt.Triggers {
		if trigger.Made {
			return true
		}
	}
	return false
}

// finished settles the changes that a state announced, and strikes its own debt out if it paid it.
func (d *debts) finished(result *states.Result, status report.Status, ended map[*states.Node]report.Status) {
	if len(d.all) == 0 {
		return
	}
	node := result.Node
	if !result.Listener {
		state := journal.KeyOf(node.Chunk)
		for key := range reactions(node) {
			if debt := d.all[key]; debt != nil {
				if trigger, announced := debt.Triggers[state]; announced && !trigger.Made {
					d.settle(key, state, result.Changed())
				}
			}
		}
	}
	key := debtKey(journal.KeyOf(node.Chunk), result.Listener)
	// As in Salt, a state that changes does not also react. Then its reaction is left for the next run.
	paid := !failed(status) && (!result.Incidental || !result.Changed())
	if d.all[key] != nil && paid && (result.Triggered || d.owed(node, ended)) {
		d.strike(key)
		_ = d.save() // at worst the reaction is made again; Close tries once more and reports
	}
}

// save writes the whole file the first time, and then only adds what has changed.
func (d *debts) save() (err error) {
	if d.saved {
		changed := journal.Debts{}
		for key := range d.unsaved {
			changed[key] = d.all[key]
		}
		err = d.folder.AmendDebts(changed)
	} else {
		err = d.folder.SaveDebts(d.all)
	}
	if err == nil {
		d.unsaved, d.saved = map[journal.Key]bool{}, true
	}
	return err
}

// close leaves the file as one record.
func (d *debts) close() error {
	if !d.saved && len(d.unsaved) == 0 {
		return nil
	}
	return d.folder.SaveDebts(d.all)
}

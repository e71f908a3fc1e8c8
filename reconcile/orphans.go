package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Orphan is something that the repository once managed and no longer names.
type Orphan struct {
	journal.Orphan
	// Kept is why pruning leaves it alone. It is empty if pruning removes it.
	Kept string `json:"kept,omitempty"`
}

// Orphans lists them, with the files that brine put in each orphaned folder.
func (n *Node) Orphans() ([]Orphan, error) {
	ledger, err := n.Folder.Ledger()
	if err != nil {
		return nil, err
	}
	return orphansOf(ledger, host.New(nil).Reader), nil
}

func orphansOf(ledger *journal.Ledger, machine *host.Reader) []Orphan {
	if len(ledger.Orphans) == 0 {
		return []Orphan{}
	}
	// A state that has yet to run for real may have taken an orphan over.
	named, inUse := ledger.Named(), usageOf(ledger, machine)
	all := maps.Clone(ledger.Orphans)
	for path, file := range ledger.Files {
		if orphan, inOrphan := ledger.Orphans[states.Resource{Kind: states.KindPath, Name: file.Under}]; inOrphan {
			orphan.Name = path
			all[orphan.Resource] = orphan
		}
	}
	orphans := []Orphan{}
	for resource, orphan := range all {
		if named[resource] {
			continue
		}
		if kept, there := whyKept(resource, ledger.Files[resource.Name], machine); there {
			orphans = append(orphans, Orphan{orphan, cmp.Or(kept, inUse.claim(resource.Name))})
		}
	}
	slices.SortFunc(orphans, func(a, b Orphan) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return orphans
}

// usage holds the paths that the states use, with the symlinks in them followed.
type usage struct {
	machine *host.Reader
	// open holds the folders whose state may manage more in them than it has listed.
	paths, open map[string]bool
	folders     map[string]string
}

func usageOf(ledger *journal.Ledger, machine *host.Reader) usage {
	u := usage{machine: machine, paths: map[string]bool{}, open: map[string]bool{}, folders: map[string]string{}}
	for _, entry := range ledger.States {
		for _, resource := range entry.Resources {
			if resource.Kind != states.KindPath {
				continue
			}
			own := u.actual(resource.Name)
			target := own
			if info, _ := machine.Lstat(own); info.IsLink() {
				target, _ = machine.Resolve(own)
			}
			u.paths[own], u.paths[target] = true, true
			u.open[target] = u.open[target] || entry.Edits || entry.Failing || !entry.Enforced
		}
	}
	return u
}

// actual follows the symlinks above path.
func (u usage) actual(path string) string {
	folder, name := filepath.Split(path)
	if _, known := u.folders[folder]; !known {
		resolved, _ := u.machine.Resolve(folder)
		u.folders[folder] = cmp.Or(resolved, folder)
	}
	return filepath.Join(u.folders[folder], name)
}

// claim says why a state may still need an orphaned file, or is "".
func (u usage) claim(path string) string {
	if path = u.actual(path); u.paths[path] {
		return "a state reaches it through a symlink"
	}
	for folder := range journal.Ancestors(path) {
		if u.open[folder] {
			return "a state of its folder may manage it"
		}
	}
	return ""
}

func whyKept(resource states.Resource, file journal.File, machine *host.Reader) (reason string, there bool) {
	if resource.Kind != states.KindPath {
		return "not a file", true
	}
	if journal.IsAlias(resource.Name) {
		return "its name holds a secret", true
	}
	now := journal.Sign(machine, resource.Name)
	switch {
	case !now.Complete():
		reason = "not a file"
	case !file.Created:
		reason = "not brine's alone"
	case !file.Untouched(now):
		reason = "changed since brine wrote it"
	}
	return reason, now.Exists()
}

// Prune removes those of the confirmed orphans that can still be pruned, and returns them.
func (n *Node) Prune(ctx context.Context, confirmed []Orphan) (removed []Orphan, err error) {
	wanted := map[states.Resource]bool{}
	for _, orphan := range confirmed {
		wanted[orphan.Resource] = true
	}
	err = n.editOrphans(ctx, func(ledger *journal.Ledger) error {
		machine := host.New(nil)
		var errs []error
		for _, orphan := range orphansOf(ledger, machine.Reader) {
			if orphan.Kept != "" || !wanted[orphan.Resource] {
				continue
			}
			if err := machine.Remove(orphan.Name); err != nil {
				errs = append(errs, err)
				continue
			}
			delete(ledger.Orphans, orphan.Resource)
			delete(ledger.Files, orphan.Name)
			removed = append(removed, orphan)
		}
		return errors.Join(append(errs, machine.Close())...)
	})
	return removed, err
}

// ForgetOrphans stops listing the orphans, and leaves them on the machine.
func (n *Node) ForgetOrphans(ctx context.Context) error {
	return n.editOrphans(ctx, func(ledger *journal.Ledger) error {
		clear(ledger.Orphans)
		return nil
	})
}

func (n *Node) editOrphans(ctx context.Context, edit func(*journal.Ledger) error) error {
	unlock, err := n.Lock(ctx, "brine orphans")
	if err != nil {
		return err
	}
	defer unlock()
	ledger, ledgerErr := n.Folder.Ledger()
	status, statusErr := n.status()
	if err := cmp.Or(ledgerErr, statusErr); err != nil {
		return err
	}
	// Saving the ledger drops a dead run's notes, so its temporary files must go first.
	err = errors.Join(ledger.Sweep(host.New(nil)), edit(ledger))
	ledger.Changed()
	status.Orphans = len(ledger.Orphans)
	return errors.Join(err, ledger.Save(), n.saveStatus(status))
}

package file

import (
	"context"
	"errors"
	"fmt"
	"hash"
	"path/filepath"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// treeJob joins the plans for the parts of a file.recurse.
type treeJob struct {
	name  string
	isNew bool
	want  metadata
	// obstacles are of the wrong kind, and go before any part is made.
	obstacles []part
	parts     []part
	strays    sweep
	faults    []error
	content   hash.Hash
	// filled lists every file and link, also those that are right.
	filled []string
	// linkFolders are made for a link, and so are not reported.
	linkFolders []string
}

type part struct {
	path string
	states.Plan
}

// add plans one path, and returns its Content. As in Salt, a part that fails does not stop the others.
func (j *treeJob) add(machine *host.Reader, path string, plan func(*entry) (states.Plan, error)) string {
	found, err := look(machine, path)
	var planned states.Plan
	if err == nil {
		planned, err = plan(&found)
	}
	content := planned.Content
	if err != nil {
		j.faults = append(j.faults, partFault(path, err))
	} else if planned.Do != nil {
		planned.Content = ""
		j.parts = append(j.parts, part{path, planned})
	}
	return content
}

func (j *treeJob) identify(path, content string) {
	j.filled = append(j.filled, path)
	fmt.Fprintf(j.content, "%s\x00%d\x00%s", path, len(content), content)
}

// replace plans to delete what was found, and from here on treats it as absent.
func (j *treeJob) replace(found *entry, preview string) {
	j.obstacles = append(j.obstacles, part{found.path, states.Plan{Preview: preview}})
	*found = entry{path: found.path}
}

// heading starts a part's section of the comment.
func heading(path string) string { return "#### " + path + " ####\n" }

func partFault(path string, err error) error { return fmt.Errorf("%s%w", heading(path), err) }

func (j *treeJob) plan() (states.Plan, error) {
	if len(j.parts) == 0 && len(j.strays.all) == 0 {
		return states.Plan{Comment: "The directory " + j.name + " is in the correct state"}, errors.Join(j.faults...)
	}
	plan := states.Plan{Do: j.do, Changes: value.NewDict(len(j.parts))}
	var sections []string
	for _, obstacle := range j.obstacles {
		sections = append(sections, heading(obstacle.path)+obstacle.Preview)
	}
	for _, p := range j.parts {
		sections = append(sections, heading(p.path)+p.Preview)
		plan.Private = plan.Private || p.Private
		if p.Changes.Len() > 0 {
			plan.Changes.Set(p.path, p.Changes)
		}
	}
	if len(j.strays.all) > 0 {
		sections = append(sections, heading("removed")+strings.Join(j.strays.all, "\n"))
	}
	if len(j.faults) > 0 {
		plan.Rehearse = func(context.Context, *host.Writer) (states.Outcome, error) {
			return states.Outcome{Changes: plan.Changes}, errors.Join(j.faults...)
		}
	}
	plan.Preview = strings.TrimSpace(strings.Join(sections, "\n\n"))
	return plan, nil
}

func (j *treeJob) do(ctx context.Context, w *host.Writer) (states.Outcome, error) {
	if err := j.want.unknown(); err != nil {
		return states.Outcome{}, err
	}
	changes, faults := value.NewDict(len(j.parts)), j.faults
	for _, obstacle := range j.obstacles {
		if err := w.RemoveAll(obstacle.path); err != nil {
			faults = append(faults, partFault(obstacle.path, err))
		}
	}
	for _, p := range j.parts {
		done, err := p.Do(ctx, w)
		if err != nil {
			faults = append(faults, partFault(p.path, err))
		}
		if done.Changes.Len() > 0 {
			changes.Set(p.path, done.Changes)
		}
	}
	if j.isNew && changes.Len() > 1 {
		changes.Delete(filepath.Clean(j.name)) // Salt does not list it
	}
	for _, folder := range j.linkFolders {
		changes.Delete(folder)
	}
	faults = append(faults, j.strays.remove(w, changes))
	return states.Outcome{Comment: "Recursively updated " + j.name, Changes: changes}, errors.Join(faults...)
}

package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type latest struct {
	repository
	Rev           string      `arg:"rev" doc:"The branch, tag or commit to follow."`
	Remote        string      `arg:"remote" doc:"The remote's name in the clone."`
	Depth         int         `arg:"depth" doc:"Clone only this many commits. rev must be a branch or a tag."`
	Submodules    bool        `arg:"submodules" doc:"Update submodules too."`
	UpdateHead    bool        `arg:"update_head" doc:"False only fetches, and leaves the work tree alone."`
	FetchTags     bool        `arg:"fetch_tags" doc:"Fetch every tag."`
	ForceClone    bool        `arg:"force_clone" doc:"Empty a target that is no clone."`
	ForceCheckout bool        `arg:"force_checkout" doc:"Discard local edits in order to change branch."`
	ForceFetch    bool        `arg:"force_fetch" doc:"Accept branches whose history was rewritten."`
	ForceReset    value.Value `arg:"force_reset" doc:"True discards local edits and commits; remote-changes does so only when the remote moved."`
	Bare          bool        `arg:"bare" doc:"Keep a bare clone."`
	Mirror        bool        `arg:"mirror" doc:"Keep a bare mirror of every reference."`
}

// goal is the commit to be at.
type goal struct {
	commit string
	// branch is the remote branch that it is the tip of, if any.
	branch string
	// tag says that rev names a tag.
	tag bool
	// title names it in comments. A bare commit has none.
	title string
}

func short(commit string) string { return commit[:min(len(commit), 7)] }

func (g goal) String() string {
	if g.title == "" {
		return short(g.commit)
	}
	return g.title + " (" + short(g.commit) + ")"
}

func (s *latest) Validate() error {
	if (s.Bare || s.Mirror) && s.Rev != "HEAD" {
		return errors.New("'rev' is not compatible with the 'mirror' and 'bare' arguments")
	}
	return cmp.Or(s.repository.Validate(), kit.Word("rev", s.Rev), kit.Word("remote", s.Remote))
}

func (s *latest) goal(refs map[string]string) (goal, error) {
	switch {
	case refs["refs/heads/"+s.Rev] != "":
		return goal{commit: refs["refs/heads/"+s.Rev], branch: s.Rev, title: s.Remote + "/" + s.Rev}, nil
	case refs["refs/tags/"+s.Rev] != "":
		return goal{commit: refs["refs/tags/"+s.Rev], tag: true, title: s.Rev}, nil
	case s.Depth > 0:
		return goal{}, errors.New("a shallow clone starts from a name: with depth, rev must be one of the remote's branches or tags")
	case s.Rev == "HEAD": // the commit is empty if the remote has none yet
		return goal{commit: refs["HEAD"], title: "remote HEAD"}, nil
	case len(s.Rev) >= 4 && len(s.Rev) <= 64 && strings.Trim(strings.ToLower(s.Rev), "0123456789abcdef") == "":
		return goal{commit: strings.ToLower(s.Rev)}, nil
	}
	return goal{}, fmt.Errorf("No revision matching '%s' exists in the remote repository", s.Rev)
}

func (s *latest) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	if err := ready(env.Host, s.User); err != nil {
		return states.Plan{}, err
	}
	refs, err := s.remoteRefs(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	want, err := s.goal(refs)
	if err != nil {
		return states.Plan{}, err
	}
	var plan states.Plan
	switch bare := s.Bare || s.Mirror; {
	case bare && env.Host.Exists(path.Join(s.Target, "refs")):
		plan = s.planFetch(ctx, env.Host, refs)
	case !bare && env.Host.Exists(path.Join(s.Target, ".git")):
		plan, err = s.planUpdate(ctx, env.Host, want, refs)
	default:
		plan, err = s.planClone(env.Host, want)
	}
	// A moved remote then counts as an update, and a clone that left its commit as drift.
	plan.Content = want.commit
	return plan, err
}

func revisionChange(from, to string) *value.Dict {
	old := value.None
	if from != "" {
		old = value.Str(from)
	}
	return value.DictOf(value.Pair("old", old), value.Pair("new", value.Str(to)))
}

func sentences(parts []string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts, ". ") + "."
}

func (s *latest) planClone(machine *host.Reader, want goal) (states.Plan, error) {
	changes := kit.Texts("new", s.shown()+" => "+s.Target)
	occupied := !s.isEmpty(machine)
	if info, _ := machine.Stat(s.Target); occupied && !info.IsDir() {
		return states.Plan{}, fmt.Errorf("Target '%s' exists and is a regular file, cannot proceed", s.Target)
	} else if occupied && !s.ForceClone {
		return states.Plan{}, fmt.Errorf("Target '%s' exists, is non-empty and is not a git repository. Set 'force_clone' to True to replace its content", s.Target)
	} else if occupied {
		changes.Set("forced clone", value.Bool(true))
	}
	plan := states.Plan{Preview: "Repository " + s.shown() + " would be cloned to " + s.Target, Changes: changes}
	if occupied {
		plan.Preview += ", after deleting what is there"
	}
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if occupied {
			if err := s.empty(w); err != nil {
				return states.Outcome{}, err
			}
		}
		if err := s.clone(ctx, w, s.cloneOptions()...); err != nil {
			return states.Outcome{}, err
		}
		said := []string{s.shown() + " cloned to " + s.Target}
		var err error
		switch {
		case s.Mirror:
			said[0] += " as mirror"
		case s.Bare:
			said[0] += " as bare repository"
		case want.commit != "":
			said, err = s.settleClone(ctx, w, want, said)
		}
		if head := s.commit(ctx, w.Reader, "HEAD"); head != "" {
			changes.Set("revision", revisionChange("", head))
		}
		return states.Outcome{Comment: sentences(said), Changes: changes}, err
	}
	return plan, nil
}

// empty keeps the target itself, which may be a mount point or have an owner of its own.
func (s *latest) empty(w *host.Writer) error {
	entries, err := w.ReadDir(s.Target)
	for _, entry := range entries {
		if err := w.RemoveAll(path.Join(s.Target, entry.Name())); err != nil {
			return err
		}
	}
	return err
}

func (s *latest) cloneOptions() []string {
	switch {
	case s.Mirror:
		return []string{"--mirror"}
	case s.Bare:
		return []string{"--bare"}
	case s.Depth > 0:
		return []string{"--origin", s.Remote, "--depth", strconv.Itoa(s.Depth), "--branch", s.Rev}
	}
	return []string{"--origin", s.Remote}
}

// settleClone moves a fresh clone from the remote's default branch to the goal.
func (s *latest) settleClone(ctx context.Context, w *host.Writer, want goal, said []string) ([]string, error) {
	if s.commit(ctx, w.Reader, want.commit) == "" {
		return said, fmt.Errorf("Revision '%s' does not exist in the clone", s.Rev)
	}
	var err error
	if s.Branch != "" && s.Branch != s.currentBranch(ctx, w.Reader) {
		err = s.do(ctx, w, "checkout", "--quiet", "-B", s.Branch, want.commit)
		said = append(said, fmt.Sprintf("Branch '%s' checked out, with %s as a starting point", s.Branch, want))
	} else if !strings.HasPrefix(s.commit(ctx, w.Reader, "HEAD"), want.commit) {
		err = s.do(ctx, w, "reset", "--quiet", "--hard", want.commit)
		said = append(said, fmt.Sprintf("Repository was reset to %s", want))
	}
	if err != nil {
		return said, err
	}
	tracking, err := s.finish(ctx, w, want)
	return append(said, tracking...), err
}

// retrack is a change to the upstream of the branch that is checked out.
type retrack struct {
	// from and to are empty for no upstream.
	from, to string
}

func (s *latest) retrack(ctx context.Context, machine *host.Reader, want goal) retrack {
	if s.Rev == "HEAD" || s.currentBranch(ctx, machine) == "" {
		return retrack{}
	}
	change := retrack{from: s.ask(ctx, machine, "rev-parse", "--abbrev-ref", "@{upstream}")}
	if want.branch != "" {
		change.to = s.Remote + "/" + want.branch
	}
	return change
}

// said has no sentence for a branch's first upstream.
func (r retrack) said(tense string) []string {
	switch {
	case r.from == r.to || r.from == "":
		return nil
	case r.to == "":
		return []string{"Tracking branch " + tense + " unset"}
	}
	return []string{"Tracking branch " + tense + " updated to " + r.to}
}

// finish points the branch at the goal's upstream, and updates submodules. It returns what to say of that.
func (s *latest) finish(ctx context.Context, w *host.Writer, want goal) (said []string, err error) {
	change := s.retrack(ctx, w.Reader, want)
	if change.to == "" && change.from != "" {
		err = s.do(ctx, w, "branch", "--unset-upstream")
	} else if change.to != change.from {
		err = s.do(ctx, w, "branch", "--quiet", "--set-upstream-to", change.to)
	}
	if err == nil && s.Submodules {
		err = s.do(ctx, w, "submodule", "--quiet", "update", "--init", "--recursive")
	}
	return change.said("was"), err
}

// planFetch keeps a bare clone's branches and tags level with the remote's.
func (s *latest) planFetch(ctx context.Context, machine *host.Reader, refs map[string]string) states.Plan {
	local := s.localRefs(ctx, machine)
	for name, commit := range refs {
		if strings.HasPrefix(name, "refs/") && local[name] != commit {
			plan := kit.Act(s.shown()+" would be fetched", s.shown()+" was fetched, resulting in updated refs",
				kit.Change("fetch", value.Bool(true)), func(ctx context.Context, w *host.Writer) error {
					return s.do(ctx, w, "fetch", "--quiet", "--", s.Name, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
				})
			plan.Motive = states.Upstream
			return plan
		}
	}
	return kit.Settled("Repository %s is up-to-date", s.Target)
}

package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// update is how an existing clone differs from its goal.
type update struct {
	*latest
	want      goal
	head, url string
	// moves, switches and discards say what happens to the commit, the branch and local edits.
	dirty, moves, switches, discards bool
	// newTags are the remote's that the clone lacks.
	newTags []string
	changes *value.Dict
	said    []string
}

func (s *latest) planUpdate(ctx context.Context, machine *host.Reader, want goal, refs map[string]string) (states.Plan, error) {
	edits, err := machine.Ask(ctx, s.inClone("status", "--porcelain", "--untracked-files=no", "--ignore-submodules=dirty"))
	if err != nil {
		return states.Plan{}, err
	}
	u := &update{
		latest: s, want: want, dirty: edits != "", changes: value.NewDict(2),
		head: s.commit(ctx, machine, "HEAD"), url: s.ask(ctx, machine, "config", "--get", "remote."+s.Remote+".url"),
	}
	if want.commit == "" && u.head != "" {
		return states.Plan{}, errors.New("Remote repository is empty, or its HEAD names no branch: set 'rev'")
	}
	u.findNewTags(ctx, machine, refs)
	branch := s.currentBranch(ctx, machine)
	u.moves, u.switches = !strings.HasPrefix(u.head, want.commit), s.Branch != "" && s.Branch != branch && want.commit != ""
	if !s.UpdateHead {
		u.moves, u.switches, u.dirty = s.commit(ctx, machine, want.commit) == "", false, false
	}
	u.discards = u.dirty && (s.ForceReset == value.Bool(true) || u.moves && s.ForceReset.Truth() || !u.moves && u.switches && s.ForceCheckout)
	if err := u.refusal(ctx, machine); err != nil {
		return states.Plan{}, err
	}
	u.predict(branch)
	drifted := u.changes.Len() > 0
	if len(u.newTags) > 0 {
		u.changes.Set("new_tags", value.Strs(u.newTags))
	}
	if drifted {
		return states.Plan{Preview: u.preview(ctx, machine), Changes: u.changes, Do: u.apply}, nil
	}
	if u.moves || len(u.newTags) > 0 {
		return states.Plan{Preview: "Remote '" + s.Remote + "' would be fetched", Changes: u.changes, Do: u.apply, Motive: states.Upstream}, nil
	}
	if u.dirty {
		return kit.Settled("Repository %s is up-to-date, and has local edits, which force_reset would discard", s.Target), nil
	}
	return kit.Settled("Repository %s is up-to-date", s.Target), nil
}

func (u *update) preview(ctx context.Context, machine *host.Reader) string {
	if !u.moves || !u.UpdateHead || u.head == "" {
		return fmt.Sprintf("Repository would be updated to %s", u.want)
	}
	var said []string
	verb := "hard-reset"
	if u.commit(ctx, machine, u.want.commit) == "" {
		verb, said = "updated", []string{"Remote '" + u.Remote + "' would be fetched"}
	} else if u.fastForwards(ctx, machine) && !u.discards {
		verb = "fast-forwarded"
	}
	if u.switches {
		return sentences(append(said, u.checkout(ctx, machine, "would be")))
	}
	said = append(said, fmt.Sprintf("Repository would be %s from %s to %s", verb, short(u.head), short(u.want.commit)))
	return sentences(append(said, u.retrack(ctx, machine, u.want).said("would be")...))
}

// checkout describes the change of branch.
func (u *update) checkout(ctx context.Context, machine *host.Reader, tense string) string {
	if u.commit(ctx, machine, "refs/heads/"+u.Branch) == "" {
		return fmt.Sprintf("New branch '%s' %s checked out, with %s as a starting point", u.Branch, tense, u.want)
	}
	return fmt.Sprintf("Branch '%s' %s checked out, at %s", u.Branch, tense, u.want)
}

func (u *update) findNewTags(ctx context.Context, machine *host.Reader, refs map[string]string) {
	if !u.FetchTags || u.Depth > 0 { // every tag's history would undo a shallow clone
		return
	}
	local := u.localRefs(ctx, machine)
	for name := range refs {
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok && local[name] == "" {
			u.newTags = append(u.newTags, tag)
		}
	}
	slices.Sort(u.newTags)
}

func (u *update) predict(branch string) {
	if u.url != u.Name {
		u.changes.Set("remotes/"+u.Remote, kit.Texts("old", source.Redact(u.url), "new", u.shown()))
	}
	if u.switches && !u.moves {
		u.changes.Set("local branch", kit.Texts("old", branch, "new", u.Branch))
	}
	if u.moves && u.UpdateHead {
		u.changes.Set("revision", revisionChange(u.head, u.want.commit))
	} else if u.discards {
		u.changes.Set("forced update", value.Bool(true))
	}
}

// refusal says why the update would lose work, as far as the commits at hand show.
func (u *update) refusal(ctx context.Context, machine *host.Reader) error {
	const advice = "Set 'force_reset' to True%s to force this update"
	from, to := short(u.head), short(u.want.commit)
	switch {
	case u.dirty && u.switches && !u.ForceCheckout:
		return fmt.Errorf("Local branch would be changed to '%s', but there are uncommitted changes. Set 'force_checkout' to True to discard them.", u.Branch)
	case u.dirty && !u.discards && u.moves:
		return fmt.Errorf("Repository would be updated from %s to %s, but there are uncommitted changes. "+advice+" and discard these changes.",
			from, to, " (or 'remote-changes')")
	case (u.moves || u.switches) && u.UpdateHead && !u.ForceReset.Truth() && u.commit(ctx, machine, u.want.commit) != "" && !u.fastForwards(ctx, machine):
		return fmt.Errorf("Repository would be updated to %s, but this is not a fast-forward merge. "+advice+".", to, "")
	}
	return nil
}

// fastForwards reports whether the goal descends from the branch that is to be moved.
func (u *update) fastForwards(ctx context.Context, machine *host.Reader) bool {
	from := u.head
	if u.switches {
		from = u.commit(ctx, machine, "refs/heads/"+u.Branch)
	}
	return from == "" || u.ask(ctx, machine, "merge-base", from, u.want.commit) == from
}

func (u *update) apply(ctx context.Context, w *host.Writer) (states.Outcome, error) {
	if err := u.fetch(ctx, w); err != nil {
		return states.Outcome{}, err
	}
	if !u.UpdateHead {
		return states.Outcome{Comment: sentences(u.said), Changes: u.changes}, nil
	}
	if err := u.refusal(ctx, w.Reader); err != nil {
		return states.Outcome{}, err
	}
	forward, err := u.move(ctx, w)
	if err != nil {
		return states.Outcome{}, err
	}
	tracking, err := u.finish(ctx, w, u.want)
	return states.Outcome{Comment: sentences(slices.Concat(u.said, tracking, forward)), Changes: u.changes}, err
}

func (u *update) fetch(ctx context.Context, w *host.Writer) error {
	if u.url != u.Name {
		verb := "set-url"
		if u.url == "" {
			verb = "add"
		}
		if err := u.do(ctx, w, "remote", verb, "--", u.Remote, u.Name); err != nil {
			return err
		}
		u.said = append(u.said, "Remote '"+u.Remote+"' changed from "+cmp.Or(source.Redact(u.url), "nothing")+" to "+u.shown())
	}
	if !u.moves && !u.switches && u.url == u.Name && len(u.newTags) == 0 {
		return nil
	}
	if u.Depth > 0 && u.want.branch != "" { // a shallow clone knows only its first branch
		if err := u.do(ctx, w, "remote", "set-branches", "--", u.Remote, u.want.branch); err != nil {
			return err
		}
	}
	before := u.localRefs(ctx, w.Reader)
	if err := u.do(ctx, w, u.fetchWords()...); err != nil {
		return fmt.Errorf("Fetch failed. If a branch was rewritten, set 'force_fetch' to True: %w", err)
	}
	if !maps.Equal(before, u.localRefs(ctx, w.Reader)) {
		u.said = append(u.said, u.shown()+" was fetched, resulting in updated refs")
	}
	if u.want.commit != "" && u.commit(ctx, w.Reader, u.want.commit) == "" {
		return fmt.Errorf("Fetch did not successfully retrieve rev '%s' from %s", u.Rev, u.shown())
	}
	return nil
}

func (u *update) fetchWords() []string {
	words := []string{"fetch"}
	if u.ForceFetch {
		words = append(words, "--force")
	}
	words = append(words, "--", u.Remote)
	switch {
	case u.FetchTags && u.Depth == 0:
		return append(words, "refs/heads/*:refs/remotes/"+u.Remote+"/*", "+refs/tags/*:refs/tags/*")
	case u.want.tag:
		return append(words, "tag", u.Rev)
	}
	return words
}

// move brings the work tree to the goal. It returns the sentence for a fast-forward, which comes last.
func (u *update) move(ctx context.Context, w *host.Writer) (forward []string, err error) {
	if u.discards {
		if err := u.do(ctx, w, "reset", "--quiet", "--hard", "HEAD"); err != nil {
			return nil, err
		}
		u.said = append(u.said, "Uncommitted changes were discarded")
	}
	switch {
	case u.switches:
		u.said = append(u.said, u.checkout(ctx, w.Reader, "was"))
		return nil, u.do(ctx, w, "checkout", "--quiet", "-B", u.Branch, u.want.commit)
	case !u.moves:
		return nil, nil
	case u.head != "" && u.fastForwards(ctx, w.Reader):
		forward = []string{fmt.Sprintf("Repository was fast-forwarded to %s", u.want)}
		if u.want.branch == "" && u.Rev != "HEAD" {
			forward = []string{"Repository was reset to " + u.Rev + " (fast-forward)"}
		}
		return forward, u.do(ctx, w, "merge", "--quiet", "--ff-only", u.want.commit)
	}
	u.said = append(u.said, fmt.Sprintf("Repository was hard-reset to %s", u.want))
	u.changes.Set("forced update", value.Bool(true))
	return nil, u.do(ctx, w, "reset", "--quiet", "--hard", u.want.commit)
}

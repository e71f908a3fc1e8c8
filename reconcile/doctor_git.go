package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render"
	"github.com/brine/brine/states/host"
)

// Reach checks that a prepared node can read its repository, and that its branch is there. It fetches nothing.
func (n *Node) Reach(ctx context.Context) (branch string, err error) {
	listing, err := n.source.List(ctx)
	if err != nil {
		return "", err
	}
	branch = cmp.Or(n.branchOf(n.home()), listing.Default)
	return branch, n.source.RequireBranch(listing, branch)
}

// examination walks the stages of a cycle up to rendering.
type examination struct {
	*Node
	git *remote
	// tip is the home environment's, and refusal is why it did not verify.
	tip     report.Revision
	refusal error
}

// examineRepository works in a temporary folder unless the node's own is usable.
func (n *Node) examineRepository(ctx context.Context, ownFolder bool) ([]Check, error) {
	if !ownFolder {
		scratch, err := os.MkdirTemp("", "brine-doctor-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		n = &Node{Config: n.Config, ID: n.ID, Version: n.Version, Folder: journal.Folder(scratch), Log: n.Log, Secrets: n.Secrets}
		if err := n.openSource(); err != nil {
			return nil, err
		}
	}
	defer n.source.Close()
	position, _, positionErr := n.position()
	controls, err := n.Folder.Controls()
	if err = cmp.Or(positionErr, err, n.RecallSecrets()); err != nil {
		return nil, err
	}
	e := &examination{Node: n, git: n.newRemote(ctx, &position, controls.Pin)}
	var checks []Check
	var blocker string
	for _, step := range []struct {
		name    string
		examine func(context.Context) (detail, remedy string)
	}{{"git access", e.access}, {"branch", e.branch}, {"signatures", e.signatures}, {"top file, states", e.highstate}} {
		check := Check{Name: step.name, Verdict: Skipped, Detail: "mend " + blocker + " first"}
		if blocker == "" {
			check.Verdict = Sound
			if check.Detail, check.Remedy = step.examine(ctx); check.Remedy != "" {
				check.Verdict, blocker = Fault, step.name
			}
		}
		checks = append(checks, check)
	}
	return checks, nil
}

func (e *examination) access(context.Context) (detail, remedy string) {
	listing, err := e.git.list()
	if err == nil {
		return fmt.Sprintf("the repository answers; branches: %d", len(listing.Branches)), ""
	}
	if errors.Is(err, gitsource.ErrUnknownHost) {
		return err.Error(), "`brine enroll` shows the key, and adds it once you agree"
	}
	if key, keyErr := gitsource.PublicSSHKey(e.Config.Auth.SSHKey); keyErr == nil {
		return err.Error(), "check repo and the network, and that the repository has this deploy key: " + key
	}
	return err.Error(), "check repo, the auth settings and the network"
}

func (e *examination) branch(ctx context.Context) (detail, remedy string) {
	e.tip, e.refusal = e.git.tip(ctx, e.home())
	switch err := e.git.faults[report.Fetch]; {
	case errors.Is(err, gitsource.ErrNoBranch):
		return err.Error(), fmt.Sprintf("push the branch, or map the environment to another with `environments: {%s: BRANCH}`", e.home())
	case err != nil:
		return err.Error(), "check the network, fetch_timeout, and the room in the state folder"
	}
	return fmt.Sprintf("%s is at %s", e.tip.Branch, report.Short(e.tip.Commit)), ""
}

func (e *examination) signatures(context.Context) (detail, remedy string) {
	if err := e.policy().Check(); err != nil {
		return err.Error(), "verify.allowed_signers takes lines of `EMAIL ssh-ed25519 KEY`, and verify.gpg_keys the output of `gpg --armor --export`"
	}
	switch {
	case e.refusal != nil:
		return e.refusal.Error(), "push a commit that a trusted key signed on top of the last accepted one, or add its signer under verify"
	case e.policy().Enabled():
		return report.Short(e.tip.Commit) + " is signed by a trusted key", ""
	}
	return "not required: whoever can push to the branch controls this node", ""
}

func (e *examination) highstate(ctx context.Context) (detail, remedy string) {
	machine := host.New(nil)
	defer machine.Close()
	tips, err := e.git.checkout(ctx, nil, machine, true)
	if err == nil {
		err = tips.compile(ctx)
	}
	switch {
	case errors.Is(err, render.ErrNoMatch):
		return e.redact(err.Error()), "add a target for this node to top.sls, or correct its id or grains, which `brine call grains.items` shows"
	case err != nil:
		return e.redact(err.Error()), "push a fix; `brine lint` in a clone checks the repository for every node"
	}
	return fmt.Sprintf("a target matches this node, and all renders; states: %d", len(tips.graph.Nodes)), ""
}

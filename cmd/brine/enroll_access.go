package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/gitsource"
)

const accessRetry = 3 * time.Second

// gainAccess returns once the node can read its branch.
func (e *enrolment) gainAccess(ctx context.Context) error {
	if gitsource.IsSSH(e.node.Config.Repo) {
		if err := e.prepareSSH(ctx); err != nil {
			return err
		}
	}
	if err := e.node.Prepare(); err != nil {
		return err
	}
	deadline, reported := time.Now().Add(e.wait), ""
	for {
		branch, err := e.reach(ctx)
		if err == nil {
			say(e.out, "The repository answers, and has the branch %s.", branch)
			return nil
		}
		if !errors.Is(err, gitsource.ErrUnreachable) && !errors.Is(err, gitsource.ErrNoBranch) {
			return err
		}
		if ctx.Err() != nil || e.yes && time.Now().After(deadline) {
			return exitError{exitBadCommit, fmt.Errorf("%w. The node is not enrolled: mend that, and run this again", err)}
		}
		if !e.yes || reported != err.Error() {
			reported = err.Error()
			say(e.out, "Not yet: %s", reported)
		}
		if !e.awaitRetry(ctx) {
			return exitError{exitBadCommit, errors.New("the node is not enrolled")}
		}
	}
}

func (e *enrolment) awaitRetry(ctx context.Context) bool {
	if !e.yes {
		_, err := e.ask(ctx, "Press Enter to try again, or Ctrl-C to give up.", "")
		return err == nil
	}
	select {
	case <-time.After(accessRetry):
		return true
	case <-ctx.Done():
		return false
	}
}

// prepareSSH gives the node a key and a known_hosts of its own, beside its config, unless it names others.
func (e *enrolment) prepareSSH(ctx context.Context) error {
	auth, folder := &e.node.Config.Auth, filepath.Dir(e.node.Config.File)
	auth.KnownHosts = cmp.Or(auth.KnownHosts, filepath.Join(folder, "known_hosts"))
	hosts, err := os.OpenFile(auth.KnownHosts, os.O_CREATE|os.O_RDONLY, 0o644)
	if err != nil {
		return fmt.Errorf("auth.known_hosts: %w", err)
	}
	_ = hosts.Close()
	named := auth.SSHKey != ""
	auth.SSHKey = cmp.Or(auth.SSHKey, filepath.Join(folder, "deploy_key"))
	public, err := gitsource.PublicSSHKey(auth.SSHKey)
	made := !named && errors.Is(err, fs.ErrNotExist)
	if made {
		if err = gitsource.NewSSHKey(auth.SSHKey, "brine@"+e.node.ID); err == nil {
			public, err = gitsource.PublicSSHKey(auth.SSHKey)
		}
	}
	if err != nil {
		return fmt.Errorf("auth.ssh_key: %w", err)
	}
	if named {
		return nil
	}
	say(e.out, "This node's key is %s. The repository needs it as a read-only deploy key:\n\n%s brine@%s\n", auth.SSHKey, public, e.node.ID)
	if made && !e.yes {
		_, err = e.ask(ctx, "Press Enter once you have added it.", "")
	}
	return err
}

// reach tries the repository once, trusting a new host key on the way if the operator does.
func (e *enrolment) reach(ctx context.Context) (branch string, err error) {
	branch, err = e.node.Reach(ctx)
	unknown := errors.Is(err, gitsource.ErrUnknownHost)
	if !unknown && (err != nil || e.hostKey == "") {
		return branch, err
	}
	keys, err := gitsource.ScanHostKeys(ctx, e.node.Config.Repo)
	if err != nil {
		return "", err
	}
	key, err := e.vouchedKey(ctx, keys)
	if err != nil || !unknown {
		return branch, err
	}
	if err := key.Trust(e.node.Config.Auth.KnownHosts); err != nil {
		return "", fmt.Errorf("auth.known_hosts: %w", err)
	}
	return e.node.Reach(ctx)
}

// vouchedKey returns the server's key that --host-key or the operator vouches for.
func (e *enrolment) vouchedKey(ctx context.Context, keys []gitsource.HostKey) (key gitsource.HostKey, err error) {
	switch {
	case e.hostKey != "":
		wanted := "SHA256:" + strings.TrimPrefix(strings.TrimRight(e.hostKey, "="), "SHA256:")
		if i := slices.IndexFunc(keys, func(k gitsource.HostKey) bool { return k.Fingerprint == wanted }); i >= 0 {
			return keys[i], nil
		}
		return key, exitError{exitBadCommit, fmt.Errorf("the git server has no host key %s; its %s key is %s. Check the URL and the fingerprint", wanted, keys[0].Type, keys[0].Fingerprint)}
	case e.yes:
		return key, fmt.Errorf("the git server's %s host key is unknown: if its fingerprint should be %s, pass that as --host-key", keys[0].Type, keys[0].Fingerprint)
	}
	say(e.out, "\nThe git server's %s host key is\n\n%s\n", keys[0].Type, keys[0].Fingerprint)
	agreed, err := e.confirm(ctx, "Is that the fingerprint that its operator publishes?")
	if err == nil && !agreed {
		err = exitError{exitFault, errors.New("the host key was not trusted; if the published key is of another type, pass its fingerprint as --host-key")}
	}
	return keys[0], err
}

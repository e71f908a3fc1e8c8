package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine/brine/reconcile/config"
	"github.com/brine/brine/render/secret"
)

// Verdict is how a check ended.
type Verdict string

// The verdicts. A node works in spite of a Warning.
const (
	Sound   Verdict = "ok"
	Warning Verdict = "warning"
	Fault   Verdict = "fault"
	Skipped Verdict = "skipped"
)

// Check is one finding about a node's set-up. Every warning and fault has a remedy.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Remedy  string  `json:"remedy,omitempty"`
}

func sound(name, format string, values ...any) Check {
	return Check{Name: name, Verdict: Sound, Detail: fmt.Sprintf(format, values...)}
}

// Examine checks all that the node needs in order to run. It applies and records
// nothing. Its error means that the config is too wrong to go on.
func (n *Node) Examine(ctx context.Context) ([]Check, error) {
	if err := cmp.Or(n.openSource(), n.checkTextfile()); err != nil {
		return nil, err
	}
	folder, usable := n.examineFolder()
	checks := []Check{
		sound("config", "%s: node %s, environment %s", cmp.Or(n.Config.File, "flags only"), n.ID, n.home()),
		folder, n.examineKeyFiles(), n.examineIdentity(), n.ExaminePort(),
	}
	repository, err := n.examineRepository(ctx, usable)
	return append(checks, repository...), err
}

func (n *Node) examineFolder() (check Check, usable bool) {
	const name = "state folder"
	path := n.Config.StateDir
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return sound(name, "%s will be made by the first run", path), false
	}
	if err != nil || !info.IsDir() {
		return Check{name, Fault, cmp.Or(err, fmt.Errorf("%s is not a folder", path)).Error(), "set state_dir to a folder that this user can make"}, false
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		return Check{name, Fault, fmt.Sprintf("%s belongs to user %d", path, owner), "run brine as that user, or: chown -R " + userName() + " " + path}, false
	}
	if _, err := n.Report(); err != nil {
		return Check{name, Fault, err.Error(), "docs/crashes.md says what each record holds, and what is lost with it"}, false
	}
	mode := info.Mode().Perm()
	switch {
	case mode&0o022 != 0:
		return Check{name, Fault, fmt.Sprintf("others can write to %s (mode %04o)", path, mode), "chmod 700 " + path}, false
	case mode != 0o700:
		return Check{name, Warning, fmt.Sprintf("%s has mode %04o, and holds the repository and copies of files", path, mode), "chmod 700 " + path}, true
	}
	return sound(name, "%s is private", path), true
}

func userName() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return strconv.Itoa(os.Geteuid())
}

// examineKeyFiles looks only at modes. Each file's content is for the check that uses it.
func (n *Node) examineKeyFiles() Check {
	c := &n.Config
	var exposed []string
	for _, path := range []string{c.Auth.SSHKey, c.Auth.TokenFile, c.Secrets.AgeIdentity, c.Secrets.GPGKey} {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o006 != 0 {
			exposed = append(exposed, path)
		}
	}
	if list := strings.Join(exposed, " "); list != "" {
		return Check{"private keys", Warning, "any user has access to " + list, "chmod o-rwx " + list}
	}
	return sound("private keys", "none is open to other users")
}

func (n *Node) examineIdentity() Check {
	const name = "secret identity"
	keys := n.Config.Secrets
	if keys.GPGKey != "" {
		if err := secret.CheckGPGKey(keys.GPGKey); err != nil {
			return Check{name, Fault, err.Error(), "export the key, with no passphrase, by `gpg --armor --export-secret-keys`"}
		}
	}
	if keys.AgeIdentity == "" {
		return sound(name, "none for age values")
	}
	identity, err := secret.ReadIdentity(keys.AgeIdentity, nil)
	switch {
	case err == nil:
		return sound(name, "%s", identity.PublicKey)
	case keys.AgeIdentity == config.Default().Secrets.AgeIdentity:
		return Check{name, Warning, "this node can read no encrypted pillar value: " + err.Error(),
			"if it needs to, make the host's key with `ssh-keygen -A`, or set secrets.age_identity to another"}
	}
	return Check{name, Fault, err.Error(), "set secrets.age_identity to an ed25519 or RSA key with no passphrase, or a file from age-keygen"}
}

// ExaminePort checks that the daemon holds its address, or could.
func (n *Node) ExaminePort() Check {
	const name = "port"
	address := n.Config.Listen
	if address == "" {
		return sound(name, "listen is empty, so no metrics are served")
	}
	daemon, _ := n.Folder.Daemon() // the state folder has a check of its own
	listener, err := net.Listen("tcp", address)
	if err == nil {
		_ = listener.Close()
	}
	taken := errors.Is(err, syscall.EADDRINUSE)
	switch {
	case taken && daemon != nil:
		return sound(name, "%s is in use, and the daemon is running", address)
	case taken:
		return Check{name, Fault, "another program holds " + address, "find it with `ss -ltnp` and stop it, or set listen to another port"}
	case err != nil:
		return Check{name, Fault, err.Error(), "set listen to an address of this machine, such as 0.0.0.0:9747"}
	case daemon != nil:
		return Check{name, Warning, "the daemon is not listening on " + address, "systemctl reload brine"}
	}
	return sound(name, "%s is free", address)
}

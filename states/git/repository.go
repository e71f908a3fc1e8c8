package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// repository is the arguments that say which clone is meant, and how to reach its remote.
type repository struct {
	Name      string   `arg:"name,required" doc:"The remote's URL."`
	Target    string   `arg:"target,required" doc:"The folder of the clone."`
	Branch    string   `arg:"branch" doc:"The local branch to have checked out."`
	User      string   `arg:"user" doc:"The user who runs git."`
	Identity  []string `arg:"identity" doc:"Paths of SSH private keys on the node."`
	HTTPSUser string   `arg:"https_user" doc:"The user name for an https remote."`
	HTTPSPass string   `arg:"https_pass" doc:"The password for it. It is neither stored nor put on a command line."`
}

func (r *repository) Validate() error {
	if !path.IsAbs(r.Target) {
		return fmt.Errorf("target '%s' is not an absolute path", r.Target)
	}
	for _, key := range r.Identity {
		if !path.IsAbs(key) {
			return errors.New("identity must be an absolute path on the node; put the key there with file.managed")
		}
	}
	if r.HTTPSUser+r.HTTPSPass != "" && !strings.HasPrefix(r.Name, "https://") {
		return errors.New("Basic Auth only supported for HTTPS")
	}
	return cmp.Or(kit.Operand("name", r.Name), kit.Operand("branch", r.Branch), kit.Line("https_pass", r.HTTPSUser, r.HTTPSPass))
}

func (r *repository) Manages() []states.Resource { return kit.Path(r.Target) }

// shown is the remote's URL without credentials.
func (r *repository) shown() string { return source.Redact(r.Name) }

// ready fails if git or its user is not there yet.
func ready(machine *host.Reader, user string) error {
	_, err := kit.Program(machine, "git")
	if err == nil && user != "" {
		_, err = kit.User(machine, user)
	}
	return err
}

// command is git, outside any clone.
func (r *repository) command(words ...string) host.Command {
	c := host.Command{Args: []string{"git"}, Dir: "/", User: r.User, Env: []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"}}
	if len(r.Identity) > 0 {
		ssh := []string{"ssh", "-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes"}
		for _, key := range r.Identity {
			ssh = append(ssh, "-i", key)
		}
		c.Env = append(c.Env, "GIT_SSH_COMMAND="+shellquote.Join(ssh...))
	}
	if remote, err := url.Parse(r.Name); err == nil && r.HTTPSUser+r.HTTPSPass != "" {
		const helper = `!f() { printf 'username=%s\npassword=%s\n' "$BRINE_GIT_USER" "$BRINE_GIT_PASSWORD"; }; f`
		c.Args = append(c.Args, "-c", "credential.helper=", "-c", "credential.https://"+remote.Host+".helper="+helper)
		c.Env = append(c.Env, "BRINE_GIT_USER="+r.HTTPSUser, "BRINE_GIT_PASSWORD="+r.HTTPSPass)
	}
	c.Args = append(c.Args, words...)
	return c
}

// inClone is git, in the clone.
func (r *repository) inClone(words ...string) host.Command {
	c := r.command(words...)
	c.Dir = r.Target
	return c
}

// ask returns git's answer about the clone, or "" if it has none.
func (r *repository) ask(ctx context.Context, machine *host.Reader, words ...string) string {
	out, err := machine.Ask(ctx, r.inClone(words...))
	if err != nil {
		return ""
	}
	return strings.TrimSpace(out)
}

func (r *repository) do(ctx context.Context, w *host.Writer, words ...string) error {
	_, err := w.Do(ctx, r.inClone(words...))
	return r.redact(err)
}

func (r *repository) redact(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(strings.ReplaceAll(err.Error(), r.Name, r.shown()))
}

func (r *repository) commit(ctx context.Context, machine *host.Reader, revision string) string {
	return r.ask(ctx, machine, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
}

func (r *repository) currentBranch(ctx context.Context, machine *host.Reader) string {
	return r.ask(ctx, machine, "symbolic-ref", "--quiet", "--short", "HEAD")
}

func (r *repository) isEmpty(machine *host.Reader) bool {
	entries, err := machine.ReadDir(r.Target)
	return host.IsAbsent(err) && !machine.Exists(r.Target) || err == nil && len(entries) == 0
}

func (r *repository) clone(ctx context.Context, w *host.Writer, options ...string) error {
	_, err := w.Do(ctx, r.command(append(append([]string{"clone", "--quiet"}, options...), "--", r.Name, r.Target)...))
	if err != nil {
		return fmt.Errorf("Clone failed: %w", r.redact(err))
	}
	return nil
}

// localRefs maps the clone's references to commits.
func (r *repository) localRefs(ctx context.Context, machine *host.Reader) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(r.ask(ctx, machine, "show-ref", "--dereference")) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[strings.TrimSuffix(name, "^{}")] = commit
	}
	return refs
}

// remoteRefs maps the remote's references to commits.
func (r *repository) remoteRefs(ctx context.Context, machine *host.Reader) (map[string]string, error) {
	out, err := machine.Ask(ctx, r.command("ls-remote", "--", r.Name, "HEAD", "refs/heads/*", "refs/tags/*"))
	if err != nil {
		return nil, fmt.Errorf("Failed to check remote refs: %w", r.redact(err))
	}
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		target, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		refs[strings.TrimSuffix(name, "^{}")] = target // a tag's commit follows the tag itself
	}
	return refs, nil
}

package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// key is a scalar setting, which both the file and a flag can give.
type key struct {
	// name has a dot after the section, if the key is in one.
	name  string
	usage string
	text  *string
	truth *bool
	// isPath reports whether a text names a local file.
	isPath func(text string) bool
}

func (c *Config) keys() []key {
	return []key{
		{name: "repo", text: &c.Repo, isPath: isLocalRepo, usage: "the git repository: an ssh, https, http, git or file `URL`, or a path"},
		{name: "id", text: &c.ID, usage: "the node's `name` (default: the host's name, then remembered)"},
		{name: "environment", text: &c.Environment, usage: "the node's environment `name`; --env for short"},
		{name: "schedule", text: &c.Schedule, usage: "when the daemon runs: a `cron` expression in UTC, or \"@every 30s\""},
		{name: "splay", text: &c.Splay, usage: "the longest `duration` by which this node shifts the schedule (default: a fifth of the period)"},
		{name: "fetch_timeout", text: &c.FetchTimeout, usage: "the `duration` for which the git server may stay silent"},
		{name: "audit", truth: &c.Audit, usage: "report differences and change nothing"},
		{name: "state_dir", text: &c.StateDir, isPath: always, usage: "the `folder` for the git cache, history and backups"},
		{name: "listen", text: &c.Listen, usage: "the daemon's `address` for /metrics, /healthz and the status page"},
		{name: "web_config", text: &c.WebConfig, isPath: always, usage: "exporter-toolkit's `file` for TLS and basic auth"},
		{name: "textfile", text: &c.Textfile, isPath: always, usage: "also write the metrics to this `file`"},
		{name: "log_format", text: &c.LogFormat, usage: "the `format` of log lines: text or json"},
		{name: "log_level", text: &c.LogLevel, usage: "the lowest `level` to log: debug, info, warn or error"},
		{name: "auth.ssh_key", text: &c.Auth.SSHKey, isPath: always, usage: "the private key `file` for ssh"},
		{name: "auth.known_hosts", text: &c.Auth.KnownHosts, isPath: always, usage: "the `file` that holds the git server's ssh host key"},
		{name: "auth.username", text: &c.Auth.Username, usage: "the user `name` for https"},
		{name: "auth.token_file", text: &c.Auth.TokenFile, isPath: always, usage: "the `file` that holds the token or password for https"},
		{name: "auth.ca_file", text: &c.Auth.CAFile, isPath: always, usage: "a `file` of certificate authorities for https"},
		{name: "verify.allowed_signers", text: &c.Verify.AllowedSigners, isPath: always, usage: "a `file` of the ssh keys that may sign commits"},
		{name: "verify.gpg_keys", text: &c.Verify.GPGKeys, isPath: always, usage: "a `file` of the GPG keys that may sign commits"},
		{name: "verify.allow_rewrites", truth: &c.Verify.AllowRewrites, usage: "accept a signed commit that does not descend from the last one"},
		{name: "secrets.age_identity", text: &c.Secrets.AgeIdentity, isPath: always, usage: "the key `file` that decrypts age values"},
		{name: "secrets.gpg_key", text: &c.Secrets.GPGKey, isPath: always, usage: "the key `file`, or GnuPG folder, that decrypts GPG values"},
	}
}

func always(string) bool { return true }

// isLocalRepo follows git: a colon before the first slash makes a URL.
func isLocalRepo(repo string) bool {
	first, _, _ := strings.Cut(repo, "/")
	return !strings.Contains(first, ":")
}

func (k key) flag() string {
	return strings.ReplaceAll(strings.ReplaceAll(k.name, "_", "-"), ".", "-")
}

// setText stores text, taking a relative path as starting from folder.
func (k key) setText(text, folder string) (err error) {
	if k.isPath != nil && text != "" && k.isPath(text) {
		if !filepath.IsAbs(text) {
			text = filepath.Join(folder, text)
		}
		text, err = filepath.Abs(text)
	}
	*k.text = text
	return err
}

// Flags are the settings that a command line gives.
type Flags struct {
	set  *pflag.FlagSet
	file string
	// own names the flags that stand for keys.
	own map[string]bool
}

// AddFlags gives set --config and a flag for each scalar key, except where set
// already has a flag of that name.
func AddFlags(set *pflag.FlagSet) *Flags {
	f := &Flags{set: set, own: map[string]bool{}}
	set.StringVar(&f.file, "config", "", "the node's config `file` (default "+DefaultFile+")")
	defaults := Default()
	for _, k := range defaults.keys() {
		name := k.flag()
		if set.Lookup(name) != nil {
			continue
		}
		f.own[name] = true
		if k.truth != nil {
			set.Bool(name, *k.truth, k.usage)
		} else {
			set.String(name, *k.text, k.usage)
		}
	}
	normalize := set.GetNormalizeFunc()
	set.SetNormalizeFunc(func(set *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "env" {
			name = "environment"
		}
		return normalize(set, name)
	})
	return f
}

// Hide keeps the flags of all keys but the named flags out of a command's help. They still work.
func (f *Flags) Hide(except ...string) {
	for name := range f.own {
		f.set.Lookup(name).Hidden = true
	}
	for _, name := range except {
		f.set.Lookup(name).Hidden = false
	}
}

// Load reads the file afresh, and lays the flags over it.
func (f *Flags) Load() (Config, error) { return f.load(f.file == "") }

// Draft is Load for a file that need not exist yet. The Config's File is where Save will write it.
func (f *Flags) Draft() (Config, error) {
	c, err := f.load(true)
	c.File = cmp.Or(f.file, DefaultFile)
	return c, err
}

func (f *Flags) load(optional bool) (Config, error) {
	c := Default()
	_, err := c.read(cmp.Or(f.file, DefaultFile), optional)
	if err == nil {
		err = f.apply(&c)
	}
	if err == nil {
		err = c.validate()
	}
	return c, err
}

func (f *Flags) apply(c *Config) error {
	for _, k := range c.keys() {
		name := k.flag()
		if !f.own[name] || !f.set.Changed(name) {
			continue
		}
		text := f.set.Lookup(name).Value.String()
		if k.truth != nil {
			*k.truth = text == "true"
		} else if err := k.setText(text, "."); err != nil {
			return fmt.Errorf("--%s: %w", name, err)
		}
	}
	return nil
}

package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/brine/brine/render/value"
)

const full = `repo: git@git.example.com:ops/infra.git
id: 007
environment: prod
environments: {base: main, prod: release}
schedule: "@every 30s"
splay: 0
audit: yes
state_dir: state
listen: ""
grains: {role: web, public: yes}
auth:
  ssh_key: /etc/brine/key
verify: {allowed_signers: signers, allow_rewrites: true}
secrets:
`

func load(t *testing.T, folder, text string, arguments ...string) (Config, error) {
	t.Helper()
	path := filepath.Join(folder, "brine.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := AddFlags(set)
	if err := set.Parse(append([]string{"--config", path}, arguments...)); err != nil {
		t.Fatal(err)
	}
	return flags.Load()
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	folder := t.TempDir()
	want := Default()
	want.File, want.StateDir = filepath.Join(folder, "brine.yaml"), filepath.Join(folder, "state")
	want.Repo, want.ID, want.Environment = "git@git.example.com:ops/infra.git", "007", "prod"
	want.Environments = map[string]string{"base": "main", "prod": "release"}
	want.Schedule, want.Splay, want.Audit, want.Listen = "@every 30s", "0", true, ""
	want.Auth.SSHKey = "/etc/brine/key"
	want.Verify = Verify{AllowedSigners: filepath.Join(folder, "signers"), AllowRewrites: true}
	for name, text := range map[string]string{
		"clean":            full,
		"CRLF and BOM":     "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(full),
	} {
		got, err := load(t, folder, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if grains := value.String(got.Grains); grains != "{'role': 'web', 'public': True}" {
			t.Errorf("%s: grains are %s", name, grains)
		}
		if got.Grains = nil; !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestFlagsOverrideTheFile(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	got, err := load(t, t.TempDir(), full, "--env", "dev", "--audit=false", "--repo", "infra", "--auth-token-file", "token")
	if err != nil {
		t.Fatal(err)
	}
	if got.Environment != "dev" || got.Audit || got.Repo != here+"/infra" || got.Auth.TokenFile != here+"/token" || got.ID != "007" {
		t.Errorf("got %+v", got)
	}
}

func TestEmptyFileGivesTheDefaults(t *testing.T) {
	got, err := load(t, t.TempDir(), "# nothing yet\n")
	if err != nil || got.Schedule != Default().Schedule || got.RequireRepo() == nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"id: a\nshedule: x":       `brine.yaml:2: unknown key "shedule"; did you mean "schedule"?`,
		"auth: {sshkey: x}":       `unknown key "auth.sshkey"; did you mean "auth.ssh_key"?`,
		"allowed_signers: x":      "it belongs under verify",
		"verify: true":            "verify must be a mapping",
		"- repo":                  "the config must be a mapping",
		"audit: perhaps":          "audit must be true or false",
		"repo: [a, b]":            "repo must be a single value",
		"id: a\nid: b":            "brine.yaml:2: id is set twice",
		"id: a\n---\naudit: true": "more than one YAML document",
		"id: a b":                 "holds a space",
		"environments: {prod: }":  "environments.prod must name a branch",
		"grains: [a]":             "grains must be a mapping",
		"schedule: often":         `schedule "often"`,
		"splay: 5":                `splay "5" is not a duration`,
		"fetch_timeout: 0":        `fetch_timeout "0" is not a duration`,
		"listen: 9747":            `listen "9747" is not an address`,
		"log_format: xml":         "neither text nor json",
		"log_level: loud":         "not one of debug",
		"state_dir: ''":           "state_dir is empty",
		"repo: 'open":             "brine.yaml: line 1: found unexpected end",
	} {
		_, err := load(t, t.TempDir(), text)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

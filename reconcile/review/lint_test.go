package review

import (
	"crypto/ed25519"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/render/secret"
)

type files = gittest.Files

// site is a tree that assigns one SLS to the nodes a and b.
func site(states string, more ...files) files {
	tree := files{"salt/top.sls": "base:\n  '*': [site]\n", "salt/site.sls": states, "nodes/a.yaml": "grains: {n: 1}", "nodes/b.yaml": "grains: {n: 2}"}
	for _, extra := range more {
		maps.Copy(tree, extra)
	}
	return tree
}

func pillar(text string) files {
	return files{"pillar/top.sls": "base:\n  '*': [data]\n", "pillar/data.sls": text}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, dir string) *Repository {
	repository := must(Open(dir))
	t.Cleanup(func() { _ = repository.Close() })
	return repository
}

// expectLint wants one finding for each of want, in order, which holds that text.
func expectLint(t *testing.T, tree files, want ...string) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range tree {
		name = filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(name), 0o755))
		must(0, os.WriteFile(name, []byte(text), 0o644))
	}
	var got []string
	for _, f := range must(open(t, dir).Lint(t.Context(), Scope{})).Findings {
		got = append(got, fmt.Sprintf("%s %v %s: %s", f.Place(), f.Nodes, f.Severity, f.Message))
	}
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestLint(t *testing.T) {
	const nop = "x: test.nop\n"
	for name, c := range map[string]struct {
		tree files
		want []string
	}{
		"clean": {site(nop), nil},
		"all at once": {site("include: [absent, broken]\nx: pkg.instaled\n", files{"salt/broken.sls": "\n{{ typo }}"}), []string{
			"salt/broken.sls:2 [a b] fault: Jinja variable 'typo' is undefined", "salt/site.sls:1 [a b] fault: No matching sls",
			"salt/site.sls:2 [a b] fault: brine has no state 'pkg.instaled'; did you mean 'pkg.installed'?",
		}},
		"one node":       {site("{% if grains.n == 2 %}x: gem.installed{% endif %}"), []string{"[b] fault: brine has no state module 'gem'"}},
		"missing source": {site("/f:\n  file.managed:\n    - source: salt://no\n/g:\n  archive.extracted:\n    - source: salt://no.tar\n"), []string{":3 [a b] fault: file.managed: Source file salt://no not", ":6 [a b] fault: archive.extracted: Source"}},
		"file template":  {site("/f:\n  file.append: [source: 'salt://f']", files{"salt/f": "\n{% if %}"}), []string{"salt/f:2 [a b] fault"}},
		"lost requisite": {site("nginx: pkg.installed\nx:\n  test.nop:\n    - require:\n      - pkg: ngnix\n"), []string{":5 [a b] fault: the requisite 'pkg: ngnix' under require names no state; did you mean 'nginx'?"}},
		"cycle":          {site("a: {test.nop: [require: [b]]}\nb: {test.nop: [require: [c]]}\nc: {test.nop: [require: [a]]}"), []string{"cycle: a -> b -> c -> a"}},
		"prereq":         {site("a: {test.nop: [prereq: [b]]}\nb: test.nop\nc: {test.nop: [require: [b]]}"), nil},
		"duplicate ID":   {site("include: [other]\n"+nop, files{"salt/other.sls": nop}), []string{"fault"}},
		"one path":       {site("a: {file.managed: [name: /f, contents: one]}\nb: {file.managed: [name: /f, contents: two]}\nc: {file.managed: [name: /f, mode: 600]}"), []string{":2 [a b] fault: 'b' and 'a' (salt/site.sls:1) manage /f differently"}},
		"arguments": {site("/f:\n  file.managed:\n    - mdoe: 600\n    - flavour: x\n    - port: 1\n    - template: jinja\n    - contents: '{{ \"{{ port }}\" }}'\n    - selinux: {a: b}\n"),
			[]string{":3 [a b] fault: file.managed has no argument 'mdoe'; did you mean 'mode'?", ":4 [a b] warning", ":8 [a b] fault: brine does not support the argument 'selinux'"}},
		"functions": {site("include: [t]\nx:\n  module.run:\n    - name: lvm.list\n", files{"salt/t.sls": "{{ salt['pillar.gte']('a') }}\n{{ salt.reg.read('k') }}"}),
			[]string{"salt/site.sls:4 [a b] fault: brine has no function 'lvm.list'", "salt/t.sls:1 [a b] fault: brine has no function 'pillar.gte'; did you mean 'pillar.get'?", "salt/t.sls:2 [] warning"}},
		"python": {site("x: mine.thing", files{"salt/_states/mine.py": ""}), []string{"mine.py [] warning: custom Python", "fault: the module 'mine' is custom Python"}},
		"guard":  {site("a: cmd.run\nb: {cmd.run: [creates: /f]}\nc: {cmd.run: [onchanges: [a]]}"), []string{":1 [a b] warning: cmd.run has no guard"}},
		"dash":   {site("x:\n  test.nop:\n    - name:\n        -nginx\n/f:\n  file.managed:\n    - contents: |\n        flags:\n        -verbose\n"), []string{":4 [] warning: '-nginx' is text"}},
		"targets": {site(nop, files{"nodes/b.yaml": "environment: prod", "salt/top.sls": "base:\n  '*': [site]\nprod:\n  b: [site]\n  'os:Debian': [site]\n  'db*': [site]\n"}),
			[]string{":2 [] warning: nodes of environment 'prod' read only", ":5 [] warning: 'os:Debian' is compared with the node's ID", ":6 [] warning: the target 'db*' matches no node"}},
		"pillar":    {site(nop, pillar("include: [more]"), files{"pillar/more.sls": "", "pillar/idle.sls": ""}), []string{"pillar/idle.sls [] warning: nothing assigns"}},
		"inventory": {site(nop, files{"nodes/c.yaml": "colour: red"}), []string{"nodes/c.yaml [] fault: unknown key"}},
		"placeholders": {site("{% set u = salt['user.info']('u') %}{{ u.get('home', '/h') }}/{{ salt['cmd.run']('nproc')|int + 1 }}{{ grains.machine_id }}: file.directory\n" +
			"{{ salt['cmd.run']('pwd') }}: file.directory"), nil},
		"needs a machine": {site("{% set v = salt['cmd.run']('v') %}\nx: {test.nop: [name: {{ v.split()[2] }}]}"), []string{":2 [a b] warning: the rest of this file cannot"}},
		"both answers":    {site("{% if not salt['file.file_exists']('/f') %}x: pkg.instaled{% endif %}"), []string{"fault: brine has no state"}},
	} {
		t.Run(name, func(t *testing.T) { expectLint(t, c.tree, c.want...) })
	}
}

func encrypted(plain, publicKey string) files {
	armored := must(secret.Encrypt(plain, []secret.Recipient{must(secret.ParseRecipient(publicKey))}))
	return pillar("password: |\n  " + strings.ReplaceAll(armored, "\n", "\n  ") + "\n")
}

func newKey() string {
	public, _, err := ed25519.GenerateKey(nil)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(must(public, err))))))
}

func TestLintFindsASecretThatANodeCannotRead(t *testing.T) {
	key := newKey()
	nodes := files{"nodes/a.yaml": "public_key: " + key, "nodes/b.yaml": "public_key: " + newKey()}
	expectLint(t, site("x: test.nop", nodes, encrypted("hunter2", key)), "pillar/data.sls:2 [b] fault: a targeted node cannot read the secret 'password'")
}

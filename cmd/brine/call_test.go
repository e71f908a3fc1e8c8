package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brine/brine/states/rig"
)

// plainTree is a pair of plain folders, whose states touch only work, which they know as {{ work }}.
type plainTree struct {
	t          *testing.T
	root, work string
}

func newPlainTree(t *testing.T, files map[string]string) plainTree {
	t.Parallel()
	tree := plainTree{t, t.TempDir(), t.TempDir()}
	files["salt/.keep"], files["pillar/.keep"] = "", ""
	for name, text := range files {
		path := filepath.Join(tree.root, name)
		text = strings.ReplaceAll(text, "{{ work }}", tree.work)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return tree
}

func (p plainTree) call(wantCode int, words ...string) string {
	p.t.Helper()
	flags := []string{"call", "--config", os.DevNull, "--id", "web1", "--file-root", p.root + "/salt", "--pillar-root", p.root + "/pillar"}
	command := exec.Command(rig.Binary(p.t), append(flags, words...)...)
	out, _ := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); code != wantCode {
		p.t.Errorf("%q exited %d, want %d:\n%s", words, code, wantCode, out)
	}
	return string(out)
}

// expect applies main.sls. Each want is a state's status, a colon, and a part of its comment.
func (p plainTree) expect(wantCode int, want map[string]string, words ...string) {
	p.t.Helper()
	var out struct{ Local map[string]rig.State }
	text := p.call(wantCode, append([]string{"--out", "json", "state.apply", "main"}, words...)...)
	if err := json.Unmarshal([]byte(text), &out); err != nil || len(out.Local) != len(want) {
		p.t.Fatalf("want %d states (%v):\n%s", len(want), err, text)
	}
	for _, state := range out.Local {
		status, part, _ := strings.Cut(want[state.ID], ":")
		if comment, _ := state.Comment.(string); state.Status() != status || !strings.Contains(comment, part) {
			p.t.Errorf("%s is %s:%s, want %s", state.ID, state.Status(), comment, want[state.ID])
		}
	}
}

func TestGuardsThatSaltMisreads(t *testing.T) {
	newPlainTree(t, map[string]string{"salt/main.sls": `
unless_true: {test.succeed_with_changes: [unless: true]}
onlyif_false: {test.succeed_with_changes: [onlyif: false]}
unless_false: {test.succeed_with_changes: [unless: false]}
bad_cwd: {test.succeed_with_changes: [unless: 'true', cwd: /no/such]}
bad_user: {test.succeed_with_changes: [onlyif: 'true', runas: no-such-user]}
bad_shell: {test.succeed_with_changes: [onlyif: 'true', shell: /no/sh]}
not_found: {test.succeed_with_changes: [onlyif: no-such-program]}
`}).expect(exitFault, map[string]string{
		"unless_true": "ok:unless condition is true", "onlyif_false": "ok:onlyif condition is false", "unless_false": "changed:",
		"bad_cwd": "failed:/no/such", "bad_user": "failed:no-such-user", "bad_shell": "failed:/no/sh", "not_found": "ok:onlyif condition is false",
	})
}

func TestArgumentsThatSaltIgnores(t *testing.T) {
	newPlainTree(t, map[string]string{"salt/reads.j2": "{{ users }}", "salt/main.sls": `
mode: {file.managed: [name: {{ work }}/a, mdoe: 600]}
guard: {cmd.run: [name: 'true', unles: 'true']}
variable: {file.managed: [name: {{ work }}/b, source: salt://reads.j2, template: jinja, users: all]}
unread: {file.managed: [name: {{ work }}/c, source: salt://reads.j2, template: jinja, users: all, grup: adm]}
unsupported: {cmd.run: [name: 'true', root: /srv]}
unknown: {cmd.run: [name: 'true', requires: x]}
`}).expect(exitFault, map[string]string{
		"mode": "failed:Did you mean 'mode'?", "guard": "failed:Did you mean 'unless'?", "variable": "changed:",
		"unread": "failed:Did you mean 'group'?", "unsupported": "failed:does not support the argument 'root'", "unknown": "changed:",
	})
}

func TestPreviewRunsNoCheckAndTrustsEarlierStates(t *testing.T) {
	tree := newPlainTree(t, map[string]string{"salt/main.sls": `
folder: {file.directory: [name: {{ work }}/app]}
inside: {cmd.run: [name: 'true', cwd: {{ work }}/app, unless: 'false', check_cmd: ['touch {{ work }}/checked']]}
nowhere: {cmd.run: [name: 'true', cwd: {{ work }}/other, unless: 'false']}
`})
	tree.expect(exitFault, map[string]string{"folder": "pending:", "inside": "pending:earlier state", "nowhere": "failed:not available"}, "test=True")
	if left, _ := os.ReadDir(tree.work); len(left) > 0 {
		t.Errorf("the preview made %v", left)
	}
}

func TestListenIgnoresAFailedTarget(t *testing.T) {
	newPlainTree(t, map[string]string{"salt/main.sls": `
broken: test.fail_with_changes
restart: {cmd.wait: [name: 'true', listen: [test: broken]]}
`}).expect(exitFault, map[string]string{"broken": "failed:", "restart": "ok:"})
}

func TestPillarItemsMasksText(t *testing.T) {
	tree := newPlainTree(t, map[string]string{"pillar/top.sls": "base: {'*': [db]}", "pillar/db.sls": "db: {password: hunter2, port: 5432}"})
	if out := tree.call(0, "pillar.items"); strings.Contains(out, "hunter2") || !strings.Contains(out, "**********") || !strings.Contains(out, "5432") {
		t.Errorf("pillar.items printed:\n%s", out)
	}
	for _, words := range [][]string{{"pillar.items", "unmask=True"}, {"pillar.get", "db:password"}, {"pillar.item", "db"}} {
		if out := tree.call(0, words...); !strings.Contains(out, "hunter2") {
			t.Errorf("%q printed:\n%s", words, out)
		}
	}
}

func TestCallExitCodes(t *testing.T) {
	tree := newPlainTree(t, map[string]string{"salt/top.sls": "base: {other: [empty]}", "salt/empty.sls": "", "salt/broken.sls": "a: {{ nope }}"})
	for _, c := range []struct {
		code int
		line string
		says string
	}{
		{0, "test.ping", "True"},
		{0, "saltutil.refresh_pillar", "True"},
		{0, "state.apply empty", "Total states run:     0"},
		{exitBadCommit, "state.show_sls broken", "broken.sls:1"},
		{exitBadCommit, "state.apply", "no target selects"},
		{exitUsage, "state.apply empty tset=True", "unknown argument 'tset'"},
		{exitUsage, "no.such", "'no.such' is not available"},
		{exitUsage, "--out xml test.ping", "--out must be one of"},
	} {
		if out := tree.call(c.code, strings.Fields(c.line)...); !strings.Contains(out, c.says) {
			t.Errorf("%s printed:\n%s", c.line, out)
		}
	}
}

func TestCallPrintsSaltsBlocks(t *testing.T) {
	tree := newPlainTree(t, map[string]string{"salt/main.sls": "greet:\n  cmd.run:\n    - name: printf 'hi\\033[2J'"})
	got := regexp.MustCompile(`[\d:]+\.\d+|(?m)^ +\d\d+$`).ReplaceAllString(tree.call(0, "state.apply", "main"), "N")
	want := `local: ---------- ID: greet Function: cmd.run Name: printf 'hi\033[2J' Result: True Comment: Command "printf 'hi\033[2J'" run ` +
		"Started: N Duration: N ms Changes: ---------- pid: N retcode: 0 stderr: stdout: hi\ufffd[2J " +
		"Summary for local ------------ Succeeded: 1 (changed=1) Failed: 0 ------------ Total states run: 1 Total run time: N "
	if !strings.HasPrefix(strings.Join(strings.Fields(got), " "), want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestCallOnAnAuditingNodeIsAPreview(t *testing.T) {
	tree := newPlainTree(t, map[string]string{"salt/main.sls": "made: {file.directory: [name: {{ work }}/made]}"})
	tree.expect(0, map[string]string{"made": "pending:"}, "--audit")
	tree.expect(0, map[string]string{"made": "changed:"}, "--audit", "test=False")
}

package main

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile"
)

// enroll answers the questions with input, and must exit with code.
func (n *testNode) enroll(code int, input string, flags ...string) string {
	n.t.Helper()
	command := n.command(append([]string{"enroll", "--no-start"}, flags...)...)
	command.Stdin = strings.NewReader(input)
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code {
		n.t.Fatalf("enroll %s: exit code %d, want %d\n%s", flags, got, code, output)
	}
	return string(output)
}

func (n *testNode) savedConfig() string {
	text, err := os.ReadFile(n.config)
	n.must(err)
	return string(text)
}

func TestEnrollWritesOnlyWhatWasAgreed(t *testing.T) {
	repo, node := nodeWith(t, fileState("motd", "hello"))
	node.configure("repo:", "# Ours.\nrepo:")
	repo.Branch("prod", "main")
	node.mentions(node.enroll(1, "\nn\n", "--env", "prod"), "pending file.managed motd", "was not written")
	node.mentions(node.enroll(2, ""), "--yes")
	node.mentions(node.enroll(3, "", "--yes", "--env", "typo"), `no branch "typo"`)
	node.mentions(node.enroll(2, "", "--yes", "--grain", "web"), "NAME=VALUE")
	if got := node.savedConfig(); got != node.settings {
		t.Fatalf("the config became:\n%s", got)
	}

	node.mentions(node.enroll(0, "9747\nnone\ny\n", "--env", "prod", "--grain", "colour=blue", "--grain", "rack='07'", "--id", "true"), "That will not do")
	node.mentions(node.savedConfig(), "# Ours.\n", "state_dir: state\n", "environment: prod\n", `listen: ""`, `id: "true"`)
	node.mentions(node.brine(0, "call", "grains.item", "colour", "rack", "--out", "json"), `"blue"`, `"07"`)
	node.holds("motd", "absent")
	node.run(0, "motd:update")

	repo.Commit("prod", site("{{ broken"))
	node.mentions(node.enroll(3, "", "--yes", "--audit"), "salt/site.sls:1", "is enrolled, but")
	node.mentions(node.savedConfig(), "audit: true")
}

func TestEnrollFillsAConfigWithNoSettings(t *testing.T) {
	repo, node := nodeWith(t, "nothing: test.nop")
	for _, text := range []string{"", "# Ours.", "\ufeff# Ours.\r\n", "---\n"} {
		node.configure(node.settings, text)
		node.enroll(0, "", "--yes", "--repo", repo.Dir, "--state-dir", node.state, "--listen=")
		node.run(0, "")
		if strings.Contains(text, "Ours") {
			node.mentions(node.savedConfig(), "# Ours.")
		}
	}
}

func TestEnrollWaitsForItsBranch(t *testing.T) {
	repo, node := nodeWith(t, "nothing: test.nop")
	enrolling := node.start(node.command("enroll", "--no-start", "--yes", "--env=prod", "--wait=1m"))
	enrolling.awaitOutput("Not yet")
	repo.Branch("prod", "main")
	if code := enrolling.end(0); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestEnrollOverSSH(t *testing.T) {
	repo, node := nodeWith(t, fileState("motd", "hello"))
	server, folder := repo.ServeSSH(), filepath.Dir(node.config)
	fingerprint := strings.Fields(gittest.Run(t, "", "ssh-keygen", "-lf", server.KnownHosts))[1]
	node.configure(repo.Dir, server.URL)

	shown := node.enroll(2, "", "--yes")
	key := filepath.Join(folder, "deploy_key")
	node.mentions(shown, gittest.Run(t, "", "ssh-keygen", "-yf", key), fingerprint, "--host-key")
	node.mentions(node.enroll(3, "", "--yes", "--host-key", "SHA256:another"), "has no host key SHA256:another")
	node.mentions(node.enroll(1, "n\n"), fingerprint, "not trusted")
	if known, err := os.ReadFile(filepath.Join(folder, "known_hosts")); err != nil || len(known) > 0 {
		t.Fatalf("known_hosts holds %q: %v", known, err)
	}
	node.mentions(node.enroll(3, "y\n"), "did not accept the SSH key", "try again")

	node.must(os.Rename(server.SSHKey, key))
	node.enroll(3, "", "--yes", "--host-key", "SHA256:another")
	node.enroll(0, "", "--yes", "--host-key", fingerprint)
	node.run(0, "motd:update")
}

// doctor wants one check to have a verdict and to mention some texts.
func (n *testNode) doctor(code int, name string, verdict reconcile.Verdict, flags []string, texts ...string) {
	n.t.Helper()
	var checks []reconcile.Check
	printed := n.brine(code, append([]string{"doctor", "--out=json"}, flags...)...)
	n.must(json.Unmarshal([]byte(printed), &checks))
	for _, check := range checks {
		if check.Name == name && check.Verdict == verdict {
			n.mentions(check.Detail+" "+check.Remedy, texts...)
			return
		}
	}
	n.t.Fatalf("%s is not %s in:\n%s", name, verdict, printed)
}

func TestDoctorSaysHowToMendEachFault(t *testing.T) {
	repo, node := nodeWith(t, fileState("motd", "hello"))
	node.doctor(0, "top file, states", reconcile.Sound, nil, "states: 1")
	if _, err := os.Stat(node.state); err == nil {
		t.Error("doctor made the state folder")
	}
	node.holds("motd", "absent")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	node.must(err)
	defer taken.Close()
	repo.Commit("other", gittest.Files{"salt/top.sls": "base: {nobody: [site]}"})
	repo.Commit("broken", site("{{ broken"))
	junk, signers := gittest.WriteFile(t, "junk"), gittest.WriteFile(t, "a@example.com "+gittest.SSHKey(t, "ed25519").Public)
	for _, fault := range []struct{ name, flag, advice string }{
		{"git access", "--repo=" + node.path("absent"), "check repo"},
		{"branch", "--env=typo", "environments: {typo: BRANCH}"},
		{"signatures", "--verify-allowed-signers=" + junk, "takes lines of"},
		{"signatures", "--verify-allowed-signers=" + signers, "push a commit that a trusted key signed"},
		{"secret identity", "--secrets-age-identity=" + junk, "age-keygen"},
		{"secret identity", "--secrets-gpg-key=" + junk, "--export-secret-keys"},
		{"port", "--listen=" + taken.Addr().String(), "another program"},
		{"top file, states", "--env=other", "add a target"},
		{"top file, states", "--env=broken", "salt/site.sls:1"},
	} {
		node.doctor(1, fault.name, reconcile.Fault, []string{fault.flag}, fault.advice)
	}
	node.doctor(1, "top file, states", reconcile.Skipped, []string{"--env=typo"}, "mend branch first")
	node.doctor(2, "config", reconcile.Fault, []string{"--schedule=often"}, "schedule")
	node.must(os.Chmod(junk, 0o644))
	node.doctor(0, "private keys", reconcile.Warning, []string{"--auth-token-file=" + junk}, "chmod o-rwx "+junk)

	node.run(0, "motd:update")
	node.doctor(0, "service", reconcile.Warning, nil, "systemctl enable --now brine")
	node.must(os.Chmod(node.state, 0o777))
	node.doctor(1, "state folder", reconcile.Fault, nil, "chmod 700 "+node.state)
}

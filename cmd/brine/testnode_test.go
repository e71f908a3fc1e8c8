package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/states/rig"
)

// testNode drives the real binary. Its states stay under root, which is also a grain.
type testNode struct {
	t                   *testing.T
	root, state, config string
	// settings is the config file's text.
	settings string
}

// newTestNode returns a node of a repository. Each setting is a line of its config.
func newTestNode(t *testing.T, repo string, settings ...string) *testNode {
	folder := t.TempDir()
	n := &testNode{t: t, root: folder + "/root", state: folder + "/state", config: folder + "/brine.yaml"}
	n.must(os.Mkdir(n.root, 0o755))
	n.configure("", fmt.Sprintf("repo: %s\nstate_dir: state\nlisten: 127.0.0.1:0\ngrains: {root: %s, colour: red}\n%s\n", repo, n.root, strings.Join(settings, "\n")))
	return n
}

// nodeWith returns a new repository that assigns states to every node, and a node of it.
func nodeWith(t *testing.T, states string, more ...gittest.Files) (*gittest.Repo, *testNode) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", site(states, more...))
	return repo, newTestNode(t, repo.Dir)
}

// site is a tree with one SLS, in which ROOT stands for the node's folder.
func site(states string, more ...gittest.Files) gittest.Files {
	files := gittest.Files{
		"salt/top.sls":  "base:\n  '*': [site]\n",
		"salt/site.sls": strings.ReplaceAll(strings.TrimLeft(states, "\n"), "ROOT", "{{ grains.root }}"),
	}
	for _, extra := range more {
		maps.Copy(files, extra)
	}
	return files
}

// fileState manages a file under the node's folder, with its name as its ID.
func fileState(name, contents string) string {
	return fmt.Sprintf("%s:\n  file.managed:\n    - name: ROOT/%[1]s\n    - contents: %s\n", name, contents)
}

// recursing copies a folder of the repository to the same place under the node's folder.
func recursing(id, folder string) string {
	return fmt.Sprintf("%s:\n  file.recurse: [name: ROOT/%s, source: 'salt://%[2]s']\n", id, folder)
}

func (n *testNode) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// configure replaces some text of the config.
func (n *testNode) configure(old, replacement string) {
	n.settings = strings.Replace(n.settings, old, replacement, 1)
	n.must(os.WriteFile(n.config, []byte(n.settings), 0o600))
}

func (n *testNode) command(arguments ...string) *exec.Cmd {
	return exec.Command(rig.Binary(n.t), append(arguments, "--config", n.config)...)
}

// brine runs a command that must exit with code, and returns its standard output and then its errors.
func (n *testNode) brine(code int, arguments ...string) string {
	n.t.Helper()
	var stdout, stderr strings.Builder
	command := n.command(arguments...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != code {
		n.t.Fatalf("brine %s: %v, want exit code %d\n%s%s", arguments, err, code, &stdout, &stderr)
	}
	return stdout.String() + stderr.String()
}

func (n *testNode) decode(into any, code int, arguments ...string) {
	n.t.Helper()
	printed := n.brine(code, append(arguments, "--out", "json")...)
	if err := json.NewDecoder(strings.NewReader(printed)).Decode(into); err != nil {
		n.t.Fatalf("%v in:\n%s", err, printed)
	}
}

// run makes a cycle, whose states that were not already right must be those in
// want: "ID:CAUSE" for a change, and "ID:CAUSE:STATUS" for anything else.
func (n *testNode) run(code int, want string, flags ...string) (run report.Run) {
	n.t.Helper()
	n.decode(&run, code, append([]string{"run"}, flags...)...)
	if got := outline(run); got != want {
		n.t.Fatalf("run %d:\n got %q\nwant %q\n%+v", run.Number, got, want, run)
	}
	return run
}

func outline(run report.Run) string {
	var states []string
	for _, state := range run.States {
		status := string(state.Status)
		if state.Paused {
			status = "paused"
		}
		states = append(states, strings.TrimSuffix(fmt.Sprintf("%s:%s:%s", state.ID, state.Cause, status), ":changed"))
	}
	return strings.Join(states, " ")
}

func (n *testNode) status() (node report.Node) {
	n.t.Helper()
	n.decode(&node, 0, "status")
	return node
}

func (n *testNode) path(name string) string { return filepath.Join(n.root, name) }

func (n *testNode) write(name, text string) {
	n.t.Helper()
	n.must(os.WriteFile(n.path(name), []byte(text), 0o644))
}

func (n *testNode) remove(name string) {
	n.t.Helper()
	n.must(os.Remove(n.path(name)))
}

// read returns a file's words, or "absent".
func (n *testNode) read(name string) string {
	text, err := os.ReadFile(n.path(name))
	if err != nil {
		return "absent"
	}
	return strings.Join(strings.Fields(string(text)), " ")
}

func (n *testNode) holds(name, want string) {
	n.t.Helper()
	if got := n.read(name); got != want {
		n.t.Fatalf("%s is %q, want %q", name, got, want)
	}
}

func (n *testNode) mentions(text string, wanted ...string) {
	n.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			n.t.Fatalf("no %q in:\n%s", want, text)
		}
	}
}

func (n *testNode) await(what string, happened func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (n *testNode) awaitFile(name, want string) {
	n.t.Helper()
	n.await(name+" to be "+want, func() bool { return n.read(name) == want })
}

// testProcess is a brine in the background. It is killed when the test ends.
type testProcess struct {
	node *testNode
	*exec.Cmd
	mu     sync.Mutex
	output bytes.Buffer
}

func (n *testNode) start(command *exec.Cmd) *testProcess {
	p := &testProcess{node: n, Cmd: command}
	command.Stdout, command.Stderr = p, p
	n.must(command.Start())
	n.t.Cleanup(func() {
		if p.end(syscall.SIGKILL); n.t.Failed() {
			n.t.Logf("%s:\n%s", p.Args, p.printed())
		}
	})
	return p
}

func (n *testNode) daemon(flags ...string) *testProcess {
	return n.start(n.command(slices.Concat([]string{"daemon", "--schedule", "@every 1s"}, flags)...))
}

func (p *testProcess) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *testProcess) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *testProcess) awaitOutput(text string) {
	p.node.t.Helper()
	p.node.await(text, func() bool { return strings.Contains(p.printed(), text) })
}

// end sends a signal, which may be 0, and returns the exit code.
func (p *testProcess) end(signal syscall.Signal) int {
	_ = p.Process.Signal(signal)
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

func (p *testProcess) scrape() string {
	p.node.t.Helper()
	response, err := http.Get("http://" + p.address() + "/metrics")
	p.node.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	p.node.must(err)
	return string(text)
}

// awaitSeries waits for a scrape that has all the lines.
func (p *testProcess) awaitSeries(lines ...string) {
	p.node.t.Helper()
	p.node.await(strings.Join(lines, ", "), func() bool {
		scraped := strings.Split(p.scrape(), "\n")
		return !slices.ContainsFunc(lines, func(line string) bool { return !slices.Contains(scraped, line) })
	})
}

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/brine/brine/states/rig"
)

// check is one step's outcome, in the form that was recorded from Salt.
type check struct {
	Step    string           `json:"step"`
	Must    map[string]any   `json:"must"`
	Wording []map[string]any `json:"wording,omitempty"`
}

// TestConformance compares brine with what Salt did. testdata/conformance/README.md has the format.
func TestConformance(t *testing.T) {
	cases, err := filepath.Glob("testdata/conformance/*/*.txtar")
	if err != nil || len(cases) == 0 {
		t.Fatalf("found no cases (%v)", err)
	}
	for _, file := range cases {
		base := strings.TrimSuffix(file, ".txtar")
		t.Run(strings.TrimPrefix(base, "testdata/conformance/"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			replay(t, archive, recordedChecks(t, base+".json"))
		})
	}
}

func recordedChecks(t *testing.T, file string) []check {
	text, err := os.ReadFile(file)
	var checks []check
	if err := cmp.Or(err, decodeKeepingNumbers(string(text), &checks)); err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return checks
}

func replay(t *testing.T, archive *txtar.Archive, recorded []check) {
	player := casePlayer{t: t, machine: rig.Bare(t)}
	for _, file := range archive.Files {
		player.machine.Write(file.Name, string(file.Data))
	}
	steps := strings.Split(string(archive.Comment), "\n")
	for _, step := range steps {
		player.play(strings.TrimSpace(step), archive.Files)
	}
	if len(player.checks) != len(recorded) {
		t.Fatalf("the case has %d checks and its record %d", len(player.checks), len(recorded))
	}
	for i, want := range recorded {
		got := player.checks[i]
		if !slices.Contains(steps, "# exact") {
			want.Wording, got.Wording = nil, nil
		}
		if diff := udiff.Unified("salt", "brine", canonicalJSON(t, want), canonicalJSON(t, got)); diff != "" {
			t.Errorf("%s\n%s\n%.2000s", want.Step, diff, player.outputs[i])
		}
	}
}

type casePlayer struct {
	t       *testing.T
	machine *rig.Machine
	checks  []check
	// outputs holds, for each check, what the latest call printed.
	outputs []string
	output  string
}

func (p *casePlayer) play(step string, files []txtar.File) {
	verb, rest, _ := strings.Cut(step, " ")
	switch {
	case step == "" || step[0] == '#':
	case verb == "setup":
		p.machine.Sh(rest)
	case verb == "call":
		p.call(step, shellWords(rest)...)
	case verb == "render":
		for _, file := range files {
			if matched, _ := path.Match(rest, file.Name); matched {
				renderer := cmp.Or(map[string]string{".j2": "jinja", ".yaml": "yaml"}[path.Ext(file.Name)], "jinja|yaml")
				p.call("render "+file.Name, "slsutil.renderer", "salt://"+strings.TrimPrefix(file.Name, "salt/"), "default_renderer="+renderer)
			}
		}
	case verb == "sh":
		result := p.machine.Run("sh", "-c", rest)
		p.add(check{Step: step, Must: map[string]any{"exit": result.Code, "stdout": result.Stdout}})
	case verb == "mentions":
		p.add(check{Step: step, Must: map[string]any{"mentioned": strings.Contains(p.output, rest)}})
	default:
		p.t.Fatalf("unknown step %q", step)
	}
}

func (p *casePlayer) add(c check) {
	p.checks, p.outputs = append(p.checks, c), append(p.outputs, p.output)
}

func (p *casePlayer) call(step string, words ...string) {
	result := p.machine.Call(words...)
	p.output = result.Stdout + result.Stderr
	if result.Code > 128 || regexp.MustCompile(`(?m)^(panic|fatal error): `).MatchString(result.Stderr) {
		p.t.Fatalf("%s crashed:\n%s", step, p.output)
	}
	if ran := result.States(); ran != nil {
		p.add(stateRunCheck(step, ran, result.Code == 0))
		return
	}
	var printed map[string]any
	if decodeKeepingNumbers(result.Stdout, &printed) != nil || result.Code != 0 {
		p.add(check{Step: step, Must: map[string]any{"refused": true}})
		return
	}
	if chunks, ok := printed["local"].([]any); ok && (words[0] == "state.show_lowstate" || words[0] == "state.show_low_sls") {
		for _, chunk := range chunks {
			fields, _ := chunk.(map[string]any)
			delete(fields, "order") // the list's own order says the same
		}
	}
	p.add(check{Step: step, Must: map[string]any{"value": printed["local"]}})
}

func stateRunCheck(step string, ran []rig.State, ok bool) check {
	python := map[bool]string{true: "True", false: "False"}
	var lines []string
	var wording []map[string]any
	for _, state := range ran {
		result := "None"
		if state.Result != nil {
			result = python[*state.Result]
		}
		lines = append(lines, fmt.Sprintf("%s result=%s changed=%s", state.Key, result, python[len(state.Changes) > 0]))
		delete(state.Changes, "pid")
		wording = append(wording, map[string]any{"comment": state.Comment, "changes": state.Changes})
	}
	return check{Step: step, Must: map[string]any{"ok": ok, "states": lines}, Wording: wording}
}

// shellWords splits a line as a shell would, and expands nothing.
func shellWords(line string) []string {
	const piece = `'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\]+`
	words := regexp.MustCompile(`(?:`+piece+`)+`).FindAllString(line, -1)
	for i, word := range words {
		words[i] = regexp.MustCompile(piece).ReplaceAllStringFunc(word, func(part string) string {
			switch part[0] {
			case '\'':
				return part[1 : len(part)-1]
			case '"':
				return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(part[1 : len(part)-1])
			}
			return strings.TrimPrefix(part, `\`)
		})
	}
	return words
}

// decodeKeepingNumbers keeps 1 and 1.0 apart, as Python does.
func decodeKeepingNumbers(text string, target any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(target)
}

func canonicalJSON(t *testing.T, c check) string {
	text, err := json.MarshalIndent(c, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), `\n`, "\\n\n") + "\n"
}

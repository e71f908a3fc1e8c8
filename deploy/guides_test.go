package deploy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brine/brine/states/rig"
)

// TestGuides runs each page's sh blocks, and the "$ " lines of its console blocks, from top
// to bottom in one bash on a machine of its own. Every command must succeed. A comment on a line
// of its own, in which NAME is a function of testdata/fixtures.sh, says what a page or its next block needs:
//
//	<!-- machine: systemd -->   a container with systemd and the packages, and brine not installed
//	<!-- given: NAME -->        call NAME first
//	<!-- answers: NAME -->      the block reads what NAME prints
//	<!-- exits: 4 -->           the block ends with that code
//
// Lines that run go or deploy/build need the checkout, and are left to CI and TestDebianPackage.
func TestGuides(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../docs/*.md")
	readme, _ := filepath.Glob("../README.md")
	for _, page := range append(readme, pages...) {
		text := readFile(t, page)
		script := scriptOf(text)
		if script == "" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			rig.NeedPrograms(t, "bash", "git", "ssh-keygen")
			machine := rig.Throwaway
			if strings.Contains(text, "<!-- machine: systemd -->") {
				machine = freshServer
			}
			m := machine(t)
			m.Write("/tmp/guide.sh", readFile(t, "testdata/fixtures.sh")+script)
			if result := m.Run("sh", "-c", "bash -e -o pipefail /tmp/guide.sh 2>&1"); result.Code != 0 {
				t.Errorf("exit code %d after:\n%s", result.Code, result.Stdout)
			}
		})
	}
}

var (
	direction   = regexp.MustCompile(`^<!-- (given|answers|exits): (.+) -->$`)
	forCheckout = regexp.MustCompile(`^(\w+=\S+ )*(go |deploy/build)`)
)

// scriptOf returns "" for a page with nothing to run.
func scriptOf(page string) string {
	var script, block strings.Builder
	var language string
	var inBlock bool
	directions := map[string]string{}
	for i, line := range strings.Split(page, "\n") {
		fence, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && !inBlock:
			inBlock, language = true, fence
		case isFence:
			if inBlock = false; block.Len() > 0 {
				fmt.Fprintf(&script, "%s\necho '--- the block that ends on line %d'\n%s", directions["given"], i+1, directed(block.String(), directions))
				block.Reset()
				clear(directions)
			}
		case inBlock:
			command, prompted := strings.CutPrefix(line, "$ ")
			if (language == "sh" || language == "console" && prompted) && !forCheckout.MatchString(command) {
				block.WriteString(command + "\n")
			}
		default:
			if match := direction.FindStringSubmatch(line); match != nil {
				directions[match[1]] = match[2]
			}
		}
	}
	return script.String()
}

func directed(block string, directions map[string]string) string {
	if answers := directions["answers"]; answers != "" {
		block = fmt.Sprintf("{\n%s} < <(%s)\n", block, answers)
	}
	if code := directions["exits"]; code != "" {
		block = fmt.Sprintf("set +e\n(\nset -e\n%s)\ncode=$?\nset -e\n[ $code = %s ]\n", block, code)
	}
	return block
}

func TestAGuideFailsWithItsCommands(t *testing.T) {
	t.Parallel()
	machine := rig.Throwaway(t)
	for page, code := range map[string]int{
		"```sh\nbrine typo\nbrine version\n```":                        2,
		"```console\n$ brine typo\noutput\n```":                        2,
		"<!-- exits: 2 -->\n```sh\nbrine typo\n```":                    0,
		"<!-- exits: 2 -->\n```sh\nbrine version\n```":                 1,
		"<!-- answers: echo y -->\n```sh\nread a\n[ $a = y ]\n```":     0,
		"<!-- given: false -->\n```sh\nbrine version\n```":             1,
		"```yaml\nfalse\n```\n```sh\ngo typo\nbrine version\n```\nend": 0,
	} {
		if result := machine.Run("bash", "-ec", scriptOf(page)); result.Code != code {
			t.Errorf("%q ends with %+v, want code %d", page, result, code)
		}
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

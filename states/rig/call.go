package rig

import (
	"encoding/json"
	"slices"
	"strings"
)

// State is one state's result, as `brine call` prints it.
type State struct {
	Key string `json:"-"`
	ID  string `json:"__id__"`
	// Result is nil for a state that is pending.
	Result  *bool          `json:"result"`
	Comment any            `json:"comment"`
	Changes map[string]any `json:"changes"`
	Number  int            `json:"__run_num__"`
}

// Status is "failed", "pending", "changed" or "ok".
func (s State) Status() string {
	switch {
	case s.Result == nil:
		return "pending"
	case !*s.Result:
		return "failed"
	case len(s.Changes) > 0:
		return "changed"
	}
	return "ok"
}

// Call runs `brine call` on the machine's plain folders, with JSON output.
func (m *Machine) Call(args ...string) Result {
	m.t.Helper()
	return m.Run(append([]string{"brine", "call", "-c", "/etc/salt", "--local", "--retcode-passthrough", "--out", "json"}, args...)...)
}

// Apply calls state.apply and returns the states in the order that they ran. Some may have failed.
func (m *Machine) Apply(args ...string) []State {
	m.t.Helper()
	result := m.Call(append([]string{"state.apply"}, args...)...)
	ran := result.States()
	if ran == nil {
		m.t.Fatalf("state.apply %s ran no state:\n%s%s", strings.Join(args, " "), result.Stdout, result.Stderr)
	}
	return ran
}

// States reads the output of a Call as a state run. It is nil for any other output.
func (r Result) States() []State {
	var printed struct{ Local map[string]State }
	decoder := json.NewDecoder(strings.NewReader(r.Stdout))
	decoder.UseNumber()
	if decoder.Decode(&printed) != nil {
		return nil
	}
	var ran []State
	for key, state := range printed.Local {
		if !strings.Contains(key, "_|-") {
			return nil
		}
		state.Key = key
		ran = append(ran, state)
	}
	slices.SortFunc(ran, func(a, b State) int { return a.Number - b.Number })
	return ran
}

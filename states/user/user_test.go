package user

import (
	"strings"
	"testing"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/rig"
)

// watched returns a machine that logs how each account program is run, to /tmp/w/argv.
func watched(t *testing.T) *rig.Machine {
	rig.NeedPrograms(t, "useradd")
	m := rig.Bare(t)
	m.Sh(`for name in useradd usermod chpasswd chage passwd groupadd groupmod gpasswd getent id; do
		printf '#!/bin/sh\necho %s "$@" >> /tmp/w/argv\nexec %s "$@"\n' $name "$(command -v $name)" > /usr/local/sbin/$name
		chmod +x /usr/local/sbin/$name
	done
	printf 'passwd: files\ngroup: files\n' > /etc/nsswitch.conf`)
	m.Write("salt/x.sls", `
staff:
  group.present: [{gid: 2000}]
ada:
  user.present: [{groups: [staff]}, {password: $6$salt$topsecret}, {maxdays: 90}, {fullname: Ada}]
bob:
  user.present: [{password: topsecret}, {hash_password: true}]
`)
	return m
}

func TestNothingToDoStartsNoProcess(t *testing.T) {
	m := watched(t)
	m.Apply("x")
	m.Sh("rm argv")
	for _, state := range m.Apply("x") {
		if state.Status() != "ok" {
			t.Errorf("%s is %s: %v", state.Key, state.Status(), state.Comment)
		}
	}
	if log := m.Run("cat", "argv").Stdout; log != "" {
		t.Errorf("ran:\n%s", log)
	}
}

func TestPasswordsStayOutOfArgumentsAndOutput(t *testing.T) {
	m := watched(t)
	seen := ""
	for range 2 { // the second time, the users exist with other passwords
		for _, test := range []string{"test=True", "test=False"} {
			result := m.Call("state.apply", "x", test)
			seen += result.Stdout + result.Stderr
		}
		m.Sh(`grep -q '^ada:$6$salt$topsecret:' /etc/shadow; sed -i -E 's/^(ada|bob):[^:]*/\1:other/' /etc/shadow`)
	}
	if seen += m.Sh("cat argv"); strings.Contains(seen, "topsecret") || strings.Contains(seen, "$6$") {
		t.Errorf("a password shows in:\n%s", seen)
	}
}

func TestHashOfKeepsAHashOfTheSamePassword(t *testing.T) {
	// From openssl passwd -salt pepper secret.
	for _, current := range []string{"$5$pepper$2pAgbGpQiykh.M/nsGW0.I7Vms31DG4rMmvJxdszg10", "$1$pepper$vsWMGvS39GiAw.p3o3YUW0"} {
		if got, err := hashOf("secret", current); got != current || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, current)
		}
		if got, err := hashOf("other", current); !strings.HasPrefix(got, "$6$") || err != nil {
			t.Errorf("for another password got %q, %v", got, err)
		}
	}
}

func BenchmarkNothingToDo(b *testing.B) {
	state, env := newPresent("root"), &states.Env{Host: host.New(nil).Reader}
	state.Groups, state.RemoveGroups, state.CreateHome = []string{"root"}, false, false
	for b.Loop() {
		if plan, err := state.Plan(b.Context(), env); plan.Do != nil || err != nil {
			b.Fatal(plan.Preview, err)
		}
	}
}

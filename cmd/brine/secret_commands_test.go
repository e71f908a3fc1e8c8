package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine/brine/render/secret"
	"github.com/brine/brine/states/rig"
)

// workshop is an operator's working tree, in a test node's folder.
type workshop struct{ *testNode }

// sh runs a script there, in which `brine` is the built program.
func (w workshop) sh(code int, script string) string {
	w.t.Helper()
	shell := exec.Command("sh", "-ec", `brine() { "$BRINE" "$@"; }`+"\n"+script)
	shell.Dir, shell.Env = w.root, append(os.Environ(), "BRINE="+rig.Binary(w.t), "CONFIG="+w.config)
	printed, err := shell.CombinedOutput()
	if shell.ProcessState.ExitCode() != code {
		w.t.Fatalf("%s: %v, want exit code %d\n%s", script, err, code, printed)
	}
	return string(printed)
}

func newWorkshop(t *testing.T) workshop {
	rig.NeedPrograms(t, "age", "age-keygen", "ssh-keygen")
	t.Parallel()
	w := workshop{newTestNode(t, `""`)}
	w.sh(0, `mkdir nodes pillar salt keys
		age-keygen -o keys/operator; age-keygen -o keys/web2
		ssh-keygen -q -N '' -t ed25519 -f keys/web1; ssh-keygen -q -N '' -t rsa -b 2048 -f keys/db1
		echo "operators: [$(age-keygen -y keys/operator)]" > .brine.yaml
		echo "base: {'*': [web]}" > pillar/top.sls
		for id in web1 db1; do brine node export --config $CONFIG --id $id --env prod --secrets-age-identity keys/$id > nodes/$id.yaml; done`)
	return w
}

// readers lists the keys with which the age program reads each value of a file.
func (w workshop) readers(file string) string {
	text, err := os.ReadFile(w.path(file))
	w.must(err)
	var all []string
	for _, block := range secret.Find(string(text)) {
		w.write("keys/value", strings.NewReplacer("\n    ", "\n", "\n  ", "\n").Replace(block.Text)+"\n")
		all = append(all, strings.TrimSpace(w.sh(0, `for key in operator web1 web2 db1; do
			if plain=$(age -d -i keys/$key keys/value 2>/dev/null); then printf '%s=%s ' $key $plain; fi; done`)))
	}
	return strings.Join(all, "; ")
}

func TestEncryptAndRekey(t *testing.T) {
	w := newWorkshop(t)
	w.mentions(w.read("nodes/web1.yaml"), "id: web1 environment: prod public_key: ssh-ed25519 ", "colour: red", "kernel: Linux")
	w.sh(0, `{ printf '# Keep me.\n\n'; printf one | brine secret encrypt --to 'web* and G@colour:red' shop:key
		echo 'plain:   "as it is"  # and me'; printf two | brine secret encrypt --dir pillar --to '* and not web2' shared; } > pillar/web.sls
		sed -i 's/$/\r/' pillar/web.sls; chmod 640 pillar/web.sls; cp pillar/web.sls before.md`)
	expect := func(want string) {
		t.Helper()
		if got := w.readers("pillar/web.sls"); got != want {
			t.Fatalf("age reads %q, want %q", got, want)
		}
	}
	expect("operator=one web1=one; operator=two web1=two db1=two")
	w.mentions(w.sh(0, "brine secret rekey --identity keys/operator; cmp before.md pillar/web.sls"), "No value's recipients have changed")

	w.sh(0, "brine node export --config $CONFIG --id web2 --secrets-age-identity keys/web2 > nodes/web2.yaml")
	w.mentions(w.sh(exitFault, "brine secret rekey --identity keys/db1"), "no file was changed", "pillar/web.sls:5: it is not encrypted to")
	if printed := w.sh(0, "brine secret rekey --identity keys/operator"); strings.Count(printed, "Rekeyed") != 1 {
		t.Errorf("one value has a new reader, but:\n%s", printed)
	}
	expect("operator=one web1=one web2=one; operator=two web1=two db1=two")
	w.mentions(w.sh(0, `brine call --config $CONFIG --pillar-root pillar --secrets-age-identity keys/web2 pillar.items || true`), "cannot decrypt 'shared'")
	w.mentions(w.sh(0, `brine call --config $CONFIG --pillar-root pillar --secrets-age-identity keys/web1 pillar.get shop:key unmask=True`), "one")

	w.mentions(w.sh(0, "rm nodes/web1.yaml; brine secret rekey --identity keys/operator"), "A removed node", "history")
	expect("operator=one web2=one; operator=two db1=two")
	w.sh(0, `layout() { sed '/BEGIN AGE/,/END AGE/{/-----/!d}' $1; }
		test "$(layout before.md)" = "$(layout pillar/web.sls)"
		test $(grep -c "$(printf '\r')" pillar/web.sls) = $(wc -l < pillar/web.sls); test $(stat -c %a pillar/web.sls) = 640`)
}

func TestEncryptRefusals(t *testing.T) {
	w := newWorkshop(t)
	for _, refusal := range [][2]string{
		{"echo x | brine secret encrypt --to 'mail*'", "matches no node"},
		{"echo x | brine secret encrypt --to 'web1 and'", "web1 and"},
		{"echo x | brine secret encrypt --to 'web{{'", "a comment in a pillar file cannot"},
		{"brine secret encrypt --to web1 < /dev/null", "standard input is empty"},
		{"echo x | brine secret encrypt", `"to" not set`},
		{"brine secret rekey --identity keys/web1.pub", "neither an SSH private key"},
		{"echo 'id: new' > nodes/new.yaml; echo x | brine secret encrypt --to '*'", "nodes/new.yaml: public_key"},
		{": > .brine.yaml; echo x | brine secret encrypt --to web1", "lists no operators"},
	} {
		w.mentions(w.sh(exitUsage, refusal[0]), refusal[1])
	}
}

func TestValuesFromTheAgeProgram(t *testing.T) {
	w := newWorkshop(t)
	w.sh(0, `printf 'two\nlines\n' | age -a -R keys/web1.pub -R keys/db1.pub -r $(age-keygen -y keys/web2) > keys/value
		{ echo 'block: |'; sed 's/^/  /' keys/value; echo 'deep:'; echo '- folded: >'; sed 's/^/    /' keys/value; } > pillar/web.sls`)
	for _, key := range []string{"web1", "db1", "web2"} {
		w.mentions(w.sh(0, "brine call --config $CONFIG --pillar-root pillar --out json --out-indent -1 pillar.items unmask=True --secrets-age-identity keys/"+key),
			`{"block": "two\nlines\n", "deep": [{"folded": "two\nlines\n"}]}`)
	}
	w.mentions(w.sh(0, "brine secret rekey --identity keys/web1"), "pillar/web.sls:2 is left as it is")
}

func TestSaltGPGPillars(t *testing.T) {
	rig.NeedPrograms(t, "gpg", "gpgconf")
	t.Parallel()
	w := workshop{newTestNode(t, `""`)}
	salt, err := os.MkdirTemp("", "salt") // the path of gpg's socket must be short
	w.must(err)
	home := filepath.Join(salt, "gpgkeys")
	t.Cleanup(func() { w.sh(0, "gpgconf --homedir "+home+" --kill all; rm -r "+salt) })
	w.sh(0, "export GNUPGHOME="+home+`; mkdir -m 700 pillar $GNUPGHOME
		gpg -q --batch --passphrase '' --quick-generate-key rsa@example.com default default never
		gpg -q --batch --passphrase '' --quick-generate-key curve@example.com future-default default never
		gpg -a --export-secret-keys rsa@ > rsa.asc; gpg -a --export-secret-keys curve@ | cat rsa.asc - > both.asc; gpg --export-secret-keys > both.gpg
		seal() { echo "$2" | gpg -q --trust-model always -a -e -r $1; }
		echo "base: {'*': [a, b]}" > pillar/top.sls
		{ echo '#!yaml|gpg'; echo 'a: |'; seal rsa@ hunter2 | sed 's/^/  /'; } > pillar/a.sls
		{ echo '#!jinja|yaml|gpg'; printf '{{ "b" }}: [x=%s]\n' "$(seal curve@ swordfish | awk '{printf "%s\\n", $0}' | sed 's/..$//')"; } > pillar/b.sls`)
	const call = "brine call --config $CONFIG --pillar-root pillar --out json --out-indent -1 pillar.item a b "
	for _, keys := range []string{"--secrets-gpg-key both.asc", "--secrets-gpg-key both.gpg", "-c " + salt} {
		w.mentions(w.sh(0, call+"unmask=True "+keys), `{"a": "hunter2", "b": ["x=swordfish"]}`)
		w.mentions(w.sh(0, call+keys), `{"a": "**********", "b": ["x=**********"]}`)
	}
	w.mentions(w.sh(exitBadCommit, call+"--secrets-gpg-key rsa.asc"), "b.sls:2: cannot decrypt 'b:0': it is not encrypted to the key")
	w.mentions(w.sh(exitBadCommit, call), "cannot decrypt 'a'", "set secrets.gpg_key")
}

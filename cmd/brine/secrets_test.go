package main

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"filippo.io/age"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/render/secret"
)

// vault is a node with an age key, and a watch on all that it shows.
type vault struct {
	*testNode
	repo *gittest.Repo
	key  secret.Recipient
	// planted holds each text that must never be shown.
	planted []string
}

func newVault(t *testing.T) *vault {
	t.Parallel()
	v := &vault{repo: gittest.New(t)}
	identity, err := age.GenerateX25519Identity() //nolint:staticcheck // post-quantum keys cannot share a value with SSH host keys
	keyFile := filepath.Join(t.TempDir(), "key")
	v.testNode = newTestNode(t, v.repo.Dir, "secrets: {age_identity: "+keyFile+"}", "log_level: debug", "textfile: state.prom")
	v.must(err)
	v.must(os.WriteFile(keyFile, []byte(identity.String()), 0o600))
	v.key, err = secret.ParseRecipient(identity.Recipient().String())
	v.must(err)
	return v
}

// entry returns a line of pillar with an encrypted value.
func (v *vault) entry(key, plain string) string {
	armored, err := secret.Encrypt(plain, []secret.Recipient{v.key})
	v.must(err)
	return key + ": " + secret.Scalar(armored, "*", "  ")
}

// generation returns pillar whose secrets are all made from a word, and watches for each form of them.
func (v *vault) generation(word string) gittest.Files {
	password, quoted := word+"-Tr0ub4dor", `q"`+word[:3]+`'\é<`+word[3:]
	lines := []string{"MIIE" + word + "AAAAfirstline", "short" + word[:2], "MIIE" + word + "BBBBlastline"}
	v.planted = append(v.planted, word, word[:3]+`'`, word[:3]+`\`, strings.ToUpper(word), word[1:5], lines[1],
		base64.StdEncoding.EncodeToString([]byte(password)), hex.EncodeToString([]byte(word)))
	return pillarFiles(v.entry("password", password) + v.entry("quoted", quoted) + v.entry("pem", strings.Join(lines, "\n")+"\n"))
}

func pillarFiles(text string) gittest.Files {
	return gittest.Files{"pillar/top.sls": "base:\n  '*': [keys]\n", "pillar/keys.sls": "port: 8080\nuser: shopkeeper\n" + text}
}

func (v *vault) clean(what, text string) string {
	v.t.Helper()
	for _, planted := range v.planted {
		if at := strings.Index(text, planted); at >= 0 {
			v.t.Errorf("%s shows %q in: %q", what, planted, text[max(at-80, 0):min(at+80, len(text))])
		}
	}
	return text
}

// shown runs a command, and searches what it prints.
func (v *vault) shown(code int, arguments ...string) string {
	v.t.Helper()
	return v.clean(strings.Join(arguments, " "), v.brine(code, arguments...))
}

// searchRecords searches every report, and every file that brine keeps, but for the copies of overwritten files.
func (v *vault) searchRecords() {
	v.t.Helper()
	last := fmt.Sprint(v.status().Last.Number)
	for _, command := range [][]string{{"status"}, {"history"}, {"history", last}, {"orphans"}, {"why", v.path("app.conf")}} {
		v.shown(0, command...)
		if printed := v.shown(0, append(command, "--out", "json")...); !json.Valid([]byte(printed)) {
			v.t.Errorf("%s prints broken JSON:\n%s", command, printed)
		}
	}
	v.must(filepath.WalkDir(filepath.Dir(v.state), func(path string, entry fs.DirEntry, err error) error {
		if path == v.root || path == v.state+"/backups" || path == v.state+"/git" {
			return fs.SkipDir
		}
		if content, err := os.ReadFile(path); err == nil {
			v.clean(path, string(content))
		}
		return err
	}))
}

const leakyTemplate = `port = {{ pillar.port }}
password = {{ pillar.password }}
basic = {{ pillar.password | base64_encode }}
hex = {{ pillar.password.encode().hex() }}
loud = {{ pillar.password.upper() }}
cut = {{ pillar.password[1:5] }}
called = {{ salt['hashutil.base64_b64encode'](salt['pillar.get']('password')) }}
json = {{ pillar.quoted | json }} {{ pillar.quoted | tojson }} {{ [pillar.quoted] }}
url = {{ pillar.quoted | urlencode }}
user = {{ pillar.get('user') }}
key =
    {{ pillar.pem | indent(4) }}
`

const leakyStates = `
{% do salt.log.warning('the password is ' ~ pillar.password) %}
app:
  file.managed: [name: ROOT/app.conf, source: 'salt://app.conf', template: jinja, mode: '0644']
file-{{ pillar.password }}:
  file.managed: [name: ROOT/{{ pillar.password }}.txt, contents_pillar: pem, mode: '0644']
data:
  file.serialize:
    - name: ROOT/data.json
    - serializer: json
    - merge_if_exists: true
    - dataset: {{ {'token': pillar.quoted} | json }}
ini:
  ini.options_present: [name: ROOT/app.ini, sections: {db: {password: {{ pillar.password }} }}]
setting:
  file.keyvalue: [name: ROOT/settings, key: password, value: {{ pillar.password }}, append_if_not_found: true]
echo {{ pillar.password }}; echo {{ pillar.password }} | cut -c2- >&2; test -e ROOT/healthy:
  cmd.run: [onchanges: [file: app]]
`

func leakySite(pillar gittest.Files) gittest.Files {
	return site(leakyStates, pillar, gittest.Files{"salt/app.conf": leakyTemplate})
}

func (v *vault) prepareLeakySite() {
	v.write("app.conf", "port = 80\n")
	v.write("settings", "")
	v.write("healthy", "")
	v.repo.Commit("main", leakySite(v.generation("xylophone")))
}

func TestSecretsNeverShow(t *testing.T) {
	v := newVault(t)
	v.prepareLeakySite()
	v.mentions(v.shown(exitDifferences, "run", "--audit"), "+password = **********", "+port = 8080", "+user = shopkeeper", "the password is **********")
	v.shown(0, "run")
	v.mentions(v.read("app.conf"), "password = xylophone-Tr0ub4dor", "cut = ylop", "shortxy")
	v.searchRecords()

	// A rotation, with a reaction that fails.
	v.remove("healthy")
	v.repo.Commit("main", leakySite(v.generation("quizzical")))
	v.shown(exitDifferences, "run", "--audit", "--out", "json")
	v.mentions(v.shown(exitFault, "run"), "-password = **********", "+password = **********")
	v.mentions(v.shown(0, "orphans"), "its name holds a secret")
	v.searchRecords()

	daemon := v.daemon()
	daemon.awaitSeries(`brine_stage_failing{stage="apply"} 1`)
	daemon.awaitOutput("run failed")
	v.mentions(v.clean("the metrics", daemon.scrape()), `id="echo **********`)
	page, err := http.Get("http://" + daemon.address())
	v.must(err)
	defer page.Body.Close()
	html, err := io.ReadAll(page.Body)
	v.must(err)
	v.mentions(v.clean("the status page", string(html)), "echo **********")
	daemon.end(syscall.SIGTERM)
	v.clean("the log", daemon.printed())

	// Commits that do not render.
	for _, broken := range []string{
		"{{ {}[pillar.password] }}", "{{ raise(pillar.quoted) }}", "a: *{{ pillar.password }}", "include: [{{ pillar.password }}]",
		"{{ pillar.password }}: 1\n{{ pillar.password }}: 2", "{{ pillar.password | load_json }}", "{{ pillar.pem }}: x",
	} {
		v.repo.Commit("main", gittest.Files{"salt/site.sls": broken})
		v.shown(exitFault, "run")
		v.shown(exitBadCommit, "call", "state.apply")
	}
	v.searchRecords()

	// The secrets leave the repository, and the node its key, while a file still holds them.
	v.repo.Commit("main", site(fileState("app.conf", "nothing"), pillarFiles("")))
	v.configure("age_identity: ", "age_identity: /absent")
	v.mentions(v.shown(0, "call", "state.apply", "test=True"), "-**********")
	v.mentions(v.shown(0, "run"), "-**********", "+nothing")
	v.searchRecords()
}

func TestCallMasksWithoutRecords(t *testing.T) {
	v := newVault(t)
	v.prepareLeakySite()
	v.shown(0, "call", "state.apply")
	v.repo.Commit("main", leakySite(v.generation("quizzical")))
	for _, format := range callFormats {
		v.shown(0, "call", "state.apply", "test=True", "--out", format)
	}
	for _, call := range []string{
		"state.apply", "state.show_lowstate", "state.show_highstate", "pillar.items", "pillar.get pem", "pillar.item quoted password",
		"config.get password", "pillar.get password unmask=False", "state.single file.managed " + v.path("app.conf") + " contents=x test=True",
	} {
		v.shown(0, append([]string{"call", "--out", "json"}, strings.Fields(call)...)...)
	}
	var item struct{ Local map[string]any }
	v.decode(&item, 0, "call", "pillar.item", "password", "user", "port")
	if got := fmt.Sprint(item.Local); got != "map[password:********** port:8080 user:shopkeeper]" {
		t.Errorf("pillar.item gives %s", got)
	}
	v.mentions(v.brine(0, "call", "pillar.get", "password", "unmask=True"), "quizzical-Tr0ub4dor")
	if _, err := os.Stat(v.state + "/masks.json"); err == nil {
		t.Error("call has recorded secrets")
	}
}

func TestStatesNamedBySecretsKeepTheirIdentity(t *testing.T) {
	v := newVault(t)
	v.planted = []string{"first-secret", "other-secret"}
	v.repo.Commit("main", site(`
{% for name in [pillar.a, pillar.b] %}
{{ name }}:
  file.managed: [name: ROOT/{{ name }}, contents: right]
{% endfor %}
test -e ROOT/up && echo {{ pillar.a }} >> ROOT/reactions:
  cmd.run: [onchanges: [file: {{ pillar.a }}]]
`, pillarFiles(v.entry("a", "first-secret")+v.entry("b", "other-secret"))))
	reaction := fmt.Sprintf("test -e %[1]s/up && echo ********** >> %[1]s/reactions:reaction", v.root)
	var results struct{ Local map[string]any }
	if v.decode(&results, 0, "call", "state.apply", "test=True"); len(results.Local) != 3 {
		t.Errorf("masking has merged results: %v", results.Local)
	}
	v.run(exitFault, "**********:update **********:update "+reaction+":failed")
	v.write("up", "")
	v.run(0, reaction)
	v.run(0, "")
	v.write("other-secret", "wrong")
	v.shown(0, "pause", "--for", "1h", "--reason", "testing", "--state", v.path("**********"))
	v.run(0, "**********:drift:paused")
	v.shown(0, "resume")
	v.run(0, "**********:drift")
	v.mentions(v.shown(0, "why", v.path("other-secret")), "drift")
	v.mentions(v.shown(0, "orphans"), "no orphans")
	v.brine(0, "restore", v.path("other-secret"))
	v.holds("other-secret", "wrong")
	v.holds("reactions", "first-secret")
}

func TestUndecryptableValueAppliesNothing(t *testing.T) {
	v := newVault(t)
	states := "conf:\n  file.managed: [name: ROOT/conf, contents_pillar: password]\n"
	v.repo.Commit("main", site(states, pillarFiles(v.entry("password", "readable"))))
	v.run(0, "conf:update")
	stranger, err := age.GenerateX25519Identity() //nolint:staticcheck // post-quantum keys cannot share a value with SSH host keys
	v.must(err)
	v.key, err = secret.ParseRecipient(stranger.Recipient().String())
	v.must(err)
	v.repo.Commit("main", pillarFiles(v.entry("password", "unreadable")))
	v.mentions(v.brine(exitBadCommit, "run"), "pillar/keys.sls:3: cannot decrypt 'password'", "brine secret rekey")
	v.holds("conf", "readable")
}

func TestGitTokenAndPrivateDiffsStayOut(t *testing.T) {
	v := newVault(t)
	v.planted = []string{"glpat-0123456789", "for-root-only"}
	v.write("token", "glpat-0123456789\n")
	v.write("private", "for-root-only\n")
	v.must(os.Chmod(v.path("private"), 0o600))
	v.configure("", "auth: {token_file: "+v.path("token")+"}\n")
	v.repo.Commit("main", site("cat ROOT/token: cmd.run\n"+fileState("app.conf", "x")+fileState("private", "for-root-only too")))
	v.mentions(v.shown(0, "run"), "stdout: **********", "not kept")
	v.searchRecords()
}

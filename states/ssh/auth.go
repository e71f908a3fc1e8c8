package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

const defaultKeyring = ".ssh/authorized_keys"

var errInvalidKey = errors.New("Invalid public ssh key: it must be one word of base64, and its options must close their quotes")

// auth is the arguments that the ssh_auth states share.
type auth struct {
	Name    string   `arg:"name,required" doc:"The key in base64, or a whole line of authorized_keys. Unused with source or ssh_keys."`
	User    string   `arg:"user,required" doc:"Whose keys to edit."`
	Type    string   `arg:"enc" doc:"The type of a key that is given bare."`
	Comment string   `arg:"comment" doc:"The comment of a key that has none."`
	Source  string   `arg:"source" doc:"The URL or path of a file of keys."`
	Options []string `arg:"options" doc:"The options of a key that has none, such as no-pty."`
	Config  string   `arg:"config" doc:"The file, absolute or in the user's home. %h is the home and %u the user."`
}

func newAuth() auth { return auth{Type: "ssh-rsa", Config: defaultKeyring} }

func (a *auth) Manages() []states.Resource { return inHome(a.User, a.Config) }

func (a *auth) Validate() error {
	return cmp.Or(kit.Line("name", strings.TrimSpace(a.Name)), kit.Line("comment", strings.TrimSpace(a.Comment)),
		kit.Line("options", a.Options...))
}

// given reads a key that a state spells out, and fills in what it lacks from the arguments.
func (a *auth) given(text string) (key, error) {
	k, whole := parseKey(text)
	if words := strings.Fields(text); !whole && len(words) > 0 {
		k = key{kind: a.Type, blob: words[0], comment: strings.Join(words[1:], " ")}
	}
	k.options = cmp.Or(k.options, strings.TrimSpace(strings.Join(a.Options, ",")))
	k.comment = cmp.Or(k.comment, strings.Join(strings.Fields(a.Comment), " "))
	var err error
	if k.kind, err = keyType(k.kind); err != nil {
		return k, err
	}
	// An open quote in an option would hide the key from sshd, and from the next run.
	if reread, _ := parseKey(k.String()); !isBlob(k.blob) || reread != k {
		return k, errInvalidKey
	}
	return k, nil
}

// fetched returns the keys of the source, and its text.
func (a *auth) fetched(ctx context.Context, env *states.Env) (keys []key, text string, err error) {
	text, err = source.Read(ctx, env, a.Source)
	if err == nil {
		text, err = data.Text([]byte(text))
	}
	if err != nil {
		return nil, "", fmt.Errorf("Failed to read the ssh keys in %s: %w", source.Redact(a.Source), err)
	}
	lines, bare := kit.Split(strings.TrimSpace(text)), 0
	for _, line := range lines {
		if k, ok := parseKey(line); ok && isBlob(k.blob) {
			if k.options == "" {
				k.options = strings.Join(a.Options, ",")
				bare++
			}
			keys = append(keys, k)
		}
	}
	if keys == nil {
		return nil, "", fmt.Errorf("No keys detected in %s. Is file properly formatted?", source.Redact(a.Source))
	}
	if bare == len(lines) { // from such a file, Salt takes only the first word of each comment
		for i := range keys {
			keys[i].comment, _, _ = strings.Cut(keys[i].comment, " ")
		}
	}
	return distinct(keys), text, nil
}

// subject is what a present or absent state is about.
type subject struct {
	keys []key
	// label names it in results.
	label, content string
}

func (a *auth) subject(ctx context.Context, env *states.Env) (subject, error) {
	if a.Source != "" {
		keys, text, err := a.fetched(ctx, env)
		return subject{keys, a.Name, text}, err
	}
	k, err := a.given(a.Name)
	return subject{keys: []key{k}, label: k.blob}, err
}

func (a *auth) open(r *host.Reader) (*host.User, *keyring, error) {
	user, err := kit.User(r, a.User)
	if err != nil {
		return nil, nil, err
	}
	ring, err := readKeyring(r, user, a.Config)
	return user, ring, err
}

// sourced marks a plan as depending on the source, if there is one.
func (a *auth) sourced(plan states.Plan, content string) states.Plan {
	if plan.Content = content; source.IsRemote(a.Source) {
		plan.Motive = states.Upstream
	}
	return plan
}

// wording is what results say of a key, by its standing.
var wording = [...]struct{ verb, change, preview, done string }{
	current: {
		preview: "The authorized host key %s is already present for user %s",
		done:    "The authorized host key %s is already present for user %s",
	},
	lacking:  {"add", "New", "Key %s for user %s is set to be added", "The authorized host key %s for user %s was added"},
	outdated: {"update", "Updated", "Key %s for user %s is set to be updated", "The authorized host key %s for user %s was updated"},
}

type authPresent struct{ auth }

func (p *authPresent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	wanted, err := p.subject(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	user, ring, err := p.open(env.Host)
	if kit.LacksUser(err) {
		return p.sourced(kit.OnTrust(fmt.Sprintf(wording[lacking].preview, wanted.label, p.User), err), wanted.content), nil
	} else if err != nil {
		return states.Plan{}, err
	}
	worst := current
	var listing []string
	for _, k := range wanted.keys {
		if status := ring.standing(k); status != current {
			worst = max(worst, status)
			listing = append(listing, "Set to "+wording[status].verb+": "+k.blob)
		}
	}
	words := wording[worst]
	plan := kit.Settled(words.done, wanted.label, p.User)
	if worst != current {
		plan = kit.Act(fmt.Sprintf(words.preview, wanted.label, p.User), plan.Comment, kit.Texts(wanted.label, words.change),
			save(ring.File, ring.edited(wanted.keys, nil), user).Or("Failed to add the ssh key"))
	}
	if p.Source != "" {
		plan.Preview = cmp.Or(kit.Join(listing), "All host keys in file "+source.Redact(p.Source)+" are already present")
	}
	return p.sourced(plan, wanted.content), nil
}

type authAbsent struct{ auth }

func (a *authAbsent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	unwanted, err := a.subject(ctx, env)
	if err != nil && a.Source != "" { // a malformed key can still be looked for
		return states.Plan{}, err
	}
	_, ring, err := a.open(env.Host)
	if kit.LacksUser(err) {
		ring, err = &keyring{}, nil
	}
	if err != nil {
		return states.Plan{}, err
	}
	held := slices.DeleteFunc(unwanted.keys, func(k key) bool { return ring.standing(k) == lacking })
	plan := states.Plan{Comment: "Key not present", Preview: "Key is already absent"}
	var listing []string
	for _, k := range held {
		listing = append(listing, "Set to remove: "+k.blob)
	}
	if len(held) > 0 {
		plan = kit.Act("Key "+unwanted.label+" for user "+a.User+" is set for removal", "Key removed",
			kit.Texts(unwanted.label, "Removed"), ring.Save(ring.edited(nil, held)))
	}
	if a.Source != "" {
		plan.Preview = cmp.Or(kit.Join(listing), "All host keys in file "+source.Redact(a.Source)+" are already absent")
	}
	return a.sourced(plan, unwanted.content), nil
}

type authManage struct {
	auth
	Keys []string `arg:"ssh_keys,required" doc:"All the keys, beside those of source: each in base64, or a whole line."`
}

func (m *authManage) Validate() error {
	// Reading None as an empty list would withdraw every key for a slip in the pillar.
	if m.Keys == nil {
		return errors.New("argument 'ssh_keys' must be a list: write [] to withdraw every key")
	}
	for _, text := range m.Keys {
		if err := kit.Line("ssh_keys", strings.TrimSpace(text)); err != nil {
			return err
		}
	}
	return m.auth.Validate()
}

func (m *authManage) wanted(ctx context.Context, env *states.Env) (keys []key, content string, err error) {
	if m.Source != "" {
		keys, content, err = m.fetched(ctx, env)
	}
	for _, text := range m.Keys {
		k, invalid := m.given(text)
		keys, err = append(keys, k), cmp.Or(err, invalid)
	}
	return distinct(keys), content, err
}

func (m *authManage) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	wanted, content, err := m.wanted(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	user, ring, err := m.open(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	listed, changes := index(wanted), value.NewDict(0)
	var unwanted []key
	var preview, done []string
	for _, k := range distinct(ring.keys) {
		if _, ok := listed[k.blob]; !ok && k.blob != "" {
			unwanted, preview = append(unwanted, k), append(preview, k.blob+" Key set for removal")
			changes.Set(k.blob, value.Str("Key removed"))
		}
	}
	for _, k := range wanted {
		status := ring.standing(k)
		preview = append(preview, fmt.Sprintf(wording[status].preview, k.blob, m.User))
		if status == current {
			done = append(done, preview[len(preview)-1])
		} else {
			changes.Set(k.blob, value.Str(wording[status].change))
		}
	}
	plan := states.Plan{Comment: strings.Join(done, "\n")}
	if changes.Len() > 0 {
		plan = kit.Act(strings.Join(preview, "\n"), plan.Comment, changes, save(ring.File, ring.edited(wanted, unwanted), user))
	}
	return m.sourced(plan, content), nil
}

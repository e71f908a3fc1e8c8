package ssh

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type hostPresent struct {
	scan
	knownFile
	Key         string `arg:"key" doc:"The key in base64. It needs enc."`
	Fingerprint string `arg:"fingerprint" doc:"The fingerprint that the key must have: hex with colons, or as ssh prints it (SHA256:...)."`
}

func (p *hostPresent) blob() string { return strings.TrimSpace(p.Key) }

func (p *hostPresent) Validate() error {
	switch {
	case p.Key != "" && p.Type == "":
		return errors.New(`Required argument "enc" if using "key" argument.`)
	case p.Key != "" && kit.Word("key", p.blob()) != nil:
		return errInvalidKey
	case isBlob(p.blob()) && !p.hasFingerprint(p.blob()):
		return errors.New(`Specify either "key" or "fingerprint", not both.`)
	case p.Hash && p.Port != defaultPort:
		return errors.New("a port other than 22 needs hash_known_hosts: False")
	}
	return cmp.Or(kit.Word("name", p.Name), p.check())
}

func (p *hostPresent) hasFingerprint(blob string) bool {
	if p.Fingerprint == "" {
		return true
	}
	wanted, algorithm := p.Fingerprint, p.Algorithm
	if encoded, ok := strings.CutPrefix(wanted, "SHA256:"); ok {
		raw, _ := base64.RawStdEncoding.DecodeString(encoded)
		wanted, algorithm = hex.EncodeToString(raw), "sha256"
	}
	actual, err := fingerprint(blob, algorithm)
	return err == nil && strings.EqualFold(strings.ReplaceAll(actual, ":", ""), strings.ReplaceAll(wanted, ":", ""))
}

// accepts is true of any key if the state pins none, so the first key seen stays trusted.
func (p *hostPresent) accepts(k hostKey) bool {
	if p.Key != "" {
		return k.blob == p.blob()
	}
	return p.hasFingerprint(k.blob)
}

func (p *hostPresent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	first, _, _ := strings.Cut(p.Name, ",")
	stored, err := p.lookup(env.Host, address(first, p.Port))
	if err != nil || slices.ContainsFunc(stored.keys, p.accepts) {
		return states.Plan{Comment: p.Name + " already exists in " + p.config(), Preview: "Host " + p.Name + " is already in " + p.config()}, err
	}
	preview := "Key for " + p.Name + " is set to be added to " + p.config()
	if stored.keys != nil {
		preview = "Key for " + p.Name + " is set to be updated in " + p.config()
	}
	return states.Plan{Preview: preview, Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		fresh, err := p.obtain(ctx, w.Reader)
		if err != nil {
			return states.Outcome{}, err
		}
		outcome, err := p.outcome(stored.keys, fresh)
		if err == nil {
			err = save(stored.File, p.linesWith(stored, fresh), stored.owner)(ctx, w)
		}
		if err != nil {
			return states.Outcome{}, err
		}
		return outcome, nil
	}}, nil
}

// obtain returns the given key, or else those of the host's own keys that the fingerprint vouches for.
func (p *hostPresent) obtain(ctx context.Context, r *host.Reader) ([]hostKey, error) {
	if p.Key != "" {
		kind, err := keyType(p.Type)
		return []hostKey{{hosts: p.Name, kind: kind, blob: p.blob()}}, err
	}
	keys, err := p.receive(ctx, r)
	if err != nil || keys == nil {
		return nil, cmp.Or(err, errors.New("Unable to receive remote host keys"))
	}
	if keys = slices.DeleteFunc(keys, func(k hostKey) bool { return !p.accepts(k) }); len(keys) == 0 {
		return nil, errors.New("the host answered, but none of its keys has the given fingerprint")
	}
	return keys, nil
}

// linesWith replaces the stored keys of the same types as the fresh ones.
func (p *hostPresent) linesWith(stored known, fresh []hostKey) []string {
	lines := stored.without(func(old hostKey) bool {
		return slices.ContainsFunc(fresh, func(k hostKey) bool { return k.kind == old.kind })
	})
	for _, k := range fresh {
		for _, field := range p.fields() {
			lines = append(lines, field+" "+k.kind+" "+k.blob)
		}
	}
	return lines
}

func (p *hostPresent) outcome(old, fresh []hostKey) (states.Outcome, error) {
	algorithm, proof := "", "key: "+p.blob()
	if p.Key == "" {
		digest, _ := fingerprint(fresh[0].blob, p.Algorithm) // describeKeys reports a bad algorithm
		algorithm, proof = p.Algorithm, "fingerprint: "+digest
	}
	before, oldErr := describeKeys(old, p.Algorithm)
	after, err := describeKeys(fresh, algorithm)
	if err = cmp.Or(oldErr, err); err != nil {
		return states.Outcome{}, err
	}
	for i, described := range value.Listed(after) {
		if p.Port != defaultPort && !strings.Contains(fresh[i].hosts, ":") {
			described.(*value.Dict).Set("port", value.Int(p.Port))
		}
	}
	return states.Outcome{
		Comment: fmt.Sprintf("%s's key saved to %s (%s)", p.Name, p.config(), proof),
		Changes: value.DictOf(value.Pair("old", before), value.Pair("new", after)),
	}, nil
}

type hostAbsent struct {
	Name string `arg:"name,required" doc:"The host, or [HOST]:PORT."`
	knownFile
}

func (a *hostAbsent) Validate() error { return a.check() }

func (a *hostAbsent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	stored, err := a.lookup(env.Host, address(a.Name, defaultPort))
	if kit.LacksUser(err) {
		err = nil
	}
	if err != nil || stored.keys == nil {
		return kit.Settled("Host is already absent"), err
	}
	old, err := describeKeys(stored.keys, "sha256")
	if err != nil {
		return states.Plan{}, err
	}
	// The words and the copy are those of ssh-keygen -R, which as root would follow a user's links.
	var said strings.Builder
	for _, k := range stored.keys {
		fmt.Fprintf(&said, "# Host %s found: line %d\n", a.Name, k.line+1)
	}
	fmt.Fprintf(&said, "%[1]s updated.\nOriginal contents retained as %[1]s.old", stored.Path)
	keepCopy := func(_ context.Context, w *host.Writer) error {
		return w.ReplaceFile(stored.Path+".old", strings.NewReader(kit.Join(stored.Lines)), stored.Info.Attrs())
	}
	return kit.Act("Key for "+a.Name+" is set to be removed from "+a.config(), said.String(),
		value.DictOf(value.Pair("old", old), value.Pair("new", value.None)),
		kit.Steps(keepCopy, stored.Save(stored.without(func(hostKey) bool { return true })))), nil
}

package ssh

import (
	"context"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type keyringQuery struct {
	User      string `arg:"user,required" doc:"Whose keys to list."`
	Config    string `arg:"config" doc:"The file, absolute or in the user's home."`
	Algorithm string `arg:"fingerprint_hash_type" doc:"The hash of fingerprints."`
}

type knownQuery struct {
	User      string `arg:"user,required" doc:"Whose file to read, or None for the one that all users share."`
	Name      string `arg:"hostname,required" doc:"The host."`
	Config    string `arg:"config" doc:"The file, absolute or in the user's home."`
	Port      int    `arg:"port" doc:"The host's port."`
	Algorithm string `arg:"fingerprint_hash_type" doc:"The hash of fingerprints."`
}

func functions() []states.Function {
	return []states.Function{
		states.Func("ssh.auth_keys", "Describes the keys that can log in as a user.",
			keyringQuery{Config: defaultKeyring, Algorithm: "sha256"}, authKeys),
		states.Func("ssh.get_known_host_entries", "Describes a host's recorded keys, or returns None.", knownQuery{Algorithm: "sha256"},
			func(_ context.Context, c states.Caller, a *knownQuery) (value.Value, error) {
				stored, err := (&knownFile{a.User, a.Config}).lookup(c.Host.Reader, address(a.Name, a.Port))
				if err != nil {
					return nil, err
				}
				return describeKeys(stored.keys, a.Algorithm)
			}),
		states.Func("ssh.recv_known_host_entries", "Asks a host for its keys, and describes them or returns None.", newScan(),
			func(ctx context.Context, c states.Caller, a *scan) (value.Value, error) {
				keys, err := a.receive(ctx, c.Host.Reader)
				if err != nil {
					return nil, err
				}
				return describeKeys(keys, a.Algorithm)
			}),
	}
}

func authKeys(_ context.Context, c states.Caller, a *keyringQuery) (value.Value, error) {
	all := value.NewDict(0)
	user, err := c.Host.User(a.User)
	if user == nil {
		return all, err
	}
	ring, err := readKeyring(c.Host.Reader, user, a.Config)
	if err != nil {
		return nil, err
	}
	for _, k := range ring.keys {
		if !isBlob(k.blob) {
			continue
		}
		digest, err := fingerprint(k.blob, a.Algorithm)
		if err != nil {
			return nil, err
		}
		described := kit.Texts("enc", k.kind, "comment", k.comment)
		described.Set("options", value.Strs(kit.Commas(k.options)))
		described.Set("fingerprint", value.Str(digest))
		all.Set(k.blob, described)
	}
	return all, nil
}

// Package ssh manages OpenSSH's lists of keys: authorized_keys and known_hosts.
package ssh

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// Module returns the ssh_auth and ssh_known_hosts states, and the ssh functions.
func Module() states.Module {
	unused := []string{"fingerprint_hash_type"}
	return states.Module{
		States: []states.Definition{
			{
				Name: "ssh_auth.present", Doc: "Lets a key, or a file of keys, log in as a user.",
				New: func() states.State { return &authPresent{newAuth()} }, Ignored: unused, Edits: true,
			},
			{
				Name: "ssh_auth.absent", Doc: "Withdraws a key, or a file of keys, from a user.",
				New: func() states.State { return &authAbsent{newAuth()} }, Ignored: unused, Strict: true, Edits: true, Removes: true,
			},
			{
				Name: "ssh_auth.manage", Doc: "Lets some keys log in as a user, and withdraws every other.",
				New: func() states.State { return &authManage{auth: newAuth()} }, Ignored: unused, Edits: true,
			},
			{
				Name: "ssh_known_hosts.present", Doc: "Records a host's key. With no key given, it asks the host once.",
				New: func() states.State { return &hostPresent{scan: newScan()} }, Strict: true, Edits: true,
			},
			{
				Name: "ssh_known_hosts.absent", Doc: "Forgets a host's keys.",
				New: func() states.State { return &hostAbsent{} }, Strict: true, Edits: true, Removes: true,
			},
		},
		Functions: functions(),
	}
}

// keyType returns the full name of a kind of key.
func keyType(name string) (string, error) {
	switch name {
	case "r", "rsa":
		return "ssh-rsa", nil
	case "d", "dsa", "dss":
		return "ssh-dss", nil
	case "e", "ecdsa":
		return "ecdsa-sha2-nistp256", nil
	case "ed25519":
		return "ssh-ed25519", nil
	}
	if !isKeyType(name) || kit.Word("enc", name) != nil {
		return "", fmt.Errorf("Incorrect encryption key type '%s'.", name)
	}
	return name, nil
}

func isKeyType(word string) bool {
	word = strings.TrimPrefix(word, "sk-")
	return strings.HasPrefix(word, "ssh-") || strings.HasPrefix(word, "ecdsa-") || strings.HasPrefix(word, "rsa-sha2-")
}

func isBlob(text string) bool {
	raw, err := base64.StdEncoding.DecodeString(text)
	return err == nil && len(raw) > 0 && kit.Line("key", text) == nil
}

// fingerprint is in Salt's form: hex, with a colon between bytes.
func fingerprint(blob, algorithm string) (string, error) {
	digest, err := source.Digest(strings.ToLower(algorithm), base64.NewDecoder(base64.StdEncoding, strings.NewReader(blob)))
	var pairs []string
	for ; len(digest) >= 2; digest = digest[2:] {
		pairs = append(pairs, digest[:2])
	}
	return strings.Join(pairs, ":"), err
}

// inHome is a path for Manages, which cannot look up a user's home.
func inHome(user, config string) []states.Resource {
	config = strings.ReplaceAll(strings.TrimPrefix(config, "%h/"), "%u", user)
	if filepath.IsAbs(config) {
		return kit.Path(config)
	}
	return kit.Path("~" + user + "/" + config)
}

// save writes a list of keys. A new file, and a new folder in the home, are private
// to their owner; with no owner, everyone can read them.
func save(file *kit.File, lines []string, owner *host.User) kit.Action {
	if file.Info.Exists() || owner == nil {
		return file.Create(lines)
	}
	folder := filepath.Dir(file.Path)
	private := func(mode host.Mode) host.Attrs { return host.Attrs{UID: &owner.UID, GID: &owner.GID, Mode: &mode} }
	makeFolder := func(_ context.Context, w *host.Writer) error {
		if !strings.HasPrefix(file.Path, filepath.Clean(owner.Home)+"/") {
			// Whoever owned a folder such as /etc/ssh/keys could add keys for any user.
			return w.MkdirAll(folder, host.Attrs{Mode: new(host.Mode(0o755))})
		}
		if !w.Exists(owner.Home) {
			return fmt.Errorf("the home folder %s does not exist", owner.Home)
		}
		return w.MkdirAll(folder, private(0o700))
	}
	return kit.Steps(makeFolder, file.SaveAs(lines, private(0o600)), kit.RunIfInstalled("restorecon", folder, file.Path))
}

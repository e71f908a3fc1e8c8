package journal

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/states"
)

const (
	secretsFile = "masks.json"
	aliasPrefix = mask.Stars + ":"
)

// Secrets reads the digests by which the node recognises the secrets that it has had.
func (f Folder) Secrets() (mask.Memory, error) { return load[mask.Memory](f, secretsFile) }

// SaveSecrets replaces them durably.
func (f Folder) SaveSecrets(memory mask.Memory) error { return save(f, secretsFile, memory, durable) }

// Mask makes the ledger keep the names that hold one of these secrets under aliases.
func (l *Ledger) Mask(secrets *mask.Set) { l.secrets = secrets }

// NameOf returns what the ledger calls a path, package or service: its name, or an alias if that holds a secret.
func (l *Ledger) NameOf(name string) string {
	if !l.secrets.Holds(name) {
		return name
	}
	digest, _ := Digest(strings.NewReader(name))
	return aliasPrefix + digest[:12]
}

// IsAlias reports whether a name in the ledger stands for one that holds a secret.
func IsAlias(name string) bool { return strings.HasPrefix(name, aliasPrefix) }

// Resources returns what a result's state manages, with the parts of its folder, as the ledger names them.
func (l *Ledger) Resources(result *states.Result) []states.Resource {
	if l.secrets.Empty() && result.Parts == nil {
		return result.Node.Resources
	}
	named := slices.Clone(result.Node.Resources)
	for _, part := range result.Parts {
		named = append(named, states.Resource{Kind: states.KindPath, Name: part})
	}
	for i := range named {
		named[i].Name = l.NameOf(named[i].Name)
	}
	return named
}

// File returns what the ledger has of a path.
func (l *Ledger) File(path string) File { return l.Files[l.NameOf(path)] }

package reconcile

import (
	"errors"
	"fmt"
	"os"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/render/secret"
)

// RecallSecrets starts the node's Secrets afresh, from its git credentials and what earlier runs have recorded.
func (n *Node) RecallSecrets() error {
	memory, err := n.Folder.Secrets()
	if errors.Is(err, journal.ErrDamaged) {
		n.Log.Warn("secrets that have left the repository are no longer masked", "error", err)
		err = nil
	}
	n.Secrets.Reset(memory)
	if token, err := gitsource.ReadToken(n.Config.Auth.TokenFile); err == nil {
		n.Secrets.Hide(token)
	}
	if key, err := os.ReadFile(n.Config.Auth.SSHKey); err == nil {
		n.Secrets.Hide(string(key))
	}
	return err
}

// rememberSecrets records the secrets met so far, so that they stay masked after they have left the repository.
func (n *Node) rememberSecrets() error {
	if n.Secrets.Empty() {
		return nil
	}
	if err := n.Folder.SaveSecrets(n.Secrets.Memory()); err != nil {
		return fmt.Errorf("cannot record what to mask in later runs: %w", err)
	}
	return nil
}

// keyring decrypts with the node's keys.
func (n *Node) keyring() *secret.Keyring {
	return secret.NewKeyring(n.Config.Secrets.AgeIdentity, n.Config.Secrets.GPGKey, n.Secrets)
}

// maskedLedger reads the ledger for a command that looks names up in it.
func (n *Node) maskedLedger() (*journal.Ledger, error) {
	if err := n.RecallSecrets(); err != nil {
		return nil, err
	}
	ledger, err := n.Folder.Ledger()
	if err == nil {
		ledger.Mask(n.Secrets)
	}
	return ledger, err
}

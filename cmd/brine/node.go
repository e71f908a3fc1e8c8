package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/render/secret"
)

// commandGroup is a command that only holds others.
func commandGroup(name, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	group.AddCommand(members...)
	group.Example = members[0].Example
	return group
}

func nodeCommand() *cobra.Command {
	return commandGroup("node", "Describe this node for the repository", nodeExportCommand())
}

func nodeExportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export",
		Short: "Print this node's file for nodes/: its id, environment, public key and stable grains",
		Long: `Print this node's file for nodes/: its id, environment, public key and stable grains.

lint, diff and secret read that folder. Review the file before you commit it: its
grains decide which secrets are encrypted to its key.`,
		Example: `  ssh web1 sudo brine node export > nodes/web1.yaml`,
		Args:    cobra.NoArgs,
	}
	settings := addNodeSettings(command)
	settings.Hide("id", "environment", "secrets-age-identity")
	return settings.runs(func(node *reconcile.Node, _ []string) error {
		facts, err := node.Grains()
		if err != nil {
			return err
		}
		entry := inventory.Node{ID: node.ID, Environment: node.Config.Environment, Grains: facts.Stable()}
		if entry.PublicKey, err = publicKeyOf(node.Config.Secrets.AgeIdentity); errors.Is(err, fs.ErrNotExist) {
			say(command.ErrOrStderr(), "No secret can be encrypted to this node: %v. Make a key with ssh-keygen -A, or set secrets.age_identity.", err)
		} else if err != nil {
			return err
		}
		text, err := entry.YAML()
		if err == nil {
			_, err = io.WriteString(command.OutOrStdout(), text)
		}
		return err
	})
}

// publicKeyOf returns an identity's public key. A user who may not read a host key gets that of the .pub file beside it.
func publicKeyOf(file string) (string, error) {
	identity, err := secret.ReadIdentity(file, nil)
	if err == nil {
		return identity.PublicKey, nil
	}
	if public, publicErr := os.ReadFile(file + ".pub"); publicErr == nil && errors.Is(err, fs.ErrPermission) {
		return strings.TrimSpace(string(public)), nil
	}
	return "", err
}

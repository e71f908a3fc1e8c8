package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/secret"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

func secretCommand() *cobra.Command {
	return commandGroup("secret", "Write pillar values that only their nodes can read", secretEncryptCommand(), secretRekeyCommand())
}

func secretEncryptCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "encrypt --to TARGET [KEY]",
		Short: "Encrypt standard input for the nodes that a target matches, and print it as YAML",
		Long: `Encrypt standard input, byte for byte, for the nodes in nodes/ that a target matches and
for the operators of .brine.yaml. Print it as a YAML value, under KEY if one is given.

Keep the comment beside the value: 'brine secret rekey' reads the target from it.`,
		Example: `  printf %s "$PASSWORD" | brine secret encrypt --to 'G@role:db' db:password >> pillar/db.sls
  brine secret encrypt --to 'web*' < site.key`,
		Args: cobra.MaximumNArgs(1),
	}
	target := command.Flags().String("to", "", "the nodes that may read it, as a compound `target`")
	_ = command.MarkFlagRequired("to")
	folder := addRepositoryFlag(command)
	command.RunE = func(command *cobra.Command, key []string) error {
		audience, err := audienceFor(command.Context(), *folder, *target)
		if err != nil {
			return err
		}
		plain, err := readSecret(command)
		if err != nil {
			return err
		}
		armored, err := secret.Encrypt(plain, audience.Recipients)
		if err != nil {
			return err
		}
		keys, indent, err := nestedKeys(strings.Join(key, ""))
		if err == nil {
			_, err = io.WriteString(command.OutOrStdout(), keys+secret.Scalar(armored, *target, indent))
		}
		if err == nil {
			say(command.ErrOrStderr(), "Encrypted to the operators and to %s.", strings.Join(audience.Nodes, ", "))
		}
		return err
	}
	return command
}

func addRepositoryFlag(command *cobra.Command) *string {
	return command.Flags().String("dir", ".", "the repository, or a `folder` in it")
}

// openDirectory finds the nearest .brine.yaml at or above a folder, and reads the repository there.
func openDirectory(folder string) (root string, directory *inventory.Directory, err error) {
	if root, err = filepath.EvalSymlinks(folder); err == nil {
		root, err = filepath.Abs(root)
	}
	for ; err == nil; root = filepath.Dir(root) {
		if _, absent := os.Stat(filepath.Join(root, ".brine.yaml")); absent == nil {
			directory, err = inventory.OpenDirectory(os.DirFS(root))
			return root, directory, err
		}
		if _, absent := os.Stat(filepath.Join(root, ".git")); absent == nil || root == "/" {
			err = fmt.Errorf("the repository at %s has no .brine.yaml; write one that lists your public key under operators", folder)
		}
	}
	return "", nil, err
}

func audienceFor(ctx context.Context, folder, target string) (inventory.Audience, error) {
	if err := secret.CheckTarget(target); err != nil {
		return inventory.Audience{}, err
	}
	_, directory, err := openDirectory(folder)
	if err != nil {
		return inventory.Audience{}, err
	}
	audience, err := directory.Audience(ctx, target)
	if err == nil && audience.Nodes == nil {
		err = fmt.Errorf("'%s' matches no node in %s/; add each with `brine node export`", target, inventory.Folder)
	}
	return audience, err
}

// readSecret reads all of standard input, or one line without echo from a terminal.
func readSecret(command *cobra.Command) (string, error) {
	var plain []byte
	var err error
	if term.IsTerminal(int(os.Stdin.Fd())) {
		plain, err = askUnseen(command, "Secret: ")
	} else {
		plain, err = io.ReadAll(io.LimitReader(command.InOrStdin(), secret.MaxSize+1))
	}
	switch text := string(plain); {
	case err != nil:
		return "", err
	case strings.TrimSpace(text) == "":
		return "", errors.New("standard input is empty; pipe the secret in")
	case len(text) > secret.MaxSize:
		return "", fmt.Errorf("a secret may have %d MiB at most", secret.MaxSize>>20)
	case strings.IndexByte(text, '\n') == len(text)-1:
		say(command.ErrOrStderr(), "The final newline is part of the secret; `printf %%s` adds none.")
	}
	return string(plain), nil
}

// askUnseen reads a line from the terminal, which does not show it.
func askUnseen(command *cobra.Command, prompt string) ([]byte, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return nil, errors.New("a passphrase is needed, and there is no terminal to ask for it")
	}
	fmt.Fprint(command.ErrOrStderr(), prompt)
	defer fmt.Fprintln(command.ErrOrStderr())
	var line []byte
	read := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(terminal)
		read <- err
	}()
	select {
	case err := <-read:
		return line, err
	case <-command.Context().Done():
		return nil, errors.Join(context.Cause(command.Context()), term.Restore(terminal, before))
	}
}

// nestedKeys returns the YAML that leads up to the value of a key such as db:password, and the indent of its lines.
func nestedKeys(key string) (keys, indent string, err error) {
	const step = "  "
	if key == "" {
		return "", step, nil
	}
	var lines []string
	for name := range strings.SplitSeq(key, data.Delimiter) {
		entry, err := yaml.Format(value.DictOf(value.Pair(name, value.Int(0))), yaml.FlowOf(value.Bool(false)))
		if err != nil {
			return "", "", err
		}
		lines, indent = append(lines, indent+strings.TrimSuffix(entry, " 0")), indent+step
	}
	return strings.Join(lines, "\n") + " ", indent, nil
}

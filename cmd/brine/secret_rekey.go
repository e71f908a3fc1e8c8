package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/brine/brine/render/secret"
)

func secretRekeyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rekey --identity KEY",
		Short: "Encrypt anew the values whose nodes or operators have changed",
		Long: `Encrypt anew, in place, the values whose nodes or operators have changed. Each value's
target is in the comment beside it. If one cannot be rekeyed, no file is written.

A removed node or operator can still read the old values in git's history.`,
		Example: `  brine secret rekey --identity ~/.ssh/id_ed25519`,
		Args:    cobra.NoArgs,
	}
	key := command.Flags().StringP("identity", "i", "", "an operator's private key `file`: SSH or age")
	_ = command.MarkFlagRequired("identity")
	folder := addRepositoryFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		root, directory, err := openDirectory(*folder)
		if err != nil {
			return err
		}
		identity, err := secret.ReadIdentity(*key, func() ([]byte, error) { return askUnseen(command, "Passphrase: ") })
		if err != nil {
			return err
		}
		files, err := rekeyFiles(os.DirFS(root), identity, func(target string) ([]secret.Recipient, error) {
			audience, err := directory.Audience(command.Context(), target)
			if err == nil && audience.Nodes == nil {
				say(command.ErrOrStderr(), "'%s' matches no node, so only the operators can read its value.", target)
			}
			return audience.Recipients, err
		})
		if err != nil {
			return exitError{exitFault, fmt.Errorf("no file was changed:\n%w", err)}
		}
		return saveRekeyed(command, root, files)
	}
	return command
}

// maxRekeyedFile leaves out the images and archives that may lie in a working tree.
const maxRekeyedFile = 4 * secret.MaxSize

type rekeyedFile struct {
	name string
	secret.Rekeyed
}

// rekeyFiles works out the new text of each file that has an age value. Pillar can import any file, so it looks at all but the manuals.
func rekeyFiles(repository fs.FS, identity *secret.Identity, recipients func(string) ([]secret.Recipient, error)) ([]rekeyedFile, error) {
	var files []rekeyedFile
	var faults []error
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.Type().IsRegular() || path.Ext(name) == ".md":
			return nil
		}
		if info, err := entry.Info(); err != nil || info.Size() > maxRekeyedFile {
			return err
		}
		text, err := fs.ReadFile(repository, name)
		if err != nil {
			return err
		}
		if rekeyed, err := secret.Rekey(string(text), identity, recipients); err != nil {
			faults = append(faults, fmt.Errorf("%s:%w", name, err))
		} else if rekeyed.Changed != nil || rekeyed.Untargeted != nil {
			files = append(files, rekeyedFile{name, rekeyed})
		}
		return nil
	})
	return files, errors.Join(append(faults, err)...)
}

func saveRekeyed(command *cobra.Command, root string, files []rekeyedFile) error {
	out, changed := command.OutOrStdout(), 0
	for _, file := range files {
		for _, line := range file.Untargeted {
			say(command.ErrOrStderr(), "%s:%d is left as it is: no '# encrypted to: TARGET' is beside it.", file.name, line)
		}
		if file.Changed == nil {
			continue
		}
		saved := filepath.Join(root, file.name)
		if err := renameio.WriteFile(saved, []byte(file.Text), 0o644, renameio.WithTempDir(filepath.Dir(saved))); err != nil {
			return exitError{exitFault, err}
		}
		for _, line := range file.Changed {
			say(out, "Rekeyed %s:%d", file.name, line)
		}
		changed += len(file.Changed)
	}
	if changed == 0 {
		say(out, "No value's recipients have changed.")
	} else {
		say(out, "A removed node or operator can still read the old values in git's history: change the secrets that it had.")
	}
	return nil
}

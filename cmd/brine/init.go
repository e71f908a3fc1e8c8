package main

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/deploy"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a repository, with a workflow that checks its pull requests",
		Long: `Write top files, a sample state and pillar, and a GitHub Actions workflow that runs lint, posts
diff and gates prod on fleet. It overwrites nothing, and adds no samples to a tree that has states.`,
		Example: "  brine init infra",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			return scaffold(cmp.Or(cmp.Or(arguments...), "."), command.OutOrStdout())
		},
	}
}

func scaffold(dir string, out io.Writer) error {
	files, err := deploy.Scaffold()
	if err = cmp.Or(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// A new salt/ would hide the states of a tree that keeps them at its top or elsewhere.
	hasStates := slices.ContainsFunc([]string{"top.sls", "salt/top.sls", ".brine.yaml"}, func(name string) bool {
		_, err := root.Lstat(name)
		return err == nil
	})
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if hasStates && (strings.HasPrefix(name, "salt/") || strings.HasPrefix(name, "pillar/")) {
			continue
		}
		switch err := createFile(root, name, files[name]); {
		case errors.Is(err, fs.ErrExist):
			say(out, "kept    %s", name)
		case err != nil:
			return err
		default:
			say(out, "created %s", name)
		}
	}
	say(out, "\nNext: run `brine lint` there, commit, and make the branches dev and prod.")
	return nil
}

func createFile(root *os.Root, name, text string) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

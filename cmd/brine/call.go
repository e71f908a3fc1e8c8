package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile/config"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

func callCommand() *cobra.Command {
	var from callSource
	var printer callPrinter
	var showGrains bool
	command := &cobra.Command{
		Use:   "call FUNCTION [ARGUMENT...]",
		Short: "Run one Salt function, as salt-call does",
		Long: `Run one Salt function, with salt-call's flags and output.

It reads the node's repository, or the plain folders that --file-root, --pillar-root
or a Salt config folder (-c) name. It records nothing.`,
		Example: `  brine call state.apply test=True
  brine call pillar.get nginx:port
  brine call --file-root ./salt --pillar-root ./pillar state.show_lowstate`,
	}
	flags := command.Flags()
	flags.StringVarP(&from.logLevel, "log-level", "l", "warning", "the least `level` to log: debug, info, warning, error or quiet")
	from.node = config.AddFlags(flags)
	from.node.Hide("repo", "environment", "id")
	flags.StringVarP(&from.saltFolder, "config-dir", "c", "", "a Salt config `folder`, whose file_roots and pillar_roots to read")
	flags.StringArrayVar(&from.fileRoots, "file-root", nil, "a `folder` of states to read instead of the repository")
	flags.StringArrayVar(&from.pillarRoots, "pillar-root", nil, "a `folder` of pillar to read instead of the repository")
	flags.BoolVarP(&showGrains, "grains", "g", false, "print the grains")
	flags.Bool("local", true, "accepted for salt-call's sake: brine is always local")
	flags.Bool("retcode-passthrough", true, "accepted for salt-call's sake: a failure always sets the exit code")
	flags.Bool("refresh-grains-cache", true, "accepted for salt-call's sake: grains are never cached")
	flags.IntP("timeout", "t", 0, "accepted for salt-call's sake: there is no master to wait for")
	printer.addFlags(flags)
	command.RunE = func(command *cobra.Command, words []string) error {
		if showGrains {
			words = []string{"grains.items"}
		}
		if len(words) == 0 {
			return errors.New("call needs a function, such as state.apply; see 'brine call --help'")
		}
		given, err := args.FromWords(words[1:])
		if err != nil {
			return err
		}
		if err := printer.open(command.OutOrStdout()); err != nil {
			return err
		}
		session, err := from.open(command.Context())
		if err != nil {
			return err
		}
		err = session.call(command.Context(), &printer, words[0], given)
		return maskError(session.config.Secrets, cmp.Or(session.close(command.Context()), err))
	}
	return command
}

func (s *callSession) call(ctx context.Context, printer *callPrinter, name string, given value.Args) error {
	unmask := takeUnmask(name, given)
	if !unmask {
		printer.secrets = s.config.Secrets
	}
	if function, ok := stateFunctions()[name]; ok {
		return s.callState(ctx, printer, function, given)
	}
	renderer := render.New(s.config)
	if !renderer.HasFunction(name) {
		return fmt.Errorf("'%s' is not available; 'brine call sys.list_functions' lists what is", name)
	}
	takesShell := slices.ContainsFunc(renderer.Function(name).Params(), func(p args.Param) bool { return p.Name == "python_shell" })
	if takesShell && !given.Keywords.Has("python_shell") {
		given.Keywords.Set("python_shell", value.Bool(true)) // only the command line implies a shell
	}
	answer, failed, err := states.CallCommand(ctx, renderer, name, given)
	if _, inTree := errors.AsType[*render.Error](err); inTree {
		return printer.refusal(err)
	} else if err != nil {
		return exitError{exitFault, err}
	}
	if !unmask && (name == "pillar.items" || name == "pillar.data" || name == "pillar.raw") {
		answer = maskStrings(answer)
	}
	if err := printer.value(printer.secrets.Value(answer)); err != nil || !failed && !reportsFailure(answer) {
		return err
	}
	return exitError{code: exitFault}
}

// reportsFailure is Salt's convention for a function that returns its failure as data.
func reportsFailure(answer value.Value) bool {
	dict, _ := answer.(*value.Dict)
	denies := func(key string) bool { return dict.Has(key) && !dict.Get(key).Truth() }
	return denies("result") || denies("success")
}

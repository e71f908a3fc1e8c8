// Command brine keeps a Linux server in the state that a git repository of Salt states describes.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitFault       = 1 // a state failed, or a check found a fault
	exitUsage       = 2 // bad usage or config
	exitBadCommit   = 3 // the newest commit could not be fetched, verified or rendered
	exitDifferences = 4 // an audit or a diff found differences
)

// exitError ends the program with a code. Any other error is bad usage.
type exitError struct {
	code int
	// cause is nil when the command has already said what is wrong.
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }
func (e exitError) Unwrap() error { return e.cause }

func main() {
	collectLazily()
	os.Exit(execute())
}

// untilSignal returns a context that SIGINT or SIGTERM ends, which lets the
// current state finish. A SIGINT after that ends the process.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		first := <-signals
		cancel(fmt.Errorf("%s signal received", first))
		if first == syscall.SIGINT {
			time.AfterFunc(200*time.Millisecond, func() {
				fmt.Fprintln(os.Stderr, "brine: finishing the current state; interrupt again to quit now")
			})
		}
		for later := range signals {
			if later == syscall.SIGINT {
				fmt.Fprintln(os.Stderr, "brine: quitting; a command that it started goes on, and the next run clears up")
				os.Exit(exitFault)
			}
		}
	}()
	return ctx
}

func execute() int {
	err := rootCommand().ExecuteContext(untilSignal())
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitUsage, err}
	}
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "brine:", printable(exit.cause.Error()))
	}
	return exit.code
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "brine",
		Short: "Keep a Linux server in the state that a git repository of Salt states describes",
		Example: `  brine demo
  brine run --repo https://git.example.com/ops/infra.git --env prod --audit`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})
	root.AddCommand(
		callCommand(),
		runCommand(),
		daemonCommand(),
		statusCommand(),
		historyCommand(),
		whyCommand(),
		pauseCommand(),
		resumeCommand(),
		pinCommand(),
		unpinCommand(),
		restoreCommand(),
		orphansCommand(),
		lintCommand(),
		diffCommand(),
		graphCommand(),
		fleetCommand(),
		initCommand(),
		nodeCommand(),
		secretCommand(),
		demoCommand(),
		enrollCommand(),
		doctorCommand(),
		versionCommand(),
	)
	addBuiltInCommands(root)
	return root
}

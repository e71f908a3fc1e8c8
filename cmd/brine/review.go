package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile/review"
)

// formatFlag is --out, for a command with more formats than text and JSON. The first is the default.
type formatFlag struct {
	chosen  string
	formats []string
}

func addFormatFlag(command *cobra.Command, formats ...string) *formatFlag {
	flag := &formatFlag{formats[0], formats}
	command.Flags().Var(flag, "out", "print one of: "+strings.Join(formats, ", "))
	return flag
}

func (f *formatFlag) Type() string   { return "format" }
func (f *formatFlag) String() string { return f.chosen }

func (f *formatFlag) Set(format string) error {
	if !slices.Contains(f.formats, format) {
		return errors.New("it must be one of " + strings.Join(f.formats, ", "))
	}
	f.chosen = format
	return nil
}

// print writes result as JSON, or else has asText write the chosen format.
func (f *formatFlag) print(command *cobra.Command, result any, asText func(*printer)) error {
	return new(jsonFlag(f.chosen == "json")).print(command.OutOrStdout(), result, asText)
}

func addScopeFlags(command *cobra.Command) *review.Scope {
	scope := &review.Scope{}
	command.Flags().StringVar(&scope.Env, "env", "", "treat it as the branch of this `environment`, and leave out the nodes of others")
	command.Flags().StringVar(&scope.Node, "node", "", "only the nodes whose ID matches this `glob`")
	return scope
}

// inRepository opens the tree at dir for as long as work takes.
func inRepository[T any](dir string, work func(*review.Repository) (T, error)) (result T, err error) {
	repository, err := review.Open(dir)
	if err != nil {
		return result, err
	}
	result, err = work(repository)
	return result, errors.Join(err, repository.Close())
}

// counted reads like "1 node" or "3 nodes".
func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// firstFew joins the first names, and counts the rest.
func firstFew(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

const (
	machineMark     = " [depends on the machine]"
	thisMachineNote = "nodes/ lists no node, so this machine's grains were used."
)

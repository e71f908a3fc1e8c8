package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/reconcile/review"
)

func graphCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "graph [NODE]",
		Short: "Print a node's requisite graph",
		Long: `Print the states that the working tree gives a node of nodes/, with an arrow from each requisite to
the state that names it. A bold arrow sets that state off.`,
		Example: `  brine graph web1
  brine graph web1 --out dot | dot -Tsvg > web1.svg`,
		Args: cobra.MaximumNArgs(1),
	}
	env := command.Flags().String("env", "", "treat the working tree as the branch of this `environment`")
	dir := command.Flags().String("dir", "", "the top `folder` of the tree (default: the clone that you are in)")
	format := addFormatFlag(command, "mermaid", "dot", "json")
	command.RunE = func(_ *cobra.Command, arguments []string) error {
		graph, err := inRepository(*dir, func(r *review.Repository) (*review.Graph, error) {
			return r.Graph(command.Context(), review.Scope{Env: *env, Node: cmp.Or(arguments...)})
		})
		if errors.Is(err, review.ErrRender) {
			return exitError{exitBadCommit, err}
		} else if err != nil {
			return err
		}
		return format.print(command, graph, func(p *printer) {
			if format.chosen == "dot" {
				p.dot(graph)
			} else {
				p.mermaid(graph)
			}
		})
	}
	return command
}

func vertexLabel(v review.Vertex) string {
	label := v.Function + " " + v.ID
	if v.Name != v.ID {
		label += ": " + report.Clip(v.Name, 60)
	}
	return oneLine(label)
}

func (p *printer) mermaid(g *review.Graph) {
	p.line("flowchart LR")
	for i, state := range g.States {
		p.line(`  s%d["%s"]`, i, mermaidText(vertexLabel(state)))
	}
	for _, edge := range g.Edges {
		arrow := "-->"
		if edge.Reactive {
			arrow = "==>"
		}
		p.line("  s%d %s|%s| s%d", edge.From, arrow, edge.Kind, edge.To)
	}
}

// mermaidText writes as an entity whatever could be markup.
func mermaidText(text string) string {
	var escaped strings.Builder
	for _, c := range text {
		if unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(" ./-_:", c) {
			escaped.WriteRune(c)
		} else {
			fmt.Fprintf(&escaped, "#%d;", c)
		}
	}
	return escaped.String()
}

func (p *printer) dot(g *review.Graph) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	p.line("digraph brine {\n  rankdir=LR\n  node [shape=box]")
	for i, state := range g.States {
		p.line(`  s%d [label="%s"]`, i, escape.Replace(vertexLabel(state)))
	}
	for _, edge := range g.Edges {
		style := "solid"
		if edge.Reactive {
			style = "bold"
		}
		p.line("  s%d -> s%d [label=%s style=%s]", edge.From, edge.To, edge.Kind, style)
	}
	p.line("}")
}

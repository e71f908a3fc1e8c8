package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

const (
	// maxDetail bounds the text of one change, and maxArgument that of one value in it.
	maxDetail   = 256 << 10
	maxArgument = 4 << 10
)

var (
	// contentArguments only say how to come by the content, so they are no change if that stays the same.
	contentArguments = []string{
		"source", "sources", "source_hash", "template", "context", "defaults", "contents", "contents_pillar", "contents_grains",
		"contents_newline", "contents_delimiter", "dataset", "dataset_pillar",
	}
	// mannerArguments say how to act, so changing one does not make a state act.
	mannerArguments = []string{"makedirs", "show_changes", "show_diff", "backup", "reload", "timeout"}
)

// side is a state in one revision.
type side struct {
	node     *states.Node
	contents []content
	// broken says why the state would fail, or is "".
	broken string
	// unsure says that the content could not be rendered without a machine.
	unsure bool
}

func (h *highstate) side(ctx context.Context, node *states.Node) side {
	if node == nil {
		return side{}
	}
	contents, err := h.contents(ctx, node)
	s := side{node: node, contents: contents}
	found := h.contentFaults(node.Chunk, err)
	if len(node.Lost) > 0 || node.Check(h.renderer) != nil {
		found = append(found, h.lintDeclaration(node)...)
	}
	for _, f := range found {
		if f.Severity == Fault {
			s.broken += f.Message + "\n"
		}
	}
	s.unsure = err != nil && s.broken == ""
	return s
}

// compareState records what becomes of a state of the new revision.
func (c *comparison) compareState(ctx context.Context, node *states.Node) {
	old, next := c.before.side(ctx, c.earlier[node]), c.after.side(ctx, node)
	if next.broken != "" && next.broken != old.broken {
		c.changes[node] = newChange(Fails, node.Chunk, next.broken)
		return
	}
	var text strings.Builder
	acts := writeArguments(&text, old, next)
	if writeContents(&text, old.contents, next.contents) {
		if keepsExisting(node) && old.node != nil {
			text.WriteString("replace is off, so a file that exists stays as it is\n")
		} else {
			acts = true
		}
	}
	kind := Added
	if old.node != nil {
		kind = Changed
		c.writeTriggers(&text, old.node, node)
		if old.broken != "" && next.broken == "" {
			text.WriteString("it no longer fails\n")
		}
		if text.Len() == 0 {
			return
		}
	}
	c.changes[node] = newChange(kind, node.Chunk, report.Clip(text.String(), maxDetail))
	c.changes[node].Machine = c.changes[node].Machine || next.unsure
	c.acting[node] = (acts || kind == Added) && next.broken == "" && !waits(node)
}

// waits reports whether a state does nothing until another sets it off.
func waits(node *states.Node) bool {
	return gated(node) || strings.HasPrefix(node.Chunk.Function, "wait") && node.Chunk.Module != "http" || node.Chunk.Function == "watch"
}

// writeArguments lists those that differ, and reports whether one makes the state act.
func writeArguments(text *strings.Builder, old, next side) (acts bool) {
	before, after := &value.Dict{}, next.node.Chunk.Args
	if old.node != nil {
		before = old.node.Chunk.Args
		if acts = old.node.Chunk.Function != next.node.Chunk.Function; acts {
			fmt.Fprintf(text, "-%s\n+%s\n", old.node.Chunk.FullFunction(), next.node.Chunk.FullFunction())
		}
	}
	write := func(name string) {
		was, is := before.Get(name), after.Get(name)
		if was != nil && is != nil && value.Equal(was, is) || states.IsRequisite(name) || name == "name" && old.node == nil ||
			next.rendersFrom(name) && (old.node == nil || len(old.contents) > 0) {
			return
		}
		writeArgument(text, "-", name, was, old.node)
		writeArgument(text, "+", name, is, next.node)
		acts = acts || name == "name" || !slices.Contains(states.GlobalArguments, name) && !slices.Contains(mannerArguments, name)
	}
	for key := range after.All() {
		write(value.String(key))
	}
	for key := range before.All() {
		if after.GetKey(key) == nil {
			write(value.String(key))
		}
	}
	return acts
}

// rendersFrom reports whether an argument has no effect but on the rendered content.
func (s side) rendersFrom(name string) bool {
	_, renders := s.node.State.(states.Producer)
	return renders && len(s.contents) > 0 && (slices.Contains(contentArguments, name) || slices.Contains(s.node.Unknown, name))
}

func writeArgument(text *strings.Builder, sign, name string, v value.Value, node *states.Node) {
	if v == nil {
		return
	}
	shown := value.Repr(v)
	if hides(node.Chunk) && (slices.Contains(contentArguments, name) || slices.Contains([]string{"text", "content", "repl"}, name)) {
		shown = "(not shown: show_changes is off)"
	}
	fmt.Fprintf(text, "%s%s: %s\n", sign, strings.ReplaceAll(name, "\n", " "), report.Clip(shown, maxArgument))
}

func hides(c *render.Chunk) bool {
	return slices.ContainsFunc([]string{"show_changes", "show_diff"}, func(name string) bool {
		return c.Args.Has(name) && !c.Args.Get(name).Truth()
	})
}

// writeContents writes a diff of each file, and reports whether any is new or differs.
func writeContents(text *strings.Builder, before, after []content) (differs bool) {
	if slices.Equal(before, after) {
		return false
	}
	old := make(map[string]content, len(before))
	for _, file := range before {
		old[file.path] = file
	}
	if len(before) == 1 && len(after) == 1 && strings.HasPrefix(after[0].path, "salt://") {
		old = map[string]content{after[0].path: before[0]} // a script or an archive may have moved
	}
	for _, file := range after {
		was, existed := old[file.path]
		if delete(old, file.path); existed && was.text == file.text {
			continue
		}
		differs = true
		path := strings.ReplaceAll(file.path, "\n", " ")
		if reason := cmp.Or(file.unshown(), was.unshown()); reason != "" || was.text == file.text {
			fmt.Fprintf(text, "%s: new content (%s)\n", path, cmp.Or(reason, "empty"))
		} else if text.Len() < maxDetail {
			text.WriteString(udiff.Unified(path, path, was.text, file.text))
		}
	}
	for _, file := range before {
		if _, dropped := old[file.path]; dropped && len(after) > 0 {
			fmt.Fprintf(text, "-%q is no longer taken from the repository\n", file.path)
		}
	}
	return differs
}

// writeTriggers lists the requisites that came or went, of those that decide
// whether a state acts. One that came or went with its target is no news.
func (c *comparison) writeTriggers(text *strings.Builder, old, next *states.Node) {
	had, has := map[states.Edge]bool{}, map[states.Edge]bool{}
	for _, edge := range old.Requisites {
		had[edge] = true
	}
	write := func(sign string, edge states.Edge) {
		if !strings.HasPrefix(edge.Kind, states.Require) && edge.Kind != states.Prerequired {
			fmt.Fprintf(text, "%s%s: %s %q\n", sign, edge.Kind, edge.Node.Chunk.Module, edge.Node.Chunk.ID)
		}
	}
	for _, edge := range next.Requisites {
		same := states.Edge{Kind: edge.Kind, Node: c.earlier[edge.Node]}
		if has[same] = true; same.Node != nil && !had[same] {
			write("+", edge)
		}
	}
	for _, edge := range old.Requisites {
		if !has[edge] && (c.kept[edge.Node] || gated(old) && !gated(next)) {
			write("-", edge)
		}
	}
}

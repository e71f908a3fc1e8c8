package yaml

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"gopkg.in/yaml.v3"

	"github.com/brine/brine/render/value"
)

// pieceBytes is how much of a large mapping is parsed at once. Pieces use every core, and
// each syntax tree is dropped as soon as it is walked.
const pieceBytes = 16 << 10

var errEntangled = errors.New("the piece may depend on another")

// split cuts text into pieces of at least size bytes, before lines that look like top-level
// keys. A cut inside a quoted scalar or a flow collection leaves a piece that fails to parse.
func split(text string, size int) []string {
	// Directives and document ends reach across pieces, and a lone CR would upset line numbers.
	holds := func(mark string) bool { return strings.Contains(text, mark) }
	if len(text) < 2*size || slices.ContainsFunc([]string{"%TAG", "\n...", "\u0085", "\u2028", "\u2029"}, holds) ||
		strings.Count(text, "\r") != strings.Count(text, "\r\n") {
		return nil
	}
	var pieces []string
	for at := size; at < len(text); {
		newline := strings.IndexByte(text[at:], '\n')
		if newline < 0 {
			break
		}
		if at += newline + 1; at < len(text) && startsKey(text[at]) {
			pieces = append(pieces, text[:at])
			text, at = text[at:], size
		}
	}
	return append(pieces, text)
}

func startsKey(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '/' && c <= '9' || c == '"' || c == '\'' || c == '_'
}

// loadInPieces joins the mappings in pieces. On any fault or doubt it reports false,
// and the text has to be read as one piece.
func loadInPieces(pieces []string, s settings) (Document, bool) {
	if len(pieces) < 2 {
		return Document{}, false
	}
	results := make([]Document, len(pieces))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	lines := 0
	for i, piece := range pieces {
		w := &walker{settings: s, firstLine: lines}
		lines += strings.Count(piece, "\n")
		group.Go(func() (err error) {
			results[i], err = w.piece(piece)
			return err
		})
	}
	if group.Wait() != nil {
		return Document{}, false
	}
	return join(results, s)
}

func (w *walker) piece(text string) (Document, error) {
	root, err := w.parseOnce(text)
	if err != nil {
		return Document{}, err
	}
	if root.Kind != yaml.MappingNode || root.Style != 0 || root.Column != 1 {
		return Document{}, errEntangled
	}
	w.aliased = maxValues // leaves no room for an alias, so that pieces cannot each use the limit
	loaded, err := w.document(root)
	if w.anchors != nil || w.mergedAtRoot {
		return Document{}, errEntangled
	}
	return loaded, err
}

func join(results []Document, s settings) (Document, bool) {
	parts, size := make([]*value.Dict, len(results)), 0
	for i, r := range results {
		parts[i], _ = r.Value.(*value.Dict)
		size += parts[i].Len()
	}
	root := value.NewDict(size)
	root.Ordered = s.Ordered
	keyLines := map[*value.Dict][]int{}
	for i, part := range parts {
		root.Update(part)
		keyLines[root] = append(keyLines[root], results[i].KeyLines[part]...)
		delete(results[i].KeyLines, part)
		maps.Copy(keyLines, results[i].KeyLines)
	}
	return Document{root, keyLines}, root.Len() == size
}

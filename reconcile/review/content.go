package review

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/source"
)

// maxShown is the size of the largest content whose lines are compared.
const maxShown = 512 << 10

// content is a file that a state takes from the repository.
type content struct {
	path string
	// text is the content, or else the digest of one that is too large.
	text          string
	large, hidden bool
}

// unshown says why the lines cannot be printed, or is "".
func (c content) unshown() string {
	switch {
	case c.hidden:
		return "show_changes is off"
	case c.large:
		return fmt.Sprintf("larger than %d KiB", maxShown>>10)
	case !utf8.ValidString(c.text) || strings.Contains(c.text, "\x00"):
		return "binary"
	}
	return ""
}

// contents renders what a state takes from the repository.
func (h *highstate) contents(ctx context.Context, node *states.Node) ([]content, error) {
	products, err := h.products(h.machine.answering(ctx), node)
	if err != nil {
		return nil, err
	}
	all := make([]content, len(products))
	for i, product := range products {
		if all[i], err = h.revision.read(product); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (h *highstate) products(ctx context.Context, node *states.Node) ([]states.Product, error) {
	env := &states.Env{Render: h.renderer, Chunk: node.Chunk, Node: node, Graph: h.graph}
	if producer, ok := node.State.(states.Producer); ok {
		products, err := producer.Produce(ctx, env)
		if errors.Is(err, source.ErrNeedsMachine) {
			return nil, nil
		}
		return products, err
	}
	var products []states.Product
	for name, argument := range node.Chunk.Args.All() {
		if key := value.String(name); node.State == nil || states.IsRequisite(key) || key == "context" || key == "defaults" {
			continue
		}
		found, err := named(ctx, env, argument)
		if err != nil && (name != value.Str("source") || len(found) == 0) { // a list of sources needs only one
			return nil, err
		}
		products = append(products, found...)
	}
	return products, nil
}

// named returns the files that the salt:// URLs in an argument name, such as an archive or a key.
func named(ctx context.Context, env *states.Env, argument value.Value) (products []states.Product, err error) {
	items, _ := value.AsItems(argument)
	if dict, ok := argument.(*value.Dict); ok {
		for _, item := range dict.All() {
			items = append(items, item)
		}
	}
	for _, item := range items {
		found, fault := named(ctx, env, item)
		products, err = append(products, found...), errors.Join(err, fault)
	}
	url, _ := value.AsString(argument)
	if !strings.HasPrefix(url, "salt://") {
		return products, err
	}
	file, err := source.Find(env, url)
	if err != nil {
		return nil, err
	}
	return []states.Product{{Path: url, Open: func() (io.ReadCloser, error) { return file.Open(ctx) }}}, nil
}

func (r *revision) read(product states.Product) (content, error) {
	c := content{path: product.Path, hidden: product.Hidden}
	stream, err := product.Open()
	if err != nil {
		return c, err
	}
	defer stream.Close()
	blob := blobOf(stream)
	if digest, known := r.digests.Load(blob); known {
		c.text, c.large = digest.(string), true
		return c, nil
	}
	start, err := io.ReadAll(io.LimitReader(stream, maxShown+1))
	if c.text, c.large = string(start), len(start) > maxShown; !c.large || err != nil {
		return c, err
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.MultiReader(strings.NewReader(c.text), stream)); err != nil {
		return c, err
	}
	if c.text = string(sum.Sum(nil)); blob != "" {
		r.digests.Store(blob, c.text)
	}
	return c, nil
}

// blobOf returns git's name for what a stream holds, or "".
func blobOf(stream io.Reader) string {
	if file, ok := stream.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			if blob, ok := info.Sys().(interface{ BlobID() string }); ok {
				return blob.BlobID()
			}
		}
	}
	return ""
}

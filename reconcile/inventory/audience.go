package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/functions"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/secret"
	"github.com/brine/brine/render/value"
)

// Directory says who in a repository gets to read a secret.
type Directory struct {
	operators []secret.Recipient
	nodes     []Node
	// views holds each node's own view of the repository, in which it matches targets.
	views []*render.Renderer
	known map[string]Audience
}

// Audience is who reads the secrets of one target.
type Audience struct {
	// Nodes are the IDs that match.
	Nodes []string
	// Recipients are their keys, and the operators'.
	Recipients []secret.Recipient
}

// OpenDirectory reads a repository's nodes and operators. Any fault is an error,
// since a node that was skipped would be locked out.
func OpenDirectory(repository fs.FS) (*Directory, error) {
	open := func(string) (render.Branch, error) { return render.Branch{FS: repository}, nil }
	base, err := render.OpenRepository("", open)
	if err != nil {
		return nil, err
	}
	d := &Directory{known: map[string]Audience{}}
	if d.operators, err = operators(base.Settings()); err != nil {
		return nil, err
	}
	if d.nodes, err = Load(repository); err != nil {
		return nil, err
	}
	trees, all := map[string]*render.Tree{"": base}, functions.All()
	for _, node := range d.nodes {
		if trees[node.Environment] == nil {
			if trees[node.Environment], err = render.OpenRepository(node.Environment, open); err != nil {
				return nil, err
			}
		}
		facts := grains.Fixed(node.Grains)
		facts.Set("id", value.Str(node.ID))
		d.views = append(d.views, render.New(render.Config{Tree: trees[node.Environment], ID: node.ID, Grains: facts, Functions: all, Decrypter: unopened{}}))
	}
	return d, nil
}

func operators(settings render.Settings) ([]secret.Recipient, error) {
	if len(settings.Operators) == 0 {
		return nil, errors.New(".brine.yaml lists no operators; add a public key there, or nobody could rekey a secret for a new node")
	}
	keys := make([]secret.Recipient, len(settings.Operators))
	for i, key := range settings.Operators {
		var err error
		if keys[i], err = secret.ParseRecipient(key); err != nil {
			return nil, fmt.Errorf(".brine.yaml: operator %d: %w", i+1, err)
		}
	}
	return keys, nil
}

// Audience returns who reads what is encrypted to a compound target.
func (d *Directory) Audience(ctx context.Context, target string) (Audience, error) {
	if known, asked := d.known[target]; asked {
		return known, nil
	}
	audience := Audience{Recipients: append([]secret.Recipient{}, d.operators...)}
	for i, node := range d.nodes {
		matches, err := d.views[i].Match(ctx, target, "")
		if err != nil {
			return Audience{}, err
		} else if !matches {
			continue
		}
		key, err := secret.ParseRecipient(node.PublicKey)
		if err != nil {
			return Audience{}, fmt.Errorf("%s: public_key: %w; run `brine node export` there again", node.File, err)
		}
		audience.Nodes, audience.Recipients = append(audience.Nodes, node.ID), append(audience.Recipients, key)
	}
	d.known[target] = audience
	return audience, nil
}

// unopened leaves secrets encrypted, so that a pillar target needs no key.
type unopened struct{}

func (unopened) Age(_ context.Context, _ *render.Source, data value.Value) (value.Value, error) {
	return data, nil
}

func (unopened) GPG(_ context.Context, _ *render.Source, data value.Value) (value.Value, error) {
	return data, nil
}

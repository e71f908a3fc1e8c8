// Package inventory reads nodes/, where a repository describes its nodes for
// the commands that work on the whole fleet. A node itself never reads it.
package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// Folder holds one ID.yaml for each node.
const Folder = "nodes"

// Node is one file of the inventory.
type Node struct {
	// File is its path in the repository.
	File string
	// ID defaults to the file's name.
	ID string
	// Environment is "" for a node that follows the top file.
	Environment string
	PublicKey   string
	Grains      *value.Dict
}

// Load returns the nodes that it can read, in the order of their files, and the
// faults of the others. A repository without the folder has no nodes.
func Load(repository fs.FS) ([]Node, error) {
	entries, err := fs.ReadDir(repository, Folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var nodes []Node
	faults, files := []error{err}, map[string]string{}
	for _, entry := range entries {
		extension := path.Ext(entry.Name())
		if extension != ".yaml" && extension != ".yml" {
			continue
		}
		node := Node{File: path.Join(Folder, entry.Name()), ID: strings.TrimSuffix(entry.Name(), extension), Grains: &value.Dict{}}
		if err := node.read(repository); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", node.File, err))
		} else if other, taken := files[node.ID]; taken {
			faults = append(faults, fmt.Errorf("%s: %s has the id %q too", node.File, other, node.ID))
		} else {
			nodes, files[node.ID] = append(nodes, node), node.File
		}
	}
	return nodes, errors.Join(faults...)
}

func (n *Node) read(repository fs.FS) error {
	raw, err := fs.ReadFile(repository, n.File)
	if err != nil {
		return err
	}
	text, err := data.Text(raw)
	if err != nil {
		return err
	}
	document, err := yaml.Load(text)
	if err != nil || value.IsNone(document) {
		return err
	}
	settings, ok := document.(*value.Dict)
	if !ok {
		return errors.New("it must be a mapping, as `brine node export` writes")
	}
	for key, v := range settings.All() {
		if err := n.set(value.String(key), v); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) set(key string, v value.Value) error {
	field := map[string]*string{"id": &n.ID, "environment": &n.Environment, "public_key": &n.PublicKey}[key]
	var ok bool
	switch {
	case field == nil && key != "grains":
		return fmt.Errorf("unknown key %q; the keys are id, environment, public_key and grains", key)
	case value.IsNone(v):
	case field == nil:
		if n.Grains, ok = v.(*value.Dict); !ok {
			return errors.New("grains must be a mapping")
		}
	default:
		if *field, ok = value.AsString(v); !ok {
			return fmt.Errorf("%s must be text; put it in quotes", key)
		}
	}
	return nil
}

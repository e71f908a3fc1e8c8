package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	saltyaml "github.com/brine/brine/render/yaml"
)

// read lays a file over c, and returns its document, which is nil if it is absent or has no settings.
func (c *Config) read(path string, optional bool) (*yaml.Node, error) {
	raw, err := os.ReadFile(path)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	c.File = path
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(raw))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		_, explained := saltyaml.Load(string(raw)) // it finds the line at fault, and the likely cause
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(explained, err))
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, fmt.Errorf("%s holds more than one YAML document: remove the --- between them", path)
	}
	return &document, c.decodeSection("", document.Content[0])
}

func (c *Config) faultAt(node *yaml.Node, format string, values ...any) error {
	return fmt.Errorf("%s:%d: %s", c.File, node.Line, fmt.Sprintf(format, values...))
}

// eachEntry visits a mapping, which may be left empty.
func (c *Config) eachEntry(what string, mapping *yaml.Node, visit func(name, content *yaml.Node) error) error {
	if isNull(mapping) {
		return nil
	}
	if mapping.Kind != yaml.MappingNode {
		return c.faultAt(mapping, "%s must be a mapping of `key: value` lines", what)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, content := pair[0], cmp.Or(pair[1].Alias, pair[1])
		if seen[name.Value] {
			return c.faultAt(name, "%s is set twice", name.Value)
		}
		seen[name.Value] = true
		if err := visit(name, content); err != nil {
			return err
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func (c *Config) decodeSection(prefix string, section *yaml.Node) error {
	keys := c.keys()
	return c.eachEntry(cmp.Or(strings.TrimSuffix(prefix, "."), "the config"), section, func(name, content *yaml.Node) error {
		full := prefix + name.Value
		switch full {
		case "auth", "verify", "secrets":
			return c.decodeSection(full+".", content)
		case "environments":
			return c.decodeEnvironments(content)
		case "grains":
			return c.decodeGrains(content)
		}
		if i := slices.IndexFunc(keys, func(k key) bool { return k.name == full }); i >= 0 {
			return c.decodeScalar(keys[i], content)
		}
		return c.faultAt(name, "unknown key %q%s", full, suggestion(full, keys))
	})
}

func suggestion(unknown string, keys []key) string {
	names := []string{"auth", "verify", "secrets", "environments", "grains"}
	for _, k := range keys {
		if section, name, nested := strings.Cut(k.name, "."); nested && name == unknown {
			return "; it belongs under " + section
		}
		names = append(names, k.name)
	}
	if near, found := args.Closest(unknown, names, 2); found {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

func (c *Config) decodeScalar(k key, content *yaml.Node) error {
	switch {
	case isNull(content):
		return nil
	case k.truth != nil:
		if content.Decode(k.truth) != nil {
			return c.faultAt(content, "%s must be true or false", k.name)
		}
		return nil
	case content.Kind != yaml.ScalarNode:
		return c.faultAt(content, "%s must be a single value", k.name)
	}
	return k.setText(content.Value, filepath.Dir(c.File))
}

func (c *Config) decodeEnvironments(mapping *yaml.Node) error {
	c.Environments = map[string]string{}
	return c.eachEntry("environments", mapping, func(name, branch *yaml.Node) error {
		if branch.Kind != yaml.ScalarNode || isNull(branch) || branch.Value == "" {
			return c.faultAt(name, "environments.%s must name a branch", name.Value)
		}
		c.Environments[name.Value] = branch.Value
		return nil
	})
}

// decodeGrains reads by Salt's YAML rules, as every other file of grains is read.
func (c *Config) decodeGrains(mapping *yaml.Node) error {
	if isNull(mapping) {
		return nil
	}
	text, err := yaml.Marshal(mapping)
	if err != nil {
		return c.faultAt(mapping, "grains: %v", err)
	}
	loaded, err := saltyaml.Load(string(text))
	if err != nil {
		return c.faultAt(mapping, "grains: %v", err)
	}
	var isMapping bool
	if c.Grains, isMapping = loaded.(*value.Dict); !isMapping {
		return c.faultAt(mapping, "grains must be a mapping of `key: value` lines")
	}
	return nil
}

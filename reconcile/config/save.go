package config

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"gopkg.in/yaml.v3"

	"github.com/brine/brine/render/value"
	saltyaml "github.com/brine/brine/render/yaml"
)

// Save makes c.File give c's scalar keys and grains. It edits only those that
// differ, so the file keeps its comments and defaults stay out of it.
func (c *Config) Save() error {
	saved := Default()
	document, err := saved.read(c.File, true)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if document == nil {
		if comments, _ := os.ReadFile(c.File); len(comments) > 0 {
			text.WriteString(strings.TrimRight(string(comments), "\r\n") + "\n")
		}
		document = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	root, savedKeys := document.Content[0], saved.keys()
	for i, k := range c.keys() {
		if now := k.scalar(); now.Value != savedKeys[i].scalar().Value {
			put(root, now, strings.Split(k.name, ".")...)
		}
	}
	if err := c.putGrains(root, cmp.Or(saved.Grains, value.NewDict(0))); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(document), encoder.Close()); err != nil {
		return err
	}
	// A link stays a link.
	target, _ := filepath.EvalSymlinks(c.File)
	if err := renameio.WriteFile(cmp.Or(target, c.File), text.Bytes(), 0o644); err != nil {
		return fmt.Errorf("cannot write the config: %w", err)
	}
	return nil
}

func (k key) scalar() *yaml.Node {
	if k.truth != nil {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(*k.truth)}
	}
	return textNode(*k.text)
}

func textNode(text string) *yaml.Node {
	node := new(yaml.Node)
	node.SetString(text)
	return node
}

// putGrains writes by Salt's YAML rules, by which they are read back.
func (c *Config) putGrains(root *yaml.Node, saved *value.Dict) error {
	for _, grain := range cmp.Or(c.Grains, saved).Entries() {
		name := value.String(grain.Key)
		if old := saved.Get(name); old != nil && value.Repr(old) == value.Repr(grain.Value) {
			continue
		}
		var dumped yaml.Node
		text, err := saltyaml.Dump(grain.Value, saltyaml.DumpOptions{})
		if err == nil {
			err = yaml.Unmarshal([]byte(text), &dumped)
		}
		if err != nil {
			return fmt.Errorf("the grain %s: %w", name, err)
		}
		put(root, dumped.Content[0], "grains", name)
	}
	return nil
}

// put sets the entry at the end of a path of keys, and makes the mappings on the way.
func put(node, content *yaml.Node, path ...string) {
	if len(path) == 0 {
		content.LineComment, content.Anchor = node.LineComment, node.Anchor
		*node = *content
		return
	}
	if node.Kind != yaml.MappingNode {
		*node = yaml.Node{Kind: yaml.MappingNode}
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == path[0] {
			put(node.Content[i+1], content, path[1:]...)
			return
		}
	}
	entry := new(yaml.Node)
	node.Content = append(node.Content, textNode(path[0]), entry)
	put(entry, content, path[1:]...)
}

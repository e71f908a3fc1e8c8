package grains

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// ReadFile returns the grains in a YAML file such as /etc/salt/grains. A missing file holds none.
func ReadFile(name string) (*value.Dict, error) {
	raw, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return &value.Dict{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading grains: %w", err)
	}
	found, err := Parse(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return found, nil
}

// Parse returns the grains in the content of such a file.
func Parse(raw []byte) (*value.Dict, error) {
	text, err := data.Text(raw)
	if err != nil {
		return nil, err
	}
	loaded, err := yaml.Load(strings.TrimSuffix(text, "\n") + "\n")
	if err != nil {
		return nil, err
	}
	if found, ok := loaded.(*value.Dict); ok {
		return found, nil
	}
	if !value.IsNone(loaded) {
		return nil, fmt.Errorf("grains must be lines of `name: value`, not this %s", loaded.Type())
	}
	return &value.Dict{}, nil
}

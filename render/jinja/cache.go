package jinja

import (
	"sync"
	"sync/atomic"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// cacheSize bounds the text whose values a Cache keeps.
const cacheSize = 4 << 20

// Cache remembers the documents that load_yaml and import_yaml have read, since
// a formula reads the same ones for every file. The zero value is ready, and it
// is safe for concurrent use.
type Cache struct {
	documents sync.Map // text to value.Value
	size      atomic.Int64
}

// LoadYAML returns the value of text, which the caller may change. A nil Cache keeps nothing.
func (c *Cache) LoadYAML(text string) (value.Value, error) {
	if c == nil {
		return yaml.LoadUnshared(text)
	}
	if known, ok := c.documents.Load(text); ok {
		return value.DeepCopy(known.(value.Value)), nil
	}
	loaded, err := yaml.LoadUnshared(text)
	if err == nil && c.size.Add(int64(len(text))) <= cacheSize {
		c.documents.Store(text, value.DeepCopy(loaded))
	}
	return loaded, err
}

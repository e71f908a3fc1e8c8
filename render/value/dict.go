package value

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strconv"
)

// indexedFrom is the size at which a hash index beats a scan.
const indexedFrom = 12

// Entry is one key of a Dict, with its value.
type Entry struct{ Key, Value Value }

// Dict is Python's dict. The zero value is empty, and a nil *Dict reads as empty.
type Dict struct {
	entries []Entry
	index   map[string]int
	// Ordered marks an OrderedDict, which prints and serialises differently.
	Ordered bool
}

// NewDict returns an empty dict with room for size entries.
func NewDict(size int) *Dict { return &Dict{entries: make([]Entry, 0, size)} }

// Pair is an entry with a str key, for DictOf.
func Pair(key string, v Value) Entry { return Entry{Str(key), v} }

// DictOf returns a dict of entries.
func DictOf(entries ...Entry) *Dict {
	d := NewDict(len(entries))
	for _, entry := range entries {
		d.SetKey(entry.Key, entry.Value)
	}
	return d
}

func (d *Dict) Type() string {
	if d != nil && d.Ordered {
		return "OrderedDict"
	}
	return "dict"
}

func (d *Dict) Truth() bool { return d.Len() > 0 }

// Len returns the number of entries.
func (d *Dict) Len() int { return len(d.Entries()) }

// Entries returns the entries in order, uncopied. Callers may replace values, never keys.
func (d *Dict) Entries() []Entry {
	if d == nil {
		return nil
	}
	return d.entries
}

// All yields the keys and values in order.
func (d *Dict) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for _, entry := range d.Entries() {
			if !yield(entry.Key, entry.Value) {
				return
			}
		}
	}
}

// Get returns the value of a str key, or nil.
func (d *Dict) Get(key string) Value { return d.at(d.findString(key)) }

// GetKey returns the value of any key, or nil.
func (d *Dict) GetKey(key Value) Value { return d.at(d.find(key)) }

// Has reports whether a str key is present.
func (d *Dict) Has(key string) bool { return d.findString(key) >= 0 }

// Set stores v under a str key.
func (d *Dict) Set(key string, v Value) { d.SetKey(Str(key), v) }

// SetKey stores v under any Hashable key. A key that is present keeps its place.
func (d *Dict) SetKey(key, v Value) {
	if i := d.find(key); i >= 0 {
		d.entries[i].Value = v
		return
	}
	d.entries = append(d.entries, Entry{key, v})
	if d.index == nil {
		d.reindex()
	} else {
		d.index[hashKey(key)] = len(d.entries) - 1
	}
}

// Delete removes a str key and returns its value, or nil.
func (d *Dict) Delete(key string) Value { return d.DeleteKey(Str(key)) }

// DeleteKey removes any key and returns its value, or nil.
func (d *Dict) DeleteKey(key Value) Value {
	i := d.find(key)
	if i < 0 {
		return nil
	}
	removed := d.entries[i].Value
	d.entries = slices.Delete(d.entries, i, i+1)
	if d.index != nil {
		delete(d.index, hashKey(key))
		for ; i < len(d.entries); i++ {
			d.index[hashKey(d.entries[i].Key)] = i
		}
	}
	return removed
}

// Clear removes every entry.
func (d *Dict) Clear() { d.entries, d.index = nil, nil }

// Update stores every entry of other.
func (d *Dict) Update(other *Dict) {
	for _, entry := range other.Entries() {
		d.SetKey(entry.Key, entry.Value)
	}
}

// Copy returns a shallow copy.
func (d *Dict) Copy() *Dict {
	c := &Dict{entries: slices.Clone(d.Entries()), Ordered: d != nil && d.Ordered}
	c.reindex()
	return c
}

func (d *Dict) at(i int) Value {
	if i < 0 {
		return nil
	}
	return d.entries[i].Value
}

func (d *Dict) reindex() {
	if len(d.entries) < indexedFrom {
		return
	}
	d.index = make(map[string]int, cap(d.entries))
	for i, entry := range d.entries {
		d.index[hashKey(entry.Key)] = i
	}
}

func (d *Dict) findHashed(hash string) int {
	if i, ok := d.index[hash]; ok {
		return i
	}
	return -1
}

func (d *Dict) findString(key string) int {
	if d != nil && d.index != nil {
		return d.findHashed(key)
	}
	for i, entry := range d.Entries() {
		if text, ok := AsString(entry.Key); ok && text == key {
			return i
		}
	}
	return -1
}

func (d *Dict) find(key Value) int {
	if text, ok := AsString(key); ok {
		return d.findString(text)
	}
	if d != nil && d.index != nil {
		return d.findHashed(hashKey(key))
	}
	return slices.IndexFunc(d.Entries(), func(entry Entry) bool { return Equal(entry.Key, key) })
}

// Hashable reports whether Python allows v as a dict key.
func Hashable(v Value) bool {
	switch v := v.(type) {
	case *List, *Dict, *Set:
		return false
	case *Tuple:
		return !slices.ContainsFunc(v.Items, func(item Value) bool { return !Hashable(item) })
	}
	return true
}

// hashKey spells equal keys alike. Keys other than str start with a byte that UTF-8 lacks.
func hashKey(key Value) string {
	switch key := key.(type) {
	case Str:
		return string(key)
	case Markup:
		return string(key)
	case Bool, Float:
		if f, _ := AsFloat(key); f == math.Trunc(f) {
			return "\xff" + strconv.FormatFloat(f+0, 'f', 0, 64)
		}
	case *Tuple:
		hash := []byte("\xff(")
		for _, item := range key.Items {
			part := hashKey(item)
			hash = append(binary.AppendUvarint(hash, uint64(len(part))), part...)
		}
		return string(hash)
	}
	return "\xff" + Repr(key)
}

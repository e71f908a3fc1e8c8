package secret

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

// decryption replaces each text of some data, in place.
type decryption struct {
	open func(key, text string) (string, error)
	// keys lead to the value in hand, which is in the entry that at names.
	keys []value.Value
	at   render.EntryError
}

// Replace changes each armored text in some data, in place, to what open gives for it. An error names the text's key.
func Replace(loaded value.Value, open func(key, text string) (string, error)) (value.Value, error) {
	return (&decryption{open: open}).value(loaded)
}

func (d *decryption) value(v value.Value) (_ value.Value, err error) {
	switch v := v.(type) {
	case value.Str:
		return d.text(v, string(v))
	case *value.Dict:
		return v, d.dict(v)
	}
	items, _ := value.AsItems(v)
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = d.below(value.Int(i), items[i])
	}
	return v, err
}

func (d *decryption) dict(dict *value.Dict) (err error) {
	outer, entries := d.at, dict.Entries()
	for i := 0; i < len(entries) && err == nil; i++ {
		d.at = render.EntryError{Dict: dict, Entry: i}
		if key, _ := value.AsString(entries[i].Key); Find(key) != nil {
			d.at.Err = fmt.Errorf("the key of entry %d is encrypted; only values can be", i+1)
			return &d.at
		}
		entries[i].Value, err = d.below(entries[i].Key, entries[i].Value)
	}
	if err == nil {
		d.at = outer
	}
	return err
}

func (d *decryption) below(key, v value.Value) (value.Value, error) {
	d.keys = append(d.keys, key)
	v, err := d.value(v)
	d.keys = d.keys[:len(d.keys)-1]
	return v, err
}

func (d *decryption) text(v value.Value, text string) (value.Value, error) {
	if !strings.Contains(text, "-----BEGIN ") {
		return v, nil
	}
	plain, err := d.open(d.key(), text)
	switch {
	case err != nil:
		d.at.Err = fmt.Errorf("cannot decrypt '%s': %w", cmp.Or(d.key(), "the text"), err)
		return v, &d.at
	case plain == text:
		return v, nil
	case utf8.ValidString(plain):
		return value.Str(plain), nil
	}
	return value.Bytes(plain), nil
}

func (d *decryption) key() string {
	names := make([]string, len(d.keys))
	for i, key := range d.keys {
		names[i] = value.String(key)
	}
	return strings.Join(names, data.Delimiter)
}

package value

import (
	"cmp"
	"fmt"
	"slices"
)

// Sorted returns the entries in the order of their keys, as serialisers write them.
// As in Python, keys of different kinds have no order.
func (d *Dict) Sorted() ([]Entry, error) {
	var err error
	entries := slices.Clone(d.Entries())
	slices.SortStableFunc(entries, func(a, b Entry) int {
		order, ok := compareKeys(a.Key, b.Key)
		if !ok {
			err = fmt.Errorf("'<' not supported between instances of '%s' and '%s'", a.Key.Type(), b.Key.Type())
		}
		return order
	})
	return entries, err
}

func compareKeys(a, b Value) (order int, ok bool) {
	if x, ok := AsString(a); ok {
		y, ok := AsString(b)
		return cmp.Compare(x, y), ok
	}
	x, aNumber := AsFloat(a)
	y, bNumber := AsFloat(b)
	return cmp.Compare(x, y), aNumber && bNumber
}

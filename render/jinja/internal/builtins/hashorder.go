package builtins

import (
	"math/bits"
	"slices"

	"github.com/brine/brine/render/value"
)

// inHashOrder puts distinct integers in the order in which a Python set yields them, so that a
// list of ports comes out as Salt wrote it. Other items stay as they are: Python orders text at random.
func inHashOrder(items []value.Value) []value.Value {
	// Only these numbers are their own hash. The bound on the count keeps collisions cheap.
	if len(items) > 10_000 || slices.ContainsFunc(items, func(item value.Value) bool {
		n, ok := item.(value.Int)
		return !ok || n < 0 || n >= 1<<61-1
	}) {
		return items
	}
	table := make(hashTable, 8)
	for i, item := range items {
		table.place(item)
		if count := i + 1; count*5 >= (len(table)-1)*3 {
			larger := make(hashTable, 1<<bits.Len(uint(4*count)))
			for _, member := range table.members() {
				larger.place(member)
			}
			table = larger
		}
	}
	return table.members()
}

// hashTable is the slots of a set. Their number is a power of two.
type hashTable []value.Value

func (t hashTable) members() []value.Value {
	return keepItems(t, func(slot value.Value) bool { return slot != nil })
}

// place tries a slot and the nine after it, and then jumps by the higher bits of the number.
func (t hashTable) place(item value.Value) {
	rest := int(item.(value.Int))
	for at := rest % len(t); ; at = (5*at + 1 + rest) % len(t) {
		run := t[at : at+1]
		if at+10 <= len(t) {
			run = t[at : at+10]
		}
		if free := slices.Index(run, nil); free >= 0 {
			run[free] = item
			return
		}
		rest >>= 5
	}
}

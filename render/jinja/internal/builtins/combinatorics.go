package builtins

import (
	"slices"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// addCombinatorics adds the filters that Salt takes from Python's itertools.
func addCombinatorics(t py.Table) {
	t.Add("zip", "*", func(c py.Call) value.Value { return zip(c, slices.Min, nil) })
	t.Add("zip_longest", "* **", func(c py.Call) value.Value { return zip(c, slices.Max, value.OrNone(c.Keywords.Get("fillvalue"))) })
	t.Add("compress", "selectors", func(c py.Call) value.Value {
		var kept []value.Value
		items, selectors := c.Items(c.Self), c.Items(c.Args[0])
		for i := range min(len(items), len(selectors)) {
			if py.Truth(selectors[i]) {
				kept = append(kept, items[i])
			}
		}
		return py.NewIterator(kept)
	})
	t.Add("product", "* **", func(c py.Call) value.Value {
		pools, repeat := operands(c), 1
		if given := c.Keywords.Get("repeat"); given != nil {
			c.Args = []value.Value{given}
			repeat = max(0, c.Int(0, 1))
		}
		py.CheckDepth(py.Times(len(pools), repeat))
		return arrange(c, slices.Repeat(pools, repeat), func([]int, int) bool { return true })
	})
	selection := func(name, params string, allowed func(chosen []int, next int) bool) {
		t.Add(name, params, func(c py.Call) value.Value {
			items := c.Items(c.Self)
			count := max(0, c.Int(0, len(items)))
			py.CheckDepth(count)
			return arrange(c, slices.Repeat([][]value.Value{items}, count), allowed)
		})
	}
	selection("permutations", "r?", func(chosen []int, next int) bool { return !slices.Contains(chosen, next) })
	selection("combinations", "r", func(chosen []int, next int) bool { return len(chosen) == 0 || next > chosen[len(chosen)-1] })
	selection("combinations_with_replacement", "r", func(chosen []int, next int) bool {
		return len(chosen) == 0 || next >= chosen[len(chosen)-1]
	})
}

// operands returns the items of the subject and of each argument.
func operands(c py.Call) [][]value.Value {
	return mapItems(append([]value.Value{c.Self}, c.Args...), c.Items)
}

func zip(c py.Call, choose func([]int) int, fill value.Value) value.Value {
	columns := operands(c)
	lengths := make([]int, len(columns))
	for i, column := range columns {
		lengths[i] = len(column)
	}
	rows := make([]value.Value, choose(lengths))
	for i := range rows {
		c.Spend(py.ItemCost * len(columns))
		row := slices.Repeat([]value.Value{fill}, len(columns))
		for j, column := range columns {
			if i < len(column) {
				row[j] = column[i]
			}
		}
		rows[i] = value.NewTuple(row...)
	}
	return py.NewIterator(rows)
}

// arrange yields each tuple of one item from every pool whose places are allowed.
func arrange(c py.Call, pools [][]value.Value, allowed func(chosen []int, next int) bool) value.Value {
	var rows []value.Value
	var extend func(chosen []int)
	extend = func(chosen []int) {
		if len(chosen) == len(pools) {
			row := make([]value.Value, len(pools))
			for i, place := range chosen {
				row[i] = pools[i][place]
			}
			rows = append(rows, value.NewTuple(row...))
			py.CheckItems(len(rows))
			return
		}
		for next := range pools[len(chosen)] {
			if c.Spend(py.ItemCost * len(pools)); allowed(chosen, next) {
				extend(append(chosen, next))
			}
		}
	}
	extend(make([]int, 0, len(pools)))
	return py.NewIterator(rows)
}

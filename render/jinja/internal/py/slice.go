package py

import (
	"github.com/brine/brine/render/value"
)

// Slice is Python's of[start:stop:step].
func (r *Runtime) Slice(of, start, stop, step value.Value) value.Value {
	if !IsSequence(Defined(of)) {
		panic(Errorf("'%s' object cannot be sliced", of.Type()))
	}
	length, stride := Len(of), sliceIndex(step, 1)
	if stride == 0 {
		panic(Errorf("slice step cannot be zero"))
	}
	low, high := 0, length
	from, to := low, high
	if stride < 0 {
		low, high = -1, length-1
		from, to = high, low
	}
	bound := func(v value.Value, preset int) int {
		i := sliceIndex(v, preset)
		if i < 0 && !value.IsNone(v) {
			i += length
		}
		return max(low, min(i, high))
	}
	from, to = bound(start, from), bound(stop, to)
	return r.slice(of, from, int(steps(from, to, stride)), stride)
}

func sliceIndex(v value.Value, preset int) int {
	if value.IsNone(v) {
		return preset
	}
	i, ok := AsInt(Defined(v))
	if !ok {
		panic(Errorf("slice indices must be integers or None, not %s", v.Type()))
	}
	return i
}

func (r *Runtime) slice(of value.Value, from, count, stride int) value.Value {
	r.Spend(cost(of))
	var result value.Value
	switch of := of.(type) {
	case value.Str:
		result = value.Str(sliceText(string(of), from, count, stride))
	case value.Markup:
		result = value.Markup(sliceText(string(of), from, count, stride))
	case value.Bytes:
		result = value.Bytes(pick([]byte(of), from, count, stride))
	case Range:
		start, step := of.start+from*of.step, stride*of.step
		result = Range{start, start + count*step, step, count}
	case *value.List:
		result = value.NewList(pick(of.Items, from, count, stride)...)
	default:
		result = value.NewTuple(pick(itemsOf(of), from, count, stride)...)
	}
	return r.Derive(result, of)
}

func sliceText(s string, from, count, stride int) string {
	if stride != 1 {
		return string(pick([]rune(s), from, count, stride))
	}
	s = s[offset(s, from):]
	return s[:offset(s, count)]
}

// offset returns where the nth character of s starts, or the length of s.
func offset(s string, n int) int {
	for at := range s {
		if n--; n < 0 {
			return at
		}
	}
	return len(s)
}

func pick[T any](items []T, from, count, stride int) []T {
	picked := make([]T, count)
	for i := range picked {
		picked[i] = items[from+i*stride]
	}
	return picked
}

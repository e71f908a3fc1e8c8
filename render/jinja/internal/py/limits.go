package py

import (
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/brine/brine/render/value"
)

// The limits of one render.
const (
	MaxText   = 32 << 20 // bytes in one string, or in the output
	MaxItems  = 2_000_000
	maxDepth  = 400
	maxBits   = 1 << 16
	maxRange  = 100_000
	maxTime   = 5 * time.Second
	maxMemory = 256 << 20
)

const (
	// ItemCost is the work of handling one value. Handling one byte costs 1.
	ItemCost = 32
	// checkEvery is the work between two looks at the clock and the heap.
	checkEvery = 1 << 20
)

// Spend counts work, and now and then checks the limits on time and memory.
func (r *Runtime) Spend(work int) {
	if r.work += work; r.work > checkEvery {
		r.CheckLimits()
	}
}

// CheckLimits fails a render that is cancelled, or has used too much time or memory.
func (r *Runtime) CheckLimits() {
	if r.halted = r.overrun(); r.halted != nil {
		panic(r.halted)
	}
}

func (r *Runtime) overrun() *Error {
	r.work = 0
	if err := r.Context.Err(); err != nil {
		return &Error{err}
	}
	now := time.Now()
	if now.Sub(r.checked) < time.Millisecond {
		return nil
	}
	if r.checked = now; r.deadline.IsZero() {
		r.deadline, r.heap = now.Add(maxTime), heapInUse()
	}
	if now.After(r.deadline) {
		return Errorf("the template ran for more than %v: look for a runaway loop or recursion", maxTime)
	}
	if heapInUse() > r.heap+maxMemory*3/2 {
		if runtime.GC(); heapInUse() > r.heap+maxMemory {
			return Errorf("the template holds more than %d MB: look for a value that keeps growing", maxMemory>>20)
		}
	}
	return nil
}

func heapInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// CheckText refuses a string of this size.
func CheckText(size int) {
	if size > MaxText {
		panic(Errorf("text is longer than the limit of %d MB", MaxText>>20))
	}
}

// CheckItems refuses a collection of this size.
func CheckItems(count int) {
	if count > MaxItems {
		panic(Errorf("a collection has more than the limit of %d items", MaxItems))
	}
}

// CheckDepth refuses a walk that has gone this deep.
func CheckDepth(depth int) {
	if depth > maxDepth {
		panic(Errorf("a value contains itself, or nests more than %d levels deep", maxDepth))
	}
}

// Times multiplies two sizes without overflow: a product past every limit stays past it.
func Times(a, b int) int { return max(0, min(a, 1<<31)) * max(0, min(b, 1<<31)) }

// Account checks the size of a value just made, and spends the work that it took.
func (r *Runtime) Account(v value.Value) value.Value {
	if text, ok := value.AsChars(v); ok {
		CheckText(len(text))
	}
	r.Spend(cost(v))
	return v
}

func cost(v value.Value) int {
	switch v := v.(type) {
	case value.Str:
		return ItemCost + len(v)
	case value.Markup:
		return ItemCost + len(v)
	case value.Bytes:
		return ItemCost + len(v)
	case value.BigInt:
		return ItemCost * v.BitLen()
	case *Iterator:
		return ItemCost * (1 + len(v.items))
	}
	count, _ := size(v)
	CheckItems(count)
	return ItemCost * (1 + count)
}

// Finite returns v, unless a walk over all of it would never end or fill the
// memory, as with a list that holds itself or one that was doubled many times.
func (r *Runtime) Finite(v value.Value) value.Value {
	return r.Storable(nil, v)
}

// Storable is Finite for a value that is about to be put in container, which it
// must not hold. The container may be the host's, so the check cannot wait.
func (r *Runtime) Storable(container, v value.Value) value.Value {
	m := measure{container: container}
	m.add(v, 0)
	r.Spend(m.items*ItemCost + m.bytes)
	return v
}

type measure struct {
	container    value.Value
	items, bytes int
}

func (m *measure) add(v value.Value, depth int) {
	CheckDepth(depth)
	m.items++
	if v == m.container {
		panic(Errorf("this would make a %s that contains itself", v.Type()))
	}
	m.bytes += 4 * depth // what indentation would take
	switch v := v.(type) {
	case value.Str, value.Markup, value.Bytes:
		text, _ := value.AsChars(v)
		m.bytes += len(text)
	case value.BigInt:
		m.bytes += v.BitLen()
	case *value.List:
		m.addAll(v.Items, depth)
	case *value.Tuple:
		m.addAll(v.Items, depth)
	case Group:
		m.addAll(v.Items, depth)
	case *value.Set:
		m.add(&v.Members, depth)
	case *View:
		m.add(v.dict, depth+1)
	case *Namespace:
		m.add(&v.Attrs, depth+1)
	case *value.Dict:
		for _, entry := range v.Entries() {
			m.add(entry.Key, depth+1)
			m.add(entry.Value, depth+1)
		}
	}
	CheckItems(m.items)
	CheckText(m.bytes)
}

func (m *measure) addAll(items []value.Value, depth int) {
	for _, item := range items {
		m.add(item, depth+1)
	}
}

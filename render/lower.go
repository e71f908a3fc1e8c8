package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

const (
	// firstAutoOrder is the order of the first state that declares none.
	firstAutoOrder = 10000
	// lastOrder is how far beyond the highest number `order: last` lies.
	lastOrder = 1000000
	// namesPerOrder spreads the entries of `names` between two whole orders.
	namesPerOrder = 10000
)

// compile turns the declarations into chunks, in run order.
func (h *high) compile() ([]*Chunk, error) {
	h.resolve()
	return h.chunks()
}

// resolve applies what declarations say about each other.
func (h *high) resolve() {
	h.extend()
	h.verify()
	h.link()
	h.exclude()
}

func (h *high) chunks() ([]*Chunk, error) {
	placed := h.lowerAll()
	if len(h.faults) > 0 {
		return nil, joinFaults(h.faults)
	}
	return sortChunks(placed), nil
}

func (h *high) lowerAll() []placedChunk {
	placed := make([]placedChunk, 0, len(h.declarations))
	for _, d := range h.declarations {
		for _, s := range d.states {
			placed = h.lower(placed, s)
		}
	}
	return placed
}

// placedChunk is a chunk with what decides its turn.
type placedChunk struct {
	*Chunk
	nameIndex int // from 1, for an entry of names
	rank      float64
}

func (h *high) lower(placed []placedChunk, s *state) []placedChunk {
	d := s.owner
	chunk := &Chunk{
		ID: d.id, Name: d.id, Module: s.module, SLS: d.file.name, Env: d.file.env, Args: value.NewDict(len(s.items)),
		IncludedFrom: d.file.includedFrom, Target: d.file.target, repeats: h.repeats,
	}
	place := d.at.place()
	chunk.File, chunk.Line = place.File, place.Line
	chunk.Args.Set("name", value.Str(d.id))
	var names []value.Value
	for _, item := range s.items {
		switch item := item.(type) {
		case value.Str:
			chunk.Function = string(item)
		case *value.Dict:
			names = chunk.take(item, names)
		}
	}
	if chunk.Function == "" {
		return placed
	}
	if !h.spend(d, (valuesPerLink+size(chunk.Args, maxValues-h.spent))*max(len(names), 1)) {
		return placed
	}
	if len(names) == 0 {
		return append(placed, placedChunk{Chunk: chunk.unshare()})
	}
	for i, entry := range distinct(names) {
		each, ok := chunk.forName(entry)
		if !ok {
			h.report(d.fault("the entry %s under 'names' in state '%s' in SLS '%s' must be a name, or a name with a list of arguments",
				value.Repr(entry), d.id, d.file.name))
			continue
		}
		placed = append(placed, placedChunk{Chunk: each.unshare(), nameIndex: i + 1})
	}
	return placed
}

// take stores arguments in the chunk, and appends those of `names` to names.
func (c *Chunk) take(arguments *value.Dict, names []value.Value) []value.Value {
	for _, entry := range arguments.Entries() {
		switch entry.Key {
		case value.Str("names"):
			more, _ := value.AsItems(entry.Value)
			names = append(names, more...)
		case value.Str("name"):
			if _, isText := entry.Value.(value.Str); !isText {
				entry.Value = value.Str(c.ID)
			}
			c.rename(entry.Value)
		case value.Str("order"):
			c.Order = entry.Value
		case value.Str("state"), value.Str("fun"): // the declaration decides these
		default:
			c.Args.SetKey(entry.Key, entry.Value)
		}
	}
	return names
}

func (c *Chunk) rename(name value.Value) {
	c.Name = value.String(name)
	c.Args.Set("name", name)
}

// forName returns the chunk of one entry of `names`.
func (c *Chunk) forName(entry value.Value) (*Chunk, bool) {
	each := *c
	each.Args = c.Args.Copy()
	withArguments, ok := entry.(*value.Dict)
	if !ok {
		each.rename(entry)
		return &each, true
	}
	_, own, _ := argument(withArguments)
	items, ok := value.AsItems(own)
	if !ok {
		return nil, false
	}
	each.rename(withArguments.Entries()[0].Key)
	for _, item := range items {
		arguments, ok := item.(*value.Dict)
		if !ok {
			return nil, false
		}
		each.take(arguments, nil)
	}
	return &each, true
}

// unshare copies the arguments that a file's template could change, since
// `names`, `use` and YAML aliases give one value to several chunks.
func (c *Chunk) unshare() *Chunk {
	entries := c.Args.Entries()
	for i, entry := range entries {
		switch entry.Value.(type) {
		case *value.Dict, *value.List:
			if !isRequisite(strings.TrimSuffix(value.String(entry.Key), "_in")) {
				entries[i].Value = value.DeepCopy(entry.Value)
			}
		}
	}
	return c
}

// size counts the values in v, and stops soon after limit.
func size(v value.Value, limit int) int {
	count := 1
	items, _ := value.AsItems(v)
	for i := 0; i < len(items) && count <= limit; i++ {
		count += size(items[i], limit-count)
	}
	dict, _ := v.(*value.Dict)
	for i := 0; i < dict.Len() && count <= limit; i++ {
		count += size(dict.Entries()[i].Value, limit-count)
	}
	return count
}

func distinct(items []value.Value) []value.Value {
	seen := value.NewDict(len(items))
	return slices.DeleteFunc(items, func(item value.Value) bool {
		if !value.Hashable(item) {
			item = value.Bytes(value.Repr(item))
		}
		repeated := seen.GetKey(item) != nil
		seen.SetKey(item, value.None)
		return repeated
	})
}

func sortChunks(placed []placedChunk) []*Chunk {
	ceiling := value.Int(1)
	for _, p := range placed {
		if order, ok := p.Order.(value.Int); ok && order >= ceiling {
			ceiling = order + 100
		}
	}
	for i := range placed {
		placed[i].settleOrder(ceiling)
	}
	slices.SortStableFunc(placed, func(a, b placedChunk) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return strings.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	chunks := make([]*Chunk, len(placed))
	for i, p := range placed {
		chunks[i] = p.Chunk
	}
	return chunks
}

// settleOrder makes the order a number. Ceiling is above every declared one.
func (p *placedChunk) settleOrder(ceiling value.Int) {
	if _, isNumber := value.AsFloat(p.Order); !isNumber {
		switch p.Order {
		case value.Str("first"):
			p.Order = value.Int(0)
		case value.Str("last"):
			p.Order = ceiling + lastOrder
		case nil:
			p.Order, p.nameIndex = ceiling, 0
		default:
			p.Order = ceiling
		}
	}
	p.rank, _ = value.AsFloat(p.Order)
	p.rank += float64(p.nameIndex) / namesPerOrder
	if p.rank < 0 {
		p.rank += float64(ceiling + lastOrder)
	}
	if _, whole := p.Order.(value.Int); whole && p.nameIndex == 0 {
		p.Order = value.Int(p.rank)
	} else {
		p.Order = value.Float(p.rank)
	}
}

package functions

import (
	"crypto/sha512"
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

const twisterWords = 624

// twister is MT19937, seeded as Python seeds it. Trees use random.seed to spread cron jobs,
// and those should stay where Salt put them.
type twister struct {
	state [twisterWords]uint32
	next  int
}

func newTwister(seed value.Value) *twister {
	t := &twister{}
	s := &t.state
	s[0] = 19650218
	for i := 1; i < twisterWords; i++ {
		s[i] = 1812433253*(s[i-1]^s[i-1]>>30) + uint32(i)
	}
	i := 1
	stir := func(multiplier, addend uint32) {
		s[i] = (s[i] ^ (s[i-1]^s[i-1]>>30)*multiplier) + addend
		if i++; i == twisterWords {
			s[0], i = s[twisterWords-1], 1
		}
	}
	key := seedWords(seed)
	for n := range max(twisterWords, len(key)) {
		stir(1664525, key[n%len(key)]+uint32(n%len(key)))
	}
	for range twisterWords - 1 {
		stir(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
	return t
}

// seedWords returns the seed as a number in base 2³², the lowest digit first.
func seedWords(seed value.Value) (words []uint32) {
	n := new(big.Int)
	switch text := value.String(seed); seed.(type) {
	case value.Int, value.BigInt:
		n.SetString(strings.TrimPrefix(text, "-"), 10)
	default:
		sum := sha512.Sum512([]byte(text))
		n.SetBytes(append([]byte(text), sum[:]...))
	}
	for word := range slices.Chunk(n.FillBytes(make([]byte, 4*max(1, (n.BitLen()+31)/32))), 4) {
		words = append(words, binary.BigEndian.Uint32(word))
	}
	slices.Reverse(words)
	return words
}

func (t *twister) word() uint32 {
	s, i := &t.state, t.next
	t.next = (i + 1) % twisterWords
	y := s[i]&(1<<31) | s[t.next]&^(1<<31)
	s[i] = s[(i+397)%twisterWords] ^ y>>1 ^ (y&1)*0x9908b0df
	y = s[i]
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// below returns a number from 0 to limit-1.
func (t *twister) below(limit uint64) uint64 {
	for {
		var n uint64
		for done, wanted := 0, bits.Len64(limit); done < wanted; done += 32 {
			n |= uint64(t.word()>>max(0, 32-(wanted-done))) << done
		}
		if n < limit {
			return n
		}
	}
}

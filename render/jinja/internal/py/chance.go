package py

import (
	"context"
	crypto "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
	"time"
)

type chanceKey struct{}

// WithChance returns a context in which fixed takes the place of chance and of the clock.
func WithChance(ctx context.Context, fixed func(filter string) uint64) context.Context {
	return context.WithValue(ctx, chanceKey{}, fixed)
}

// Chance returns the source of a filter's random numbers, which are fit for passwords.
func (c Call) Chance() *rand.ChaCha8 {
	var seed [32]byte
	if fixed, ok := c.Context.Value(chanceKey{}).(func(string) uint64); ok {
		binary.BigEndian.PutUint64(seed[:], fixed(c.Builtin.Name))
	} else {
		Must(crypto.Read(seed[:]))
	}
	return rand.NewChaCha8(seed)
}

// Now returns a filter's time.
func (c Call) Now() time.Time {
	if fixed, ok := c.Context.Value(chanceKey{}).(func(string) uint64); ok {
		return time.Unix(int64(fixed(c.Builtin.Name)), 0).UTC()
	}
	return time.Now()
}

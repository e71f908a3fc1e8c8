package builtins

import (
	crypto "crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// addChance adds the filters that draw lots.
func addChance(t py.Table) {
	t.Add("random", "", func(c py.Call) value.Value { return pickOne(c, rand.New(c.Chance()).IntN) })
	t.Add("random_sample", "size seed?", func(c py.Call) value.Value {
		items, size := shuffled(c, c.Arg(1)), c.Int(0, 0)
		if size < 0 || size > len(items) {
			panic(c.Errorf("the sample is larger than the list, or negative"))
		}
		return value.NewList(items[:size]...)
	})
	t.Add("random_shuffle", "seed?", func(c py.Call) value.Value { return value.NewList(shuffled(c, c.Arg(0))...) })
	t.Add("random_hash rand_str", "hash_type?", func(c py.Call) value.Value {
		limit := py.AsBig(c.Self)
		if limit == nil || limit.Sign() < 0 {
			panic(c.Mismatch("an integer that is not negative", c.Self))
		}
		n := py.Must(crypto.Int(c.Chance(), new(big.Int).Add(limit, big.NewInt(1))))
		return hexDigest(c, c.StrOr(0, "md5"), n.Append(nil, 10))
	})
	t.Add("random_str", "", func(c py.Call) value.Value {
		size, ok := py.AsInt(c.Self)
		if !ok || size < 0 {
			panic(c.Mismatch("an integer that is not negative", c.Self))
		}
		py.CheckText(size)
		return value.Str(base64.StdEncoding.EncodeToString(randomBytes(c, size))[:size])
	})
}

// shuffled returns the subject's items in a random order, which is the same for the same seed.
func shuffled(c py.Call, seed value.Value) []value.Value {
	var chance *rand.ChaCha8
	if value.IsNone(seed) {
		chance = c.Chance()
	} else {
		chance = rand.NewChaCha8(sha256.Sum256([]byte(c.Repr(seed))))
	}
	items := slices.Clone(c.Items(c.Self))
	rand.New(chance).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func randomBytes(c py.Call, count int) []byte {
	b := make([]byte, count)
	py.Must(c.Chance().Read(b))
	return b
}

package value

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// A dict changes from a scan to an index as it grows, and must act the same in both.
func TestDictAgreesWithAListOfEntries(t *testing.T) {
	keys := []Value{None, Bool(true), Float(1), Float(math.Copysign(0, -1)), Float(0.5), Markup("3"), Bytes("3"),
		FromBig(new(big.Int).Lsh(big.NewInt(1), 70)), Float(1 << 70),
		NewTuple(Str("a"), Str("b")), NewTuple(Str("ab")), NewTuple(Int(1)), NewTuple(Float(1)), NewTuple(NewTuple(Int(1)))}
	for i := range 15 {
		keys = append(keys, Int(i), Str(strconv.Itoa(i)))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		d, model := &Dict{}, []Entry(nil)
		for step := range 100 {
			key := keys[random.IntN(len(keys))]
			at := slices.IndexFunc(model, func(e Entry) bool { return Equal(e.Key, key) })
			if got := d.GetKey(key); at < 0 && got != nil || at >= 0 && got != model[at].Value {
				t.Fatalf("%s in %s is %v", Repr(key), Repr(d), got)
			}
			switch remove := random.IntN(4) == 0; {
			case remove && at >= 0:
				d.DeleteKey(key)
				model = slices.Delete(model, at, at+1)
			case remove:
				d = d.Copy()
			case at >= 0:
				d.SetKey(key, Int(step))
				model[at].Value = Int(step)
			default:
				d.SetKey(key, Int(step))
				model = append(model, Entry{key, Int(step)})
			}
			if !slices.Equal(d.Entries(), model) {
				t.Fatalf("got %v, want %v", d.Entries(), model)
			}
		}
	}
}

func TestDeepCopyKeepsSharingWithinItself(t *testing.T) {
	shared := NewList(Int(1))
	original := DictOf(Pair("a", shared), Pair("b", shared))
	original.Set("self", original)
	copied := DeepCopy(original).(*Dict)
	copied.Get("a").(*List).Items[0] = Int(2)
	if got, want := Repr(original)+Repr(copied), "{'a': [1], 'b': [1], 'self': ...}{'a': [2], 'b': [2], 'self': ...}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

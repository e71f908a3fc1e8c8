package functions

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

const maxRandomText = 1 << 20

func randomFunctions() []render.Function {
	return []render.Function{
		pure("random.get_str", "Returns random text, fit for a password. It differs on every run.",
			randomTextArgs{Length: 20, Lowercase: true, Uppercase: true, Digits: true, Punctuation: true}, randomText),
		pure("random.rand_int", "Returns a whole number from start to end, both included.", randomIntArgs{Start: 1, End: 10},
			func(a *randomIntArgs) (value.Value, error) { return randomInt(a.Start, a.End, a.Seed) }),
		render.Func("random.seed", "Returns a number below range that is always the same for this node, and the same as Salt's.", seedArgs{Range: 10},
			func(_ context.Context, r *render.Renderer, a *seedArgs) (value.Value, error) {
				if value.IsNone(a.Seed) {
					a.Seed = value.Str(r.ID())
				}
				return randomInt(0, a.Range-1, a.Seed)
			}),
		render.Func("random.hash", "Returns a digest of a text, in hex.", randomHashArgs{Algorithm: "sha512"},
			func(ctx context.Context, r *render.Renderer, a *randomHashArgs) (value.Value, error) {
				return digest(ctx, r, a.Algorithm, value.Str(a.Text))
			}),
		render.Func("random.str_encode", "Encodes a text in base64.", encodeArgs{Encoder: "base64"},
			func(ctx context.Context, r *render.Renderer, a *encodeArgs) (value.Value, error) {
				if a.Encoder != "base64" {
					return nil, errors.New("the only encoder is base64")
				}
				return evaluate(ctx, r, "a|base64_encode", value.Str(a.Text))
			}),
		render.Func("random.shuffle", "Returns the items of a list in a random order.", shuffleArgs{},
			func(ctx context.Context, r *render.Renderer, a *shuffleArgs) (value.Value, error) {
				return evaluate(ctx, r, "a|random_shuffle(b)", a.Items, a.Seed)
			}),
		render.Func("random.sample", "Returns some items of a list, chosen at random.", sampleArgs{},
			func(ctx context.Context, r *render.Renderer, a *sampleArgs) (value.Value, error) {
				return evaluate(ctx, r, "a|random_sample(b, c)", a.Items, value.Int(a.Size), a.Seed)
			}),
	}
}

type seeded struct {
	Seed value.Value `arg:"seed" doc:"The same seed gives the same result."`
}

type randomIntArgs struct {
	Start int `arg:"start" doc:"The lowest result."`
	End   int `arg:"end" doc:"The highest result."`
	seeded
}

type seedArgs struct {
	Range int         `arg:"range" doc:"One more than the highest result."`
	Seed  value.Value `arg:"hash" doc:"A seed to use instead of the node's ID."`
}

type randomHashArgs struct {
	Text      string `arg:"value,required" doc:"The text."`
	Algorithm string `arg:"algorithm" doc:"md5, sha1, sha256 or sha512."`
}

type encodeArgs struct {
	Text    string `arg:"value,required" doc:"The text."`
	Encoder string `arg:"encoder" doc:"The encoding."`
}

type shuffleArgs struct {
	Items value.Value `arg:"value,required" doc:"The list."`
	seeded
}

type sampleArgs struct {
	Items value.Value `arg:"value,required" doc:"The list."`
	Size  int         `arg:"size,required" doc:"How many items to choose."`
	seeded
}

func randomInt(low, high int, seed value.Value) (value.Value, error) {
	count := high - low + 1
	if high < low || count <= 0 {
		return nil, fmt.Errorf("cannot choose a number from %d to %d", low, high)
	}
	if value.IsNone(seed) {
		seed = value.Str(rand.Text())
	}
	return value.Int(low + int(newTwister(seed).below(uint64(count)))), nil
}

type randomTextArgs struct {
	Length      int    `arg:"length" doc:"The number of characters."`
	Characters  string `arg:"chars" doc:"Choose from these, and ignore the switches."`
	Lowercase   bool   `arg:"lowercase" doc:"Use a to z."`
	Uppercase   bool   `arg:"uppercase" doc:"Use A to Z."`
	Digits      bool   `arg:"digits" doc:"Use 0 to 9."`
	Punctuation bool   `arg:"punctuation" doc:"Use ASCII punctuation."`
	Whitespace  bool   `arg:"whitespace" doc:"Use white space."`
	Printable   bool   `arg:"printable" doc:"Use all of these."`
}

func (a *randomTextArgs) alphabet() (alphabet []rune) {
	if a.Characters != "" {
		return []rune(a.Characters)
	}
	for characters, wanted := range map[string]bool{
		"abcdefghijklmnopqrstuvwxyz": a.Lowercase, "ABCDEFGHIJKLMNOPQRSTUVWXYZ": a.Uppercase, "0123456789": a.Digits,
		"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~": a.Punctuation, " \t\n\r\v\f": a.Whitespace,
	} {
		if wanted || a.Printable {
			alphabet = append(alphabet, []rune(characters)...)
		}
	}
	return alphabet
}

func randomText(a *randomTextArgs) (value.Value, error) {
	alphabet := a.alphabet()
	if len(alphabet) == 0 || a.Length < 0 || a.Length > maxRandomText {
		return nil, fmt.Errorf("random.get_str needs some characters to choose from, and a length of at most %d", maxRandomText)
	}
	text := make([]rune, a.Length)
	for i := range text {
		n, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return nil, err
		}
		text[i] = alphabet[n.Int64()]
	}
	return value.Str(text), nil
}

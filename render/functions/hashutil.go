package functions

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

func hashFunctions() []render.Function {
	onText := func(name, doc, expression string) render.Function {
		return render.Func("hashutil."+name, doc, inputArgs{}, func(ctx context.Context, r *render.Renderer, a *inputArgs) (value.Value, error) {
			return evaluate(ctx, r, expression, a.Input)
		})
	}
	return []render.Function{
		onText("md5_digest", "Returns the MD5 digest of a text, in hex.", "a|md5"),
		onText("sha256_digest", "Returns the SHA-256 digest of a text, in hex.", "a|sha256"),
		onText("sha512_digest", "Returns the SHA-512 digest of a text, in hex.", "a|sha512"),
		onText("base64_b64encode", "Encodes a text in base64, on one line.", "a|base64_encode"),
		onText("base64_b64decode", "Decodes base64.", "a|base64_decode"),
		onText("base64_encodestring", "Encodes a text in base64, in lines of 76 characters.", `(a|base64_encode|wordwrap(76) ~ "\n") if a else ""`),
		onText("base64_decodestring", "Decodes base64.", "a|base64_decode"),
		render.Func("hashutil.digest", "Returns a digest of a text, in hex.", digestArgs{Algorithm: "md5"},
			func(ctx context.Context, r *render.Renderer, a *digestArgs) (value.Value, error) {
				return digest(ctx, r, a.Algorithm, a.Input)
			}),
		render.Func("hashutil.hmac_compute", "Returns the HMAC-SHA256 of a text, in hex.", hmacArgs{},
			func(ctx context.Context, r *render.Renderer, a *hmacArgs) (value.Value, error) {
				return evaluate(ctx, r, "a|hmac_compute(b)", a.Text, a.Secret)
			}),
		render.Func("hashutil.hmac_signature", "Checks the HMAC-SHA256 of a text.", signatureArgs{},
			func(ctx context.Context, r *render.Renderer, a *signatureArgs) (value.Value, error) {
				return evaluate(ctx, r, "a|hmac(b, c)", a.Text, a.Secret, a.Signature)
			}),
	}
}

type inputArgs struct {
	Input value.Value `arg:"instr,required" doc:"The text."`
}

type digestArgs struct {
	inputArgs
	Algorithm string `arg:"checksum" doc:"md5, sha1, sha256 or sha512."`
}

type hmacArgs struct {
	Text   value.Value `arg:"string,required" doc:"The text."`
	Secret value.Value `arg:"shared_secret,required" doc:"The key."`
}

type signatureArgs struct {
	hmacArgs
	Signature value.Value `arg:"challenge_hmac,required" doc:"The signature to check, in base64."`
}

func digest(ctx context.Context, r *render.Renderer, algorithm string, input value.Value) (value.Value, error) {
	if !slices.Contains([]string{"md5", "sha1", "sha256", "sha512"}, algorithm) {
		return nil, fmt.Errorf("the hash '%s' is not supported: use md5, sha1, sha256 or sha512", algorithm)
	}
	return evaluate(ctx, r, "a|"+algorithm, input)
}

package builtins

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// saltNamespace is the UUID under which Salt's uuid filter names things.
const saltNamespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"

func addHashes(t py.Table) {
	t.Add("md5 sha1 sha256 sha512", "", func(c py.Call) value.Value { return hexDigest(c, c.Builtin.Name, octets(c, c.Self)) })
	t.Add("base64_encode", "", func(c py.Call) value.Value { return value.Str(base64.StdEncoding.EncodeToString(octets(c, c.Self))) })
	t.Add("base64_decode", "", base64Decode)
	t.Add("hmac_compute", "shared_secret", func(c py.Call) value.Value { return value.Str(hex.EncodeToString(signature(c))) })
	t.Add("hmac", "shared_secret challenge_hmac", func(c py.Call) value.Value {
		return value.Bool(hmac.Equal(base64.StdEncoding.AppendEncode(nil, signature(c)), octets(c, c.Args[1])))
	})
	t.Add("uuid", "", func(c py.Call) value.Value {
		id := sha1.Sum(append([]byte(saltNamespace), octets(c, c.Self)...))
		id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80 // version 5
		return value.Str(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]))
	})
}

func octets(c py.Call, v value.Value) []byte {
	s, ok := value.AsChars(v)
	if !ok {
		panic(c.Mismatch("a string or bytes", v))
	}
	return []byte(s)
}

func hexDigest(c py.Call, algorithm string, content []byte) value.Value {
	newHash := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[algorithm]
	if newHash == nil {
		panic(c.Errorf("unknown hash type '%s'", algorithm))
	}
	h := newHash()
	h.Write(content)
	return value.Str(hex.EncodeToString(h.Sum(nil)))
}

func signature(c py.Call) []byte {
	h := hmac.New(sha256.New, octets(c, c.Args[0]))
	h.Write(octets(c, c.Self))
	return h.Sum(nil)
}

// base64Decode skips what is not base64, as Python does, and gives text if the result is UTF-8.
func base64Decode(c py.Call) value.Value {
	encoded := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && r != '_' && py.IsWord(r) || strings.ContainsRune("+/=", r) {
			return r
		}
		return -1
	}, string(octets(c, c.Self)))
	// The first padding ends the data, and may be longer than it needs to be.
	if digits, _, padded := strings.Cut(encoded, "="); padded {
		encoded = encoded[:min(len(encoded), (len(digits)+3)/4*4)]
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		panic(c.Errorf("%w", err))
	}
	if utf8.Valid(decoded) {
		return value.Str(decoded)
	}
	return value.Bytes(decoded)
}

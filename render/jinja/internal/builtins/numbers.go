package builtins

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// maxDigits is Python's limit on the text of an int.
const maxDigits = 4300

func addNumbers(t py.Table) {
	t.Add("int", "default? base?", func(c py.Call) value.Value {
		if n := toInt(c.Self, c.Int(1, 10)); n != nil {
			return n
		}
		if f, ok := toFloat(c.Self); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
			return py.Truncate(f)
		}
		return c.Or(0, value.Int(0))
	})
	t.Add("float", "default?", func(c py.Call) value.Value {
		if f, ok := toFloat(c.Self); ok {
			return value.Float(f)
		}
		return c.Or(0, value.Float(0))
	})
	t.Add("abs", "", func(c py.Call) value.Value {
		if n := py.AsBig(c.Self); n != nil {
			return value.FromBig(new(big.Int).Abs(n))
		}
		return value.Float(math.Abs(py.ToFloat(c.Self)))
	})
	t.Add("round", "precision? method?", round)
	t.Add("filesizeformat", "binary?", fileSize)
}

// toInt is Python's int() of an int or a string. It returns nil for anything else.
func toInt(v value.Value, base int) value.Value {
	text, ok := value.AsChars(py.Defined(v))
	if !ok {
		if n := py.AsBig(v); n != nil {
			return value.FromBig(n)
		}
		return nil
	}
	digits, ok := withoutUnderscores(strings.ToLower(strings.TrimSpace(text)))
	if !ok || len(digits) > maxDigits || base < 0 || base == 1 || base > 36 {
		return nil
	}
	unsigned := strings.TrimLeft(digits, "+-")
	for radix, prefix := range [...]string{2: "0b", 8: "0o", 16: "0x"} {
		if prefix != "" && strings.HasPrefix(unsigned, prefix) && (base == radix || base == 0) {
			digits, base = strings.Replace(digits, prefix, "", 1), radix
		}
	}
	if n, ok := new(big.Int).SetString(digits, cmp.Or(base, 10)); ok {
		return value.FromBig(n)
	}
	return nil
}

func withoutUnderscores(s string) (string, bool) {
	valid := !strings.HasPrefix(s, "_") && !strings.HasSuffix(s, "_") && !strings.Contains(s, "__")
	return strings.ReplaceAll(s, "_", ""), valid
}

// toFloat is Python's float().
func toFloat(v value.Value) (float64, bool) {
	text, ok := value.AsChars(py.Defined(v))
	if !ok {
		return value.AsFloat(v)
	}
	digits, ok := withoutUnderscores(strings.TrimSpace(text))
	f, err := strconv.ParseFloat(digits, 64)
	return f, ok && !strings.ContainsAny(digits, "xX") && (err == nil || errors.Is(err, strconv.ErrRange))
}

func mustFloat(c py.Call, v value.Value) float64 {
	f, ok := toFloat(v)
	if !ok {
		panic(c.Errorf("could not convert this %s to a number", v.Type()))
	}
	return f
}

func round(c py.Call) value.Value {
	const beyondFloats = 400
	f, places := py.ToFloat(c.Self), max(-beyondFloats, min(c.Int(0, 0), beyondFloats))
	scale := math.Pow10(places)
	switch how := c.StrOr(1, "common"); {
	case how == "ceil":
		return value.Float(math.Ceil(f*scale)/scale + 0)
	case how == "floor":
		return value.Float(math.Floor(f*scale)/scale + 0)
	case how != "common":
		panic(c.Errorf("method must be common, ceil or floor"))
	case places < 0:
		unit := math.Pow10(-places)
		f = math.RoundToEven(f/unit) * unit
	case is[value.Float](c.Self):
		f = py.Must(strconv.ParseFloat(strconv.FormatFloat(f, 'f', places, 64), 64))
	default:
		return toInt(c.Self, 10)
	}
	if is[value.Float](c.Self) {
		return value.Float(f)
	}
	return py.Truncate(f)
}

func fileSize(c py.Call) value.Value {
	size, base, prefixes, suffix := mustFloat(c, c.Self), 1000.0, "kMGTPEZY", "B"
	if c.Flag(0, false) {
		base, prefixes, suffix = 1024, "KMGTPEZY", "iB"
	}
	if size == 1 {
		return value.Str("1 Byte")
	}
	if size < base {
		return value.Str(value.String(py.Truncate(size)) + " Bytes")
	}
	for size /= base; size >= base && len(prefixes) > 1; size /= base {
		prefixes = prefixes[1:]
	}
	return value.Str(fmt.Sprintf("%.1f %c%s", size, prefixes[0], suffix))
}

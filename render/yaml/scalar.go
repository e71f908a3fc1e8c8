package yaml

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
)

const (
	decimalDigits = "0123456789_"
	// maxIntDigits is Python's own limit. Conversion is quadratic.
	maxIntDigits = 4300
)

// Scalar returns what text means as a plain scalar: YAML 1.1, except that dates stay
// strings and 0644 is decimal.
func Scalar(text string) value.Value {
	if v := resolve(text); v != nil {
		return v
	}
	return value.Str(text)
}

// resolve returns nil for a string.
func resolve(text string) value.Value {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return value.None
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return value.Bool(true)
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return value.Bool(false)
	}
	if c := text[0]; (c < '0' || c > '9') && c != '-' && c != '+' && c != '.' {
		return nil
	}
	switch {
	case isInt(text):
		return parseInt(text)
	case isFloat(text):
		return parseFloat(text)
	}
	return nil
}

func cutSign(text string) (unsigned string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// consistsOf reports whether text is one or more bytes of set.
func consistsOf(text, set string) bool { return text != "" && strings.TrimLeft(text, set) == "" }

func isDecimal(text string) bool { return consistsOf(text, decimalDigits) && text[0] != '_' }

// isBase60 reports whether text is a decimal number, with any number of ":59" after it.
func isBase60(text string) bool {
	head, tail, found := strings.Cut(text, ":")
	if !isDecimal(head) || !found {
		return isDecimal(head)
	}
	for part := range strings.SplitSeq(tail, ":") {
		if !consistsOf(part, "0123456789") || len(part) > 2 || len(part) == 2 && part[0] > '5' {
			return false
		}
	}
	return true
}

func isInt(text string) bool {
	text, _ = cutSign(text)
	switch {
	case strings.HasPrefix(text, "0b"):
		return consistsOf(text[2:], "01_")
	case strings.HasPrefix(text, "0x"):
		return consistsOf(text[2:], decimalDigits+"abcdefABCDEF")
	case strings.HasPrefix(text, "0"):
		return consistsOf(text, "01234567_")
	}
	return isBase60(text)
}

func isFloat(text string) bool {
	unsigned, _ := cutSign(text)
	whole, fraction, found := strings.Cut(unsigned, ".")
	switch unsigned {
	case ".inf", ".Inf", ".INF":
		return true
	case ".nan", ".NaN", ".NAN":
		return text == unsigned
	}
	if i := strings.IndexAny(fraction, "eE"); i >= 0 && !strings.Contains(whole, ":") {
		exponent, _ := cutSign(fraction[i+1:])
		if exponent == fraction[i+1:] || !consistsOf(exponent, "0123456789") {
			return false
		}
		fraction = fraction[:i]
	}
	if whole == "" {
		return text == unsigned && isDecimal(fraction)
	}
	return found && isBase60(whole) && (fraction == "" || consistsOf(fraction, decimalDigits))
}

// parseInt returns nil if text is no integer.
func parseInt(text string) value.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && (text[0] >= '0' || text[1] != '0') {
		return value.Int(n)
	}
	if len(text) > maxIntDigits {
		return nil
	}
	digits, negative := cutSign(strings.ReplaceAll(text, "_", ""))
	base := 0 // by prefix
	if strings.HasPrefix(text, "0") && !strings.HasPrefix(text, "0b") && !strings.HasPrefix(text, "0x") &&
		!strings.HasPrefix(strings.TrimLeft(text, "0"), "_0") {
		base = 10 // Salt drops the zeros, so that a file mode keeps its digits.
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil
		}
		total.Add(total.Mul(total, big.NewInt(60)), n)
		base = 10
	}
	if negative {
		total.Neg(total)
	}
	return value.FromBig(total)
}

// parseFloat returns nil if text is no float.
func parseFloat(text string) value.Value {
	digits, negative := cutSign(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	if digits == ".inf" || digits == ".nan" {
		digits = digits[1:]
	}
	total := 0.0
	for part := range strings.SplitSeq(digits, ":") {
		f, err := strconv.ParseFloat(part, 64)
		if err != nil && !math.IsInf(f, 0) {
			return nil
		}
		total = total*60 + f
	}
	if negative {
		total = -total
	}
	return value.Float(total)
}

package py

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

// AsInt returns an int that fits in 64 bits, or a bool as 0 or 1.
func AsInt(v value.Value) (int, bool) {
	switch v := v.(type) {
	case value.Int:
		return int(v), true
	case value.Bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// AsBig returns any int or bool, which the caller must not change, or nil.
func AsBig(v value.Value) *big.Int {
	if n, ok := AsInt(v); ok {
		return big.NewInt(int64(n))
	}
	n, _ := v.(value.BigInt)
	return n.Int
}

// IsNumber reports whether v is an int, a float or a bool.
func IsNumber(v value.Value) bool {
	switch v.(type) {
	case value.Int, value.Float, value.Bool, value.BigInt:
		return true
	}
	return false
}

func bothInts(a, b value.Value) (x, y int, ok bool) {
	if x, ok = AsInt(a); ok {
		y, ok = AsInt(b)
	}
	return x, y, ok
}

// Operator is a binary arithmetic operator.
type Operator struct {
	symbol  string
	divides bool
	small   func(x, y int) int // for operands of 32 bits, which cannot overflow
	big     func(x, y *big.Int) value.Value
	float   func(x, y float64) float64
	other   func(r *Runtime, a, b value.Value) value.Value // nil for unsupported types
}

// Arithmetic returns the operator written as symbol.
func Arithmetic(symbol string) *Operator {
	o := &Operator{symbol: symbol}
	switch symbol {
	case "+":
		o.small, o.big, o.other = func(x, y int) int { return x + y }, exact((*big.Int).Add), (*Runtime).join
		o.float = func(x, y float64) float64 { return x + y }
	case "-":
		o.small, o.big, o.other = func(x, y int) int { return x - y }, exact((*big.Int).Sub), (*Runtime).without
		o.float = func(x, y float64) float64 { return x - y }
	case "*":
		o.small, o.big, o.other = func(x, y int) int { return x * y }, exact((*big.Int).Mul), (*Runtime).repeat
		o.float = func(x, y float64) float64 { return x * y }
	case "/":
		o.divides, o.float = true, func(x, y float64) float64 { return x / y }
	case "//":
		o.divides, o.big = true, exact(floorDivide)
		o.small = func(x, y int) int { return (x - modulo(x, y)) / y }
		o.float = func(x, y float64) float64 { return math.Round((x - floatModulo(x, y)) / y) }
	case "%":
		o.divides, o.small, o.float, o.other = true, modulo, floatModulo, (*Runtime).Percent
		o.big = exact(func(z, x, y *big.Int) *big.Int { return z.Sub(x, z.Mul(floorDivide(z, x, y), y)) })
	default:
		o.big, o.float = power, floatPower
	}
	return o
}

// Apply computes a op b.
func (o *Operator) Apply(r *Runtime, a, b value.Value) value.Value {
	if IsNumber(a) && IsNumber(b) {
		return o.numbers(r, a, b)
	}
	if o.other != nil {
		if result := o.other(r, a, b); result != nil {
			return r.Account(result)
		}
	}
	panic(Errorf("unsupported operand type(s) for %s: '%s' and '%s'", o.symbol, Defined(a).Type(), Defined(b).Type()))
}

func (o *Operator) numbers(r *Runtime, a, b value.Value) value.Value {
	if o.divides && !b.Truth() {
		panic(Errorf("division by zero"))
	}
	if x, y, ok := bothInts(a, b); ok && o.small != nil && x == int(int32(x)) && y == int(int32(y)) {
		return value.Int(o.small(x, y))
	}
	if x, y := AsBig(a), AsBig(b); x != nil && y != nil && o.big != nil {
		r.Spend(ItemCost * (x.BitLen() + y.BitLen()))
		return r.Account(o.big(x, y))
	}
	return value.Float(o.float(ToFloat(a), ToFloat(b)))
}

// ToFloat converts a number.
func ToFloat(v value.Value) float64 {
	f, ok := value.AsFloat(v)
	if !ok {
		panic(Errorf("must be a real number, not %s", Defined(v).Type()))
	}
	if _, isBig := v.(value.BigInt); isBig && math.IsInf(f, 0) {
		panic(Errorf("int too large to convert to float"))
	}
	return f
}

// Truncate is Python's int() of a float.
func Truncate(f float64) value.Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		panic(Errorf("cannot convert float %v to integer", f))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return value.FromBig(n)
}

func exact(op func(z, x, y *big.Int) *big.Int) func(x, y *big.Int) value.Value {
	return func(x, y *big.Int) value.Value {
		z := op(new(big.Int), x, y)
		checkBits(z.BitLen())
		return value.FromBig(z)
	}
}

func checkBits(bits int) {
	if bits > maxBits {
		panic(Errorf("a number is larger than the limit of %d bits", maxBits))
	}
}

func modulo(x, y int) int { return (x%y + y) % y }

func floatModulo(x, y float64) float64 {
	m := math.Mod(x, y)
	if m != 0 && (m < 0) != (y < 0) {
		m += y
	}
	return math.Copysign(m, y)
}

func floorDivide(z, x, y *big.Int) *big.Int {
	if _, rest := z.QuoRem(x, y, new(big.Int)); rest.Sign() != 0 && rest.Sign() != y.Sign() {
		z.Sub(z, big.NewInt(1))
	}
	return z
}

func (r *Runtime) join(a, b value.Value) value.Value {
	if x, ok := value.AsString(a); ok {
		y, ok := value.AsString(b)
		if !ok {
			return nil
		}
		if a.Type() == "str" && b.Type() == "str" {
			return value.Str(x + y)
		}
		return r.Escape(a) + r.Escape(b)
	}
	if a.Type() != b.Type() {
		return nil
	}
	switch a := a.(type) {
	case value.Bytes:
		return a + b.(value.Bytes)
	case *value.List:
		return value.NewList(slices.Concat(a.Items, itemsOf(b))...)
	case *value.Tuple:
		return value.NewTuple(slices.Concat(a.Items, itemsOf(b))...)
	}
	return nil
}

func (r *Runtime) without(a, b value.Value) value.Value {
	_, leftView := a.(*View)
	_, rightView := b.(*View)
	if leftView || rightView || a.Type() == "set" && b.Type() == "set" {
		return r.difference(r.NewSet(r.Items(a)), r.NewSet(r.Items(b)))
	}
	return nil
}

func (r *Runtime) repeat(a, b value.Value) value.Value {
	if IsNumber(a) {
		a, b = b, a
	}
	count, ok := AsInt(b)
	if !ok {
		return nil
	}
	switch a := a.(type) {
	case value.Str:
		return value.Str(Repeat(string(a), count))
	case value.Markup:
		return value.Markup(Repeat(string(a), count))
	case value.Bytes:
		return value.Bytes(Repeat(string(a), count))
	case *value.List:
		return value.NewList(repeatItems(a.Items, count)...)
	case *value.Tuple:
		return value.NewTuple(repeatItems(a.Items, count)...)
	}
	return nil
}

// Repeat is Python's s * count.
func Repeat(s string, count int) string {
	CheckText(Times(len(s), count))
	return strings.Repeat(s, max(0, count))
}

func repeatItems(items []value.Value, count int) []value.Value {
	CheckItems(Times(len(items), count))
	return slices.Repeat(items, max(0, count))
}

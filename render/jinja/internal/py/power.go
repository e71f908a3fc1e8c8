package py

import (
	"math"
	"math/big"

	"github.com/brine/brine/render/value"
)

func power(x, y *big.Int) value.Value {
	if y.Sign() < 0 {
		return value.Float(floatPower(ToFloat(value.FromBig(x)), ToFloat(value.FromBig(y))))
	}
	if x.BitLen() > 1 {
		checkBits(Times(y.BitLen(), maxBits/32))
		checkBits(Times(x.BitLen()-1, int(y.Int64())))
	}
	return value.FromBig(new(big.Int).Exp(x, y, nil))
}

func floatPower(x, y float64) float64 {
	z := math.Pow(x, y)
	if math.IsInf(z, 0) || math.IsNaN(z) {
		panic(Errorf("%v ** %v has no result that a float can hold", x, y))
	}
	if z == 0 || y == 0 || math.Abs(x) == 1 {
		return z
	}
	return math.Copysign(nearestPower(math.Abs(x), y), z)
}

// nearestPower is the float nearest to x ** y, as C's pow gives. math.Pow can be a few
// bits off, which shows in a rendered file, and makes 8 ** (1/3) less than 2.
func nearestPower(x, y float64) float64 {
	const precision = 160
	precise := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(precision) }
	z, square, root := precise(1), precise(x), precise(x)
	whole, fraction := math.Modf(math.Abs(y))
	for ; whole > 0; whole = math.Floor(whole / 2) {
		if math.Mod(whole, 2) == 1 {
			z.Mul(z, square)
		}
		square.Mul(square, square)
	}
	for bit := 0; fraction > 0 && bit < precision; bit++ {
		root.Sqrt(root)
		if whole, fraction = math.Modf(2 * fraction); whole == 1 {
			z.Mul(z, root)
		}
	}
	if y < 0 {
		z.Quo(precise(1), z)
	}
	nearest, _ := z.Float64()
	return nearest
}

package builtins

import (
	"math"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

func formatDate(c py.Call) value.Value {
	var moment time.Time
	layout := c.StrOr(0, "%Y-%m-%d")
	if value.IsNone(c.Self) {
		moment = c.Now()
	} else {
		seconds, ok := toFloat(c.Self)
		if !ok || !(math.Abs(seconds) < 2.5e11) {
			panic(c.Errorf("the date must be None, for now, or seconds since 1970"))
		}
		moment = time.UnixMicro(int64(math.Round(seconds * 1e6)))
	}
	py.CheckItems(len(layout))
	// Salt's dates have no zone, so those two directives write nothing.
	return value.Str(strftime.Format(strings.NewReplacer("%%", "%%", "%z", "", "%Z", "").Replace(layout), moment))
}

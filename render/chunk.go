package render

import "github.com/brine/brine/render/value"

// Chunk is one compiled state: an entry of Salt's lowstate.
type Chunk struct {
	ID       string
	Name     string // the name argument as text
	Module   string
	Function string
	SLS      string
	Env      string
	// Args holds name and every declared argument, requisites included, with
	// the _in forms and use already applied. It lacks order and the keys above.
	Args *value.Dict
	// Order is the chunk's place in the run, as state.show_lowstate prints it.
	Order value.Value
	// IncludedFrom lists the SLS files whose includes led here, for `sls:` requisites.
	IncludedFrom []string
	// File and Line are where the repository declares the ID.
	File string
	Line int
	// Target is the top file's expression that assigned the SLS, if one did.
	Target string

	repeats repeats
}

// Key is the name of the chunk's result in Salt's output.
func (c *Chunk) Key() string {
	return c.Module + "_|-" + c.ID + "_|-" + c.Name + "_|-" + c.Function
}

// FullFunction is the module and the function, as in "file.managed".
func (c *Chunk) FullFunction() string { return c.Module + "." + c.Function }

// Low returns the chunk as state.show_lowstate prints it.
func (c *Chunk) Low() *value.Dict {
	low := value.DictOf(
		value.Pair("state", value.Str(c.Module)), value.Pair("name", value.Str(c.Name)),
		value.Pair("__sls__", value.Str(c.SLS)), value.Pair("__env__", value.Str(c.Env)))
	if len(c.IncludedFrom) > 0 {
		low.Set("__sls_included_from__", value.Strs(c.IncludedFrom))
	}
	low.Set("__id__", value.Str(c.ID))
	for key, v := range c.Args.All() {
		if list, ok := v.(*value.List); ok && isRequisite(value.String(key)) {
			v = c.repeats.spell(list)
		}
		low.SetKey(key, v)
	}
	if c.Order != nil {
		low.Set("order", c.Order)
	}
	low.Set("fun", value.Str(c.Function))
	return low
}

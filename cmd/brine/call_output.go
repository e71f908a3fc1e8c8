package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// callPrinter prints answers as Salt's outputters do.
type callPrinter struct {
	format, stateOutput, stateVerbose string
	indent                            int
	noColour, forceColour, byID       bool

	// secrets is nil under unmask=True.
	secrets *mask.Set
	out     *bufio.Writer
	painter
}

var (
	callFormats  = []string{"nested", "highstate", "json", "yaml", "txt", "raw", "pprint", "newline_values_only", "quiet"}
	stateOutputs = []string{"full", "terse", "mixed", "changes"}
)

func (p *callPrinter) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.format, "out", "nested", "the output's `format`: "+strings.Join(callFormats, ", "))
	flags.IntVar(&p.indent, "out-indent", 4, "the JSON indent; below 0, one line")
	flags.StringVar(&p.stateOutput, "state-output", "full", "how much to print of each state: "+strings.Join(stateOutputs, ", ")+"; a suffix _id names short lines by ID")
	flags.StringVar(&p.stateVerbose, "state-verbose", "True", "False leaves out states that were already right")
	flags.BoolVar(&p.noColour, "no-color", false, "print no colour")
	flags.BoolVar(&p.forceColour, "force-color", false, "print colour, even to a pipe")
	flags.SetNormalizeFunc(saltSpellings(flags.GetNormalizeFunc()))
}

// saltSpellings accepts salt-call's other names for its flags.
func saltSpellings(next func(*pflag.FlagSet, string) pflag.NormalizedName) func(*pflag.FlagSet, string) pflag.NormalizedName {
	return func(flags *pflag.FlagSet, name string) pflag.NormalizedName {
		return next(flags, strings.NewReplacer("_", "-", "colour", "color").Replace(cmp.Or(flagAliases[name], name)))
	}
}

var flagAliases = map[string]string{"output": "out", "output-indent": "out-indent"}

func (p *callPrinter) open(out io.Writer) error {
	if !slices.Contains(callFormats, p.format) {
		return fmt.Errorf("--out must be one of %s", strings.Join(callFormats, ", "))
	}
	if p.stateOutput, p.byID = strings.CutSuffix(p.stateOutput, "_id"); !slices.Contains(stateOutputs, p.stateOutput) {
		return fmt.Errorf("--state-output must be one of %s", strings.Join(stateOutputs, ", "))
	}
	p.out, p.painter = bufio.NewWriterSize(out, 64<<10), painter(p.forceColour) || painterFor(out) && painter(!p.noColour)
	return nil
}

func (p *callPrinter) forPeople() bool { return p.format == "nested" || p.format == "highstate" }

// refusal prints why a tree does not compile, as Salt's list of errors.
func (p *callPrinter) refusal(cause error) error {
	var reasons []string
	for _, fault := range render.Faults(cause) {
		reasons = append(reasons, p.secrets.Text(fault.Error()))
	}
	if !p.forPeople() {
		return cmp.Or(p.value(value.Strs(reasons)), error(exitError{code: exitBadCommit}))
	}
	p.line(red, 0, "local:\n    Data failed to compile:")
	for _, reason := range reasons {
		p.line(red, 0, "----------")
		p.line(red, 4, reason)
	}
	return cmp.Or(p.out.Flush(), error(exitError{code: exitBadCommit}))
}

func (p *callPrinter) value(answer value.Value) error {
	whole := value.DictOf(value.Pair("local", answer))
	var text []byte
	var err error
	switch p.format {
	case "json":
		options := json.Options{Default: func(v value.Value) value.Value { return value.Str(value.Repr(v)) }}
		if p.indent >= 0 {
			options.Indent = &p.indent
		}
		text, err = []byte("\n"), json.Write(p.out, whole, options)
	case "yaml":
		var dumped string
		dumped, err = yaml.Format(whole, yaml.FlowOf(value.Bool(false)))
		text = []byte(dumped + "\n")
	case "raw", "pprint":
		p.line("", 0, value.Repr(whole))
	case "txt":
		for line := range strings.SplitSeq(value.String(answer), "\n") {
			p.line("", 0, "local: "+line)
		}
	case "newline_values_only":
		items, isList := value.AsItems(answer)
		if !isList {
			items = []value.Value{answer}
		}
		for _, item := range items {
			p.line("", 0, value.String(item))
		}
	case "nested", "highstate":
		p.line(cyan, 0, "local:")
		p.nested(answer, 4, "")
	}
	if err == nil {
		_, err = p.out.Write(text)
	}
	return cmp.Or(err, p.out.Flush())
}

// line prints each line of text at an indent.
func (p *callPrinter) line(c colour, indent int, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if c != "" {
			line = p.paint(c, line)
		} else {
			line = printable(line)
		}
		fmt.Fprintf(p.out, "%*s%s\n", indent, "", line)
	}
}

// nested prints a value as Salt's default outputter does.
func (p *callPrinter) nested(v value.Value, indent int, bullet string) {
	if dict, ok := v.(*value.Dict); ok {
		p.line(cyan, indent, "----------")
		entries := slices.Clone(dict.Entries())
		if !dict.Ordered {
			slices.SortStableFunc(entries, func(a, b value.Entry) int { return strings.Compare(value.String(a.Key), value.String(b.Key)) })
		}
		for _, entry := range entries {
			p.line(cyan, indent, value.String(entry.Key)+":")
			p.nested(entry.Value, indent+4, "")
		}
		return
	}
	items, isList := value.AsItems(v)
	if !isList {
		text := strings.TrimSuffix(value.String(v), "\n")
		if text != "" || bullet != "" {
			p.line(green, indent, bullet+strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(bullet))))
		}
	}
	for _, item := range items {
		switch item.(type) {
		case *value.Dict:
			p.line(green, indent, "|_")
			p.nested(item, indent+2, "")
		case *value.List, *value.Tuple:
			p.line(green, indent, "|_")
			p.nested(item, indent+2, "- ")
		default:
			p.nested(item, indent, "- ")
		}
	}
}

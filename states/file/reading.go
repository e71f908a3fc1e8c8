package file

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

type readArgs struct {
	located
	Binary bool `arg:"binary" doc:"Return bytes, not text."`
}

type hashArgs struct {
	located
	Form      string `arg:"form" doc:"md5, sha1, sha224, sha256, sha384 or sha512."`
	ChunkSize int    `arg:"chunk_size" doc:"Makes no difference."`
}

type checkHashArgs struct {
	located
	Hash string `arg:"file_hash,required" doc:"The hash, bare or as sha256=... or sha256:..."`
}

type containsArgs struct {
	located
	Text string `arg:"text|glob_expr,required" doc:"What to look for."`
}

type containsRegexArgs struct {
	located
	Regex string `arg:"regex,required" doc:"A regular expression, tried on each line."`
	Strip string `arg:"lchar" doc:"Characters to strip from the start of each line."`
}

type searchArgs struct {
	located
	Pattern         string      `arg:"pattern,required" doc:"A regular expression, tried on the whole file."`
	Flags           flags       `arg:"flags" doc:"Python's re flags, as a number or a list of names. 8 is MULTILINE."`
	Bufsize         value.Value `arg:"bufsize" doc:"Makes no difference."`
	IgnoreIfMissing bool        `arg:"ignore_if_missing" doc:"Return False if the file is absent."`
	Multiline       bool        `arg:"multiline" doc:"Add MULTILINE to the flags."`
}

type grepArgs struct {
	Path    string        `arg:"path,required" doc:"A file, or a glob."`
	Pattern string        `arg:"pattern,required" doc:"grep's pattern. Further arguments are its options."`
	Options []value.Value `arg:"*"`
}

func contentFunctions() []states.Function {
	return []states.Function{
		states.Func("file.read", "Returns a file's content.", readArgs{}, func(_ context.Context, c states.Caller, a *readArgs) (value.Value, error) {
			text, err := a.text(c)
			if a.Binary {
				return value.Bytes(text), err
			}
			return value.Str(text), err
		}),
		states.Func("file.get_hash", "Returns a file's hash.", hashArgs{Form: "sha256"}, getHash),
		states.Func("file.get_sum", "Returns a file's hash, or 'File not found'.", hashArgs{Form: "sha256"},
			func(ctx context.Context, c states.Caller, a *hashArgs) (value.Value, error) {
				if !a.look(c).IsRegular() {
					return value.Str("File not found"), nil
				}
				return getHash(ctx, c, a)
			}),
		states.Func("file.check_hash", "Reports whether a file has a hash.", checkHashArgs{}, checkHash),
		states.Func("file.contains", "Reports whether a file holds a text.", containsArgs{},
			func(_ context.Context, c states.Caller, a *containsArgs) (value.Value, error) {
				return a.test(c, func(text string) (bool, error) { return strings.Contains(text, strings.TrimSpace(a.Text)), nil })
			}),
		states.Func("file.contains_glob", "Reports whether a file's whole content matches a glob.", containsArgs{},
			func(_ context.Context, c states.Caller, a *containsArgs) (value.Value, error) {
				return a.test(c, func(text string) (bool, error) { return regex.Glob(a.Text, text), nil })
			}),
		states.Func("file.contains_regex", "Reports whether a line of a file matches a regular expression.", containsRegexArgs{},
			func(_ context.Context, c states.Caller, a *containsRegexArgs) (value.Value, error) {
				return a.test(c, func(text string) (bool, error) { return anyLineMatches(text, a.Regex, a.Strip) })
			}),
		states.Func("file.search", "Reports whether a file matches a regular expression.", searchArgs{Flags: flags(regex.Multiline)}, searchFile),
		states.Func("file.grep", "Runs grep, and returns its retcode, stdout and stderr.", grepArgs{}, grep),
		states.Func("file.find", "Lists the paths below a folder that pass some tests.", defaultFindArgs(), find),
	}
}

func (l *located) text(c states.Caller) (string, error) { return readText(c.Host.Reader, l.path(c)) }

func readText(machine *host.Reader, path string) (string, error) {
	if info, _ := machine.Stat(path); info.Size > source.MaxText {
		return "", fmt.Errorf("%s is larger than %d MiB, the most that brine reads as text", path, source.MaxText>>20)
	}
	raw, err := machine.ReadFile(path)
	return string(raw), err
}

// test is false for anything but a regular file.
func (l *located) test(c states.Caller, passes func(text string) (bool, error)) (value.Value, error) {
	if !l.look(c).IsRegular() {
		return value.Bool(false), nil
	}
	text, err := l.text(c)
	if err != nil {
		return nil, err
	}
	passed, err := passes(text)
	return value.Bool(passed), err
}

func getHash(_ context.Context, c states.Caller, a *hashArgs) (value.Value, error) {
	sum, err := source.DigestFile(c.Host.Reader, a.Form, a.path(c))
	return value.Str(sum), err
}

func checkHash(_ context.Context, c states.Caller, a *checkHashArgs) (value.Value, error) {
	text := strings.Replace(a.Hash, ":", "=", 1)
	algorithm, digits, named := strings.Cut(text, "=")
	sum := &source.Sum{Algorithm: algorithm, Hex: strings.ToLower(digits)}
	if !named {
		var err error
		if sum, err = source.ParseSum(text); err != nil {
			return nil, err
		}
	}
	same, err := sum.Matches(c.Host.Reader, a.path(c))
	return value.Bool(same), err
}

func anyLineMatches(text, expression, strip string) (bool, error) {
	pattern, err := regex.Compile(expression, 0)
	if err != nil {
		return false, err
	}
	for line := range strings.Lines(text) {
		if match, err := pattern.Search(strings.TrimLeft(line, strip)); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

func searchFile(_ context.Context, c states.Caller, a *searchArgs) (value.Value, error) {
	if found := a.look(c); !found.Exists() && !a.IgnoreIfMissing {
		return nil, fmt.Errorf("File not found: %s", found.path)
	}
	if a.Multiline {
		a.Flags |= flags(regex.Multiline)
	}
	return a.test(c, func(text string) (bool, error) { return search(text, a.Pattern, regex.Flags(a.Flags)) })
}

func grep(ctx context.Context, c states.Caller, a *grepArgs) (value.Value, error) {
	pattern := expandHome(c.Host.Reader, a.Path)
	paths := glob(c.Host.Reader, pattern)
	if len(paths) == 0 {
		paths = []string{pattern}
	}
	options := strings.Fields(strings.Join(texts(value.NewList(a.Options...)), " "))
	out, err := c.Host.Query(ctx, host.Command{Args: slices.Concat([]string{"grep"}, options, []string{"-e", a.Pattern, "--"}, paths), OwnLocale: true})
	return value.DictOf(
		value.Pair("pid", value.Int(out.PID)), value.Pair("retcode", value.Int(out.Code)),
		value.Pair("stdout", value.Str(strings.TrimRight(out.Stdout, " \t\r\n"))), value.Pair("stderr", value.Str(strings.TrimSpace(out.Stderr))),
	), err
}

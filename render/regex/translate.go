package regex

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// translator respells a Python pattern for regexp2, which follows .NET. Named groups
// become plain ones, because .NET numbers them after all the others.
type translator struct {
	rest    string
	out     []byte
	flags   Flags
	inClass bool
	groups  int
	names   map[string]int
}

func (t *translator) options() (options regexp2.RegexOptions) {
	if t.flags&IgnoreCase != 0 {
		options |= regexp2.IgnoreCase
	}
	if t.flags&Multiline != 0 {
		options |= regexp2.Multiline
	}
	if t.flags&DotAll != 0 {
		options |= regexp2.Singleline
	}
	return options
}

func (t *translator) emit(text string) { t.out = append(t.out, text...) }

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// until consumes the text before end, and end.
func (t *translator) until(end string) (text string) {
	text, t.rest, _ = strings.Cut(t.rest, end)
	return text
}

// span consumes up to limit leading bytes that are in set.
func (t *translator) span(set string, limit int) string {
	text := leading(t.rest, set, limit)
	t.rest = t.rest[len(text):]
	return text
}

func leading(text, set string, limit int) string {
	text = text[:min(limit, len(text))]
	return text[:len(text)-len(strings.TrimLeft(text, set))]
}

func (t *translator) run() (err error) {
	for t.rest != "" && err == nil {
		c := t.rest[0]
		t.rest = t.rest[1:]
		switch {
		case c == '\\':
			err = t.escape()
		case t.inClass && c == '[':
			t.emit(`\[`)
		case t.inClass:
			t.inClass = c != ']'
			t.out = append(t.out, c)
		case c == '[':
			t.openClass()
		case c == '(':
			err = t.openGroup()
		case c == '{' && strings.HasPrefix(t.rest, ",") && strings.HasPrefix(strings.TrimLeft(t.rest[1:], digits), "}"):
			t.emit("{0")
		case t.flags&Verbose != 0 && c == '#':
			t.until("\n")
		case t.flags&Verbose != 0 && strings.IndexByte(" \t\n\r\v\f", c) >= 0:
		default:
			t.out = append(t.out, c)
		}
	}
	return err
}

func (t *translator) openClass() {
	t.inClass = true
	t.emit("[")
	if t.take("^") {
		t.emit("^")
	}
	if t.take("]") {
		t.emit(`\]`)
	}
}

func (t *translator) openGroup() error {
	switch {
	case t.take("?P<"):
		name := t.until(">")
		if _, repeated := t.names[name]; repeated || name == "" {
			return fmt.Errorf("the group name %q is empty or used twice", name)
		}
		if t.names == nil {
			t.names = map[string]int{}
		}
		t.groups++
		t.names[name] = t.groups
		t.emit("(")
	case t.take("?P="):
		return t.reference(`(?:\`)
	case t.take("?("):
		return t.reference("(?(")
	case t.take("?#"):
		t.until(")")
	case t.take("?<"):
		sense := t.span("=!", 1)
		if sense == "" {
			return errors.New("a named group starts with (?P<")
		}
		t.emit("(?<" + sense)
	case t.take("?"):
		t.inlineFlags()
	default:
		t.groups++
		t.emit("(")
	}
	return nil
}

func (t *translator) reference(opening string) error {
	number, err := groupNumber(t.until(")"), t.names, t.groups)
	t.emit(opening + strconv.Itoa(number) + ")")
	return err
}

func groupNumber(name string, names map[string]int, groups int) (int, error) {
	if number, ok := names[name]; ok {
		return number, nil
	}
	if number, err := strconv.Atoi(name); err == nil && number >= 0 && number <= groups {
		return number, nil
	}
	return 0, fmt.Errorf("invalid group reference %s", name)
}

// inlineFlags handles what follows "(?". In Python "(?i)" applies to the whole pattern.
func (t *translator) inlineFlags() {
	letters := t.span("aiLmsux", len(t.rest))
	if letters == "" || !t.take(")") {
		t.emit("(?" + strings.NewReplacer("a", "", "L", "", "u", "").Replace(letters))
		return
	}
	for _, letter := range letters {
		flag, _ := FlagNamed(string(letter))
		t.flags |= flag
	}
}

const (
	digits      = "0123456789"
	octalDigits = "01234567"
	asciiWord   = "a-zA-Z0-9_"
	// asciiBoundary is \b under re.ASCII.
	asciiBoundary = "(?:(?<=[" + asciiWord + "])(?![" + asciiWord + "])|(?<![" + asciiWord + "])(?=[" + asciiWord + "]))"
)

func (t *translator) escape() error {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	switch {
	case size == 0:
		return errors.New("bad escape (end of pattern)")
	case c == 'Z':
		t.emit(`\z`)
	case c == 'U':
		code, err := strconv.ParseUint(t.span(digits+"abcdefABCDEF", 8), 16, 21)
		if err != nil {
			return errors.New(`bad escape \U`)
		}
		t.emit(Escape(string(rune(code))))
	case t.flags&ASCII != 0 && t.asciiClass(c):
	case t.flags&ASCII != 0 && c == 'b' && !t.inClass:
		t.emit(asciiBoundary)
	case t.flags&ASCII != 0 && c == 'B':
		t.emit("(?!" + asciiBoundary + ")")
	case c == '_' || c >= utf8.RuneSelf:
		t.emit(string(c))
	case c == '-' && t.inClass:
		t.emit(`\x2d`)
	case isLetter(byte(c)) && !strings.ContainsRune("AbBdDsSwWafnrtvxu", c):
		return fmt.Errorf(`bad escape \%c`, c)
	default:
		t.emit(`\` + string(c))
	}
	return nil
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// asciiClass writes \d, \s, \w and their opposites as re.ASCII reads them.
func (t *translator) asciiClass(c rune) bool {
	var members string
	switch c | 0x20 {
	case 'd':
		members = "0-9"
	case 's':
		members = ` \t-\r`
	case 'w':
		members = asciiWord
	default:
		return false
	}
	switch negated := c < 'a'; {
	case negated && t.inClass:
		t.emit(`\` + string(c) + "\u0080-\U0010ffff")
	case negated:
		t.emit("[^" + members + "]")
	case t.inClass:
		t.emit(members)
	default:
		t.emit("[" + members + "]")
	}
	return true
}

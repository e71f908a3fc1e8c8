package py

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"

	"github.com/brine/brine/render/value"
)

// codec is an encoding. It has either a wide form or a highest character.
type codec struct {
	highest rune
	wide    encoding.Encoding
}

func codecOf(c Call) codec {
	name := c.StrOr(0, "utf8")
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "utf8":
		return codec{highest: unicode.MaxRune}
	case "ascii", "usascii":
		return codec{highest: unicode.MaxASCII}
	case "latin1", "iso88591":
		return codec{highest: unicode.MaxLatin1}
	case "utf16":
		return codec{wide: utf.UTF16(utf.LittleEndian, utf.UseBOM)}
	case "utf16le":
		return codec{wide: utf.UTF16(utf.LittleEndian, utf.IgnoreBOM)}
	case "utf16be":
		return codec{wide: utf.UTF16(utf.BigEndian, utf.IgnoreBOM)}
	}
	panic(c.Errorf("unknown encoding '%s': use utf-8, utf-16, ascii or latin-1", name))
}

// substitute returns what stands for a character that does not fit: negative to drop it.
func substitute(c Call, replacement rune) rune {
	switch c.StrOr(1, "strict") {
	case "ignore":
		return -1
	case "replace":
		return replacement
	}
	panic(c.Errorf("the value does not fit the encoding %s", c.StrOr(0, "utf-8")))
}

func (e codec) restrict(c Call, s string, replacement rune) string {
	return strings.Map(func(r rune) rune {
		if r > e.highest {
			return substitute(c, replacement)
		}
		return r
	}, s)
}

func strEncode(c Call) value.Value {
	switch e := codecOf(c); {
	case e.wide != nil:
		return value.Bytes(Must(e.wide.NewEncoder().String(c.Text())))
	case e.highest == unicode.MaxRune:
		return value.Bytes(c.Text())
	default:
		return narrow(value.Str(e.restrict(c, c.Text(), '?')))
	}
}

func bytesDecode(c Call) value.Value {
	raw := string(c.Self.(value.Bytes))
	switch e := codecOf(c); {
	case e.wide != nil:
		return value.Str(Must(e.wide.NewDecoder().String(raw)))
	case e.highest != unicode.MaxRune:
		return value.Str(e.restrict(c, decodeBytes(raw, 0), utf8.RuneError))
	case utf8.ValidString(raw):
		return value.Str(raw)
	case substitute(c, utf8.RuneError) < 0:
		return value.Str(strings.ToValidUTF8(raw, ""))
	}
	return value.Str([]rune(raw))
}

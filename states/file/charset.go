package file

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// charset is the arguments that choose the bytes of a text.
type charset struct {
	Encoding       string `arg:"encoding" doc:"Write the text in this encoding: utf-8, utf-8-sig, utf-16, utf-32, ascii, latin-1, iso-8859-N, cpN or koi8."`
	EncodingErrors string `arg:"encoding_errors" doc:"What becomes of a character that the encoding lacks: strict fails, ignore drops it, replace writes a question mark."`
}

func (c *charset) encode(text string) (string, error) {
	if c.Encoding == "" {
		return text, nil
	}
	name := squash(c.Encoding)
	if whole := unicodeNamed(name); whole != nil {
		return whole.NewEncoder().String(text)
	}
	byteOf := singleBytesNamed(name)
	if byteOf == nil {
		return "", fmt.Errorf("unknown encoding: %s", c.Encoding)
	}
	encoded := make([]byte, 0, len(text))
	for _, character := range text {
		b, ok := byteOf(character)
		switch {
		case ok:
			encoded = append(encoded, b)
		case c.EncodingErrors == "replace":
			encoded = append(encoded, '?')
		case c.EncodingErrors != "ignore":
			return "", errors.New("the text has a character that " + c.Encoding + " lacks; set encoding_errors to ignore or replace")
		}
	}
	return string(encoded), nil
}

// squash gives one spelling to "ISO 8859-1", "iso8859_1" and their like.
func squash(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "", "windows", "cp", "ibm code page", "cp").Replace(strings.ToLower(name))
}

func unicodeNamed(name string) encoding.Encoding {
	return map[string]encoding.Encoding{
		"utf8":    encoding.Nop,
		"utf8sig": unicode.UTF8BOM,
		"utf16":   unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"utf32":   utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"utf32le": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
		"utf32be": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	}[name]
}

func singleBytesNamed(name string) func(rune) (byte, bool) {
	switch name {
	case "ascii", "usascii":
		return func(c rune) (byte, bool) { return byte(c), c < utf8.RuneSelf }
	case "latin1", "latin":
		return charmap.ISO8859_1.EncodeRune
	}
	for _, candidate := range charmap.All {
		if table, ok := candidate.(*charmap.Charmap); ok && squash(table.String()) == name {
			return table.EncodeRune
		}
	}
	return nil
}

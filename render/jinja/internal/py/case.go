package py

import (
	"strings"
	"unicode"

	"github.com/brine/brine/render/value"
)

func addCaseMethods(t Table) {
	transform := func(name string, change func(string) string) {
		t.Add(name, "", func(c Call) value.Value { return value.Str(change(c.Text())) })
	}
	transform("lower", strings.ToLower)
	transform("upper", Upper)
	transform("casefold", func(s string) string { return strings.ToLower(Upper(s)) })
	transform("capitalize", Capitalize)
	transform("title", title)
	transform("swapcase", func(s string) string { return strings.Map(swapCase, s) })

	check := func(name string, holds func(string) bool) {
		t.Add(name, "", func(c Call) value.Value { return value.Bool(holds(c.Text())) })
	}
	class := func(name string, in func(rune) bool) {
		check(name, func(s string) bool { return s != "" && consistsOf(s, in) })
	}
	class("isalpha", unicode.IsLetter)
	class("isalnum", func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
	class("isdecimal", unicode.IsDigit)
	class("isdigit", func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹", r) })
	class("isnumeric", unicode.IsNumber)
	class("isspace", IsSpace)
	check("isascii", func(s string) bool { return consistsOf(s, func(r rune) bool { return r <= unicode.MaxASCII }) })
	check("isprintable", func(s string) bool { return consistsOf(s, unicode.IsPrint) })
	check("islower", IsLower)
	check("isupper", IsUpper)
	check("istitle", func(s string) bool { return strings.ContainsFunc(s, isCased) && s == title(s) })
	check("isidentifier", func(s string) bool {
		return s != "" && strings.IndexFunc(s, unicode.IsDigit) != 0 && consistsOf(s, IsWord)
	})
}

// IsWord reports whether r is in Python's \w.
func IsWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func consistsOf(s string, in func(rune) bool) bool { return strings.TrimLeftFunc(s, in) == "" }

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

// IsLower is Python's str.islower.
func IsLower(s string) bool {
	return strings.ContainsFunc(s, isCased) && !strings.ContainsFunc(s, unicode.IsUpper)
}

// IsUpper is Python's str.isupper.
func IsUpper(s string) bool {
	return strings.ContainsFunc(s, isCased) && !strings.ContainsFunc(s, unicode.IsLower)
}

// Upper is Python's str.upper.
func Upper(s string) string { return strings.ReplaceAll(strings.ToUpper(s), "ß", "SS") }

// Capitalize is Python's str.capitalize.
func Capitalize(s string) string {
	first := offset(s, 1)
	return strings.ToTitle(s[:first]) + strings.ToLower(s[first:])
}

func title(s string) string { return TitleWords(s, isCased) }

// TitleWords capitalises each run of the characters that make up words.
func TitleWords(s string, inWord func(rune) bool) string {
	within := false
	return strings.Map(func(r rune) rune {
		continues := within
		if within = inWord(r); continues {
			return unicode.ToLower(r)
		}
		return unicode.ToTitle(r)
	}, s)
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

package data

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Text returns a saved file as text, without its byte order mark.
func Text(raw []byte) (string, error) {
	text, err := unicode.UTF8BOM.NewDecoder().Bytes(raw)
	if err != nil {
		return "", fmt.Errorf("reading text as UTF-8: %w", err)
	}
	return string(text), nil
}

// ShellQuote is Python's shlex.quote. Its exact spelling ends up in files, which must come out as Salt wrote them.
func ShellQuote(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
}

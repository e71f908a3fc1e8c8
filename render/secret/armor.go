// Package secret encrypts and decrypts pillar values: age's, and the GPG ones of
// Salt's gpg renderer. Package mask keeps the results from being shown.
package secret

import (
	"encoding/base64"
	"errors"
	"strings"

	"filippo.io/age/armor"
)

// Block is an armored value in a text.
type Block struct {
	// Text is the text from Start to End: both markers, and all between them as it is written.
	Text       string
	Start, End int
	// Line is that of the first marker, from 1.
	Line int
}

// Find returns the armored age values in a text. One that lacks its end marker runs to the end of the text.
func Find(text string) []Block { return findBetween(text, armor.Header, armor.Footer) }

// FindGPG is Find for GPG messages.
func FindGPG(text string) []Block { return findBetween(text, messageHeader, messageFooter) }

func findBetween(text, header, footer string) []Block {
	var blocks []Block
	for at, line := 0, 1; ; {
		offset := strings.Index(text[at:], header)
		if offset < 0 {
			return blocks
		}
		start, end := at+offset, len(text)
		if length := strings.Index(text[start:], footer); length >= 0 {
			end = start + length + len(footer)
		}
		line += strings.Count(text[at:start], "\n")
		blocks = append(blocks, Block{Text: text[start:end], Start: start, End: end, Line: line})
		at, line = end, line+strings.Count(text[start:end], "\n")
	}
}

// replaceBlocks returns text with each block changed to what replace gives for it.
func replaceBlocks(text string, blocks []Block, replace func(Block) (string, error)) (string, error) {
	var out strings.Builder
	at := 0
	for _, block := range blocks {
		replacement, err := replace(block)
		if err != nil {
			return "", err
		}
		out.WriteString(text[at:block.Start] + replacement)
		at = block.End
	}
	return out.String() + text[at:], nil
}

// lineBreak is a line break as a quoted or one-line YAML value writes it.
const lineBreak = `\n`

// dearmor returns the bytes of an age value, however YAML has indented or folded it.
func dearmor(armored string) ([]byte, error) {
	body, begins := strings.CutPrefix(strings.TrimSpace(armored), armor.Header)
	body, ends := strings.CutSuffix(body, armor.Footer)
	raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(strings.ReplaceAll(body, lineBreak, " ")), ""))
	if !begins || !ends || err != nil {
		return nil, errors.New("its armor is damaged or cut short; paste the whole value again")
	}
	return raw, nil
}

package secret

import (
	"errors"
	"fmt"
	"strings"

	"filippo.io/age/armor"
)

// targetComment starts the comment that says whom a value is for.
const targetComment = "# encrypted to:"

// CheckTarget refuses a target that a comment in a pillar file cannot hold.
func CheckTarget(target string) error {
	for _, forbidden := range []string{"\n", "\r", "{{", "{%", "{#"} {
		if strings.Contains(target, forbidden) {
			return fmt.Errorf("the target holds %q, which a comment in a pillar file cannot", forbidden)
		}
	}
	if strings.TrimSpace(target) == "" {
		return errors.New("the target is empty")
	}
	return nil
}

// Scalar returns an armored value as a YAML block, with its target in a comment.
func Scalar(armored, target, indent string) string {
	return "|  " + targetComment + " " + strings.TrimSpace(target) + strings.ReplaceAll("\n"+armored, "\n", "\n"+indent) + "\n"
}

// targetOf returns the target recorded on the line that opens a value, or on a line of its own above that.
func targetOf(text string, block Block) (target string, found bool) {
	above, own := cutLastLine(text[:block.Start])
	if strings.TrimSpace(own) == "" {
		above, own = cutLastLine(above)
	}
	if _, target, found = strings.Cut(own, targetComment); !found {
		_, own = cutLastLine(above)
		target, found = strings.CutPrefix(strings.Trim(own, " \t\uFEFF"), targetComment)
	}
	return strings.TrimSpace(target), found
}

func cutLastLine(text string) (before, last string) {
	at := strings.LastIndexByte(text, '\n')
	return text[:max(at, 0)], text[at+1:]
}

// Rekeyed is a file after Rekey. The numbers are lines of the file as it was.
type Rekeyed struct {
	Text    string
	Changed []int
	// Untargeted lists the values that were left alone since no comment names their target.
	Untargeted []int
}

// Rekey encrypts anew those values of a file whose recipients are not what their targets now give.
// All else stays byte for byte. An error starts with a line's number and a colon.
func Rekey(text string, identity *Identity, recipients func(target string) ([]Recipient, error)) (result Rekeyed, err error) {
	result.Text, err = replaceBlocks(text, Find(text), func(block Block) (string, error) {
		target, found := targetOf(text, block)
		if !found {
			result.Untargeted = append(result.Untargeted, block.Line)
			return block.Text, nil
		}
		to, err := recipients(target)
		var armored string
		if err == nil {
			armored, err = identity.readdress(block.Text, to)
		}
		if err != nil {
			return "", fmt.Errorf("%d: %w", block.Line, err)
		}
		if armored != block.Text {
			result.Changed = append(result.Changed, block.Line)
		}
		return armored, nil
	})
	return result, err
}

// readdress returns a value for just these recipients, laid out as it was.
func (i *Identity) readdress(armored string, to []Recipient) (string, error) {
	if named, err := audienceOf(armored); err != nil || named.is(to) {
		return armored, err
	}
	plain, err := i.Decrypt(armored)
	if err != nil {
		return "", err
	}
	fresh, err := Encrypt(plain, to)
	// Every age value starts alike, and what precedes that start is how this one breaks and indents its lines.
	const start = "YWdl"
	separator, _, _ := strings.Cut(strings.TrimPrefix(armored, armor.Header), start)
	return strings.ReplaceAll(fresh, "\n", separator), err
}

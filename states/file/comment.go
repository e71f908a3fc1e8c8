package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

// commenting is the arguments that comment and uncomment share.
type commenting struct {
	target
	Regex string `arg:"regex,required" doc:"A regular expression for the start of the lines, without their comment mark."`
	Char  string `arg:"char" doc:"The comment mark."`
	backup
}

func newCommenting() commenting { return commenting{Char: "#", backup: defaultBackup()} }

// parts splits the expression into its leading flags and the rest, less a leading ^.
func (c *commenting) parts() (flags, body string) {
	body = c.Regex
	if inside, rest, closed := strings.Cut(strings.TrimPrefix(body, "(?"), ")"); closed && strings.HasPrefix(body, "(?") && strings.Trim(inside, "iLmsux") == "" {
		flags, body = "(?"+inside+")", rest
	}
	return flags, strings.TrimLeft(body, "^")
}

// has reports whether the file holds a match of the expression after prefix.
func (c *commenting) has(doc *document, prefix, body string) (bool, error) {
	flags, _ := c.parts()
	return search(strings.ReplaceAll(doc.text, "\r\n", "\n"), flags+prefix+body, regex.Multiline)
}

// rewriteLines passes the lines that start with prefix and the expression through change.
func (c *commenting) rewriteLines(doc *document, prefix string, change func(line string) string) (string, error) {
	flags, body := c.parts()
	pattern, err := regex.Compile(flags+prefix+"(?:"+body+")", 0)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for line := range strings.Lines(doc.text) {
		match, err := pattern.Match(strings.Replace(line, "\r\n", "\n", 1))
		if err != nil {
			return "", err
		}
		if match != nil {
			line = change(line)
		}
		text.WriteString(line)
	}
	return text.String(), nil
}

func (c *commenting) plan(doc *document, text, done string) states.Plan {
	doc.backupKeepsOwner = true
	plan := doc.edit("File "+doc.path+" is set to be updated", done, kit.Texts("diff", diffText(doc.text, text)), doc.rewrite(text, c.Backup))
	plan.Changes = kit.Texts(doc.path, "updated")
	return plan
}

type commented struct {
	commenting
	IgnoreMissing bool `arg:"ignore_missing" doc:"Succeed if no line matches, with or without a mark."`
}

func (c *commented) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	doc, err := c.readExisting(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	mark := regex.Escape(c.Char)
	unmarked := `^(?!\s*` + mark + `)`
	text, err := c.rewriteLines(doc, unmarked, func(line string) string { return c.Char + line })
	if err != nil {
		return states.Plan{}, err
	}
	if text != doc.text {
		return c.plan(doc, text, "Commented lines successfully"), nil
	}
	_, body := c.parts()
	body = strings.TrimSuffix(body, "$")
	if strings.HasSuffix(body, `\`) {
		body += "$"
	}
	done, doneErr := c.has(doc, mark, body)
	unreached, unreachedErr := c.has(doc, unmarked+`\s*`, body)
	switch err := errors.Join(doneErr, unreachedErr); {
	case err != nil || done:
		return states.Plan{Comment: "Pattern already commented"}, err
	case unreached:
		return states.Plan{}, errors.New("Expected commented lines not found")
	case c.IgnoreMissing:
		return states.Plan{Comment: "Pattern not found and ignore_missing set to True"}, nil
	}
	return states.Plan{}, fmt.Errorf("%s: Pattern not found", body)
}

type uncommented struct{ commenting }

func (u *uncommented) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	doc, err := u.readExisting(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	mark := regex.Escape(u.Char)
	text, err := u.rewriteLines(doc, mark+`\s*`, func(line string) string { return strings.TrimLeft(line, u.Char) })
	if err != nil {
		return states.Plan{}, err
	}
	if text != doc.text {
		return u.plan(doc, text, "Uncommented lines successfully"), nil
	}
	_, body := u.parts()
	done, doneErr := u.has(doc, `^[ \t]*`, body)
	unreached, unreachedErr := u.has(doc, mark+`[ \t]*`, body)
	switch err := errors.Join(doneErr, unreachedErr); {
	case err != nil || done:
		return states.Plan{Comment: "Pattern already uncommented"}, err
	case unreached:
		return states.Plan{}, errors.New("Expected uncommented lines not found")
	}
	return states.Plan{}, fmt.Errorf("%s: Pattern not found", u.Regex)
}

package cron

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// These are Salt's, so that a crontab which it wrote is taken over as it is.
const (
	marker         = "# Lines below here are managed by Salt, do not edit"
	identifierMark = "SALT_CRON_IDENTIFIER:"
	disabledMark   = "#DISABLED#"
)

// job is a line that runs a command, with the comments above it.
type job struct {
	// times is five fields, or one such as @reboot.
	times                        []string
	command, identifier, comment string
	disabled                     bool
	lines                        []string
}

func (j *job) special() bool { return len(j.times) == 1 }

// is matches by identifier, or by command for a job that has none.
func (j *job) is(identifier, command string) bool {
	if j.identifier == "" {
		return j.command == command
	}
	return j.identifier == identifier
}

func (j *job) render() []string {
	note := ""
	if j.comment != "" {
		note = " " + strings.ReplaceAll(j.comment, "\n", "\n# ")
	}
	if j.identifier != "" {
		note += " " + identifierMark + j.identifier
	}
	var lines []string
	if note != "" {
		lines = strings.Split("#"+note, "\n")
	}
	line := strings.Join(j.times, " ") + " " + j.command
	if j.disabled {
		line = disabledMark + line
	}
	return append(lines, line)
}

// parseJob reads a line under its comments. It returns nil if the line is not a job.
func parseJob(comments []string, line string) *job {
	j := &job{lines: append(comments, line)}
	rest, disabled := strings.CutPrefix(strings.TrimSpace(line), disabledMark)
	count := len(timeFields)
	if j.disabled = disabled; strings.HasPrefix(rest, "@") {
		count = 1
	}
	for range count {
		end := strings.IndexFunc(rest, unicode.IsSpace)
		if end < 0 {
			return nil
		}
		j.times, rest = append(j.times, rest[:end]), strings.TrimSpace(rest[end:])
	}
	j.command = rest
	texts := make([]string, len(comments))
	for i, comment := range comments {
		text, identifier, found := strings.Cut(strings.TrimLeft(comment, "# "), identifierMark)
		if texts[i] = text; found {
			texts[i], j.identifier = strings.TrimRight(text, " "), strings.TrimSpace(identifier)
		}
	}
	j.comment = strings.Join(texts, "\n")
	return j
}

// variable is a NAME=value line.
type variable struct{ name, text, line string }

func parseVariable(line string) (variable, bool) {
	name, text, found := strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	return variable{name, strings.TrimSpace(text), line}, found && name != "" && !strings.ContainsFunc(name, unicode.IsSpace)
}

// tab is a user's crontab. States share it, so they edit a copy.
type tab struct {
	user, text string
	// above is what people wrote above the marker; stray is what is below it, and neither job nor variable.
	above, stray []string
	variables    []variable
	jobs         []*job
}

func parseTab(user, text string) tab {
	t := tab{user: user, text: text, above: kit.Split(text)}
	at := slices.Index(t.above, marker)
	if at < 0 {
		return t
	}
	var comments []string
	for _, line := range t.above[at+1:] {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || line == marker {
			continue
		}
		if trimmed[0] == '#' && !strings.HasPrefix(trimmed, disabledMark) {
			comments = append(comments, line)
		} else if v, ok := parseVariable(line); ok {
			t.variables = append(t.variables, v)
		} else if j := parseJob(comments, line); j != nil {
			t.jobs, comments = append(t.jobs, j), nil
		} else {
			t.stray = append(t.stray, line)
		}
	}
	t.above, t.stray = t.above[:at], append(t.stray, comments...)
	return t
}

// String puts variables first and special jobs last, as Salt does.
func (t tab) String() string {
	lines := append(slices.Clone(t.above), marker)
	for _, v := range t.variables {
		lines = append(lines, v.line)
	}
	for _, special := range []bool{false, true} {
		for _, j := range t.jobs {
			if j.special() == special {
				lines = append(lines, j.lines...)
			}
		}
	}
	return kit.Join(append(lines, t.stray...))
}

// crontab names the user only if it must: none but root may.
func crontab(r *host.Reader, user, operand string) host.Command {
	if r.UserName(r.UID()) == user {
		return host.Argv("crontab", operand)
	}
	return host.Argv("crontab", "-u", user, operand)
}

// readTab asks crontab once, and again only after the user's spool file changes.
func readTab(ctx context.Context, r *host.Reader, user string) (tab, error) {
	if _, err := kit.User(r, user); err != nil {
		return tab{}, err
	}
	return host.FileMemo(r, "crontab of "+user, spoolFolder(r)+user, func() (tab, error) {
		if _, err := kit.Program(r, "crontab"); err != nil {
			return tab{}, err
		}
		var text strings.Builder
		list := crontab(r, user, "-l")
		list.Stdout = &text
		// Any other failure must not pass for an empty crontab, which would then be overwritten.
		if _, err := r.Ask(ctx, list); err != nil && !strings.Contains(err.Error(), "no crontab for") {
			return tab{}, fmt.Errorf("reading the crontab of %s: %w", user, err)
		}
		return parseTab(user, text.String()), nil
	})
}

const debianSpool = "/var/spool/cron/crontabs/"

func spoolFolder(r *host.Reader) string {
	if r.Exists(debianSpool) {
		return debianSpool
	}
	return "/var/spool/cron/"
}

// install has crontab check the text, and tell the daemon.
func install(user, text string) kit.Action {
	return func(ctx context.Context, w *host.Writer) error {
		command := crontab(w.Reader, user, "-")
		command.Stdin = strings.NewReader(text)
		return kit.Do(command)(ctx, w)
	}
}

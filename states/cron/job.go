package cron

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

// timeFields are a job's five, with the range that "random" picks from.
var timeFields = [...]struct {
	name      string
	low, high int
}{{"minute", 0, 59}, {"hour", 0, 23}, {"daymonth", 1, 28}, {"month", 1, 12}, {"dayweek", 0, 6}}

var specials = []string{"@reboot", "@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"}

// naming is the arguments that pick a job.
type naming struct {
	Name string `arg:"name,required" doc:"The command."`
	owner
	Identifier value.Value `arg:"identifier" doc:"What the job is known by, so that its command can change. The default is the command."`
	Special    string      `arg:"special" doc:"A schedule such as @reboot or @daily, in place of the five fields."`
}

func (n *naming) command() string { return strings.TrimSpace(n.Name) }

func (n *naming) identifier() string {
	switch n.Identifier {
	case nil, value.Bool(false):
		return n.command()
	case value.None:
		return ""
	}
	return strings.TrimSpace(value.String(n.Identifier))
}

func (n *naming) Validate() error {
	return cmp.Or(n.owner.Validate(), kit.Line("name", n.command()), kit.Line("identifier", n.identifier()))
}

func (n *naming) picks(j *job) bool { return j.is(n.identifier(), n.command()) }

type present struct {
	naming
	Minute    string  `arg:"minute" doc:"The minute, in cron's syntax. 'random' or LOW:HIGH picks one, once."`
	Hour      string  `arg:"hour" doc:"The hour, likewise."`
	DayMonth  string  `arg:"daymonth" doc:"The day of the month, likewise."`
	Month     string  `arg:"month" doc:"The month, likewise."`
	DayWeek   string  `arg:"dayweek" doc:"The day of the week, likewise."`
	Comment   *string `arg:"comment" doc:"A comment above the job."`
	Commented bool    `arg:"commented" doc:"Keep the job in the crontab, but switched off."`
}

func (p *present) fields() [len(timeFields)]string {
	return [...]string{p.Minute, p.Hour, p.DayMonth, p.Month, p.DayWeek}
}

func (p *present) Validate() error {
	for i, field := range p.fields() {
		if err := cmp.Or(kit.Word(timeFields[i].name, field), kit.Without("=@", timeFields[i].name, field)); err != nil {
			return err
		}
	}
	switch {
	case p.command() == "":
		return errors.New("argument 'name' must be a command")
	case p.Special != "" && !slices.Contains(specials, p.Special):
		return errors.New("argument 'special' must be one of " + strings.Join(specials, ", "))
	case p.Comment != nil && strings.Contains(*p.Comment, identifierMark):
		return errors.New("argument 'comment' must not contain " + identifierMark + " use identifier")
	}
	return p.naming.Validate()
}

func (p *present) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	t, err := readTab(ctx, env.Host, p.User)
	if kit.LacksUser(err) {
		return kit.OnTrust("Cron "+p.command()+" is set to be added", err), nil
	} else if err != nil {
		return states.Plan{}, err
	}
	change, current := added, &job{}
	at := slices.IndexFunc(t.jobs, p.picks)
	if at >= 0 {
		change, current = updated, t.jobs[at]
	}
	wanted := p.job(current)
	if at >= 0 && slices.Equal(wanted.render(), current.render()) {
		return kit.Settled("Cron %s already present", p.command()), nil
	}
	t.jobs = append(slices.DeleteFunc(slices.Clone(t.jobs), func(j *job) bool { return j == current }), wanted)
	return change.plan(t, "Cron", p.command()), nil
}

// job returns the wanted job as the next run will read it, keeping from current what the state leaves open.
func (p *present) job(current *job) *job {
	wanted := job{times: []string{p.Special}, command: p.command(), identifier: p.identifier(), comment: current.comment, disabled: p.Commented}
	if p.Comment != nil {
		wanted.comment = strings.ReplaceAll(*p.Comment, "\r", "")
	}
	if p.Special == "" {
		wanted.times = make([]string, len(timeFields))
		for i, field := range p.fields() {
			held := "*"
			if len(current.times) == len(timeFields) {
				held = current.times[i]
			}
			wanted.times[i] = choose(i, strings.ToLower(field), held)
		}
	}
	lines := wanted.render()
	return parseJob(lines[:len(lines)-1], lines[len(lines)-1])
}

// choose settles "random" or LOW:HIGH for one field. An earlier choice stands.
func choose(field int, wanted, held string) string {
	low, high := timeFields[field].low, timeFields[field].high
	if wanted == "random" {
		if held != "*" {
			return held
		}
	} else if _, err := fmt.Sscanf(wanted, "%d:%d", &low, &high); err != nil || min(low, high) < 0 || max(low, high) > timeFields[0].high {
		return wanted
	}
	low, high = min(low, high), max(low, high)
	if n, err := strconv.Atoi(held); err == nil && low <= n && n <= high {
		return held
	}
	return strconv.Itoa(low + rand.IntN(high-low+1))
}

type absent struct{ naming }

// picks takes a job with a special schedule only if the state gives that schedule, as Salt does.
func (a *absent) picks(j *job) bool {
	return a.naming.picks(j) && (a.Special == "" && !j.special() || j.times[0] == a.Special)
}

func (a *absent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	t, err := a.readForRemoval(ctx, env.Host)
	if !slices.ContainsFunc(t.jobs, a.picks) {
		return alreadyAbsent("Cron " + a.command()), err
	}
	t.jobs = slices.DeleteFunc(slices.Clone(t.jobs), a.picks)
	return removed.plan(t, "Cron", a.command()), nil
}

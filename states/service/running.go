package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// supervised is what service.running and service.dead share.
type supervised struct {
	named
	Enable    *kit.Switch `arg:"enable" doc:"Whether it starts at boot. Left alone if not given."`
	Pattern   string      `arg:"sig" doc:"With init scripts, a pattern for its process's command line, used in place of the script's status."`
	InitDelay float64     `arg:"init_delay" doc:"Seconds to wait after starting or stopping it."`
	NoBlock   bool        `arg:"no_block" doc:"Queue the job with systemd and do not wait for it."`
	Misspelt  value.Value `arg:"enabled" doc:"Refused: write enable."`
}

func (s *supervised) Validate() error {
	if s.Misspelt != nil {
		return fmt.Errorf(`Service %s uses non-existent option "enabled".  Perhaps "enable" option was intended?`, s.Name)
	}
	return s.named.Validate()
}

// settled plans for a service that is already running or dead, as wanted.
func (s *supervised) settled(system initSystem, now status, comment string) states.Plan {
	switch {
	case s.Enable != nil && !now.boot.satisfies(bool(*s.Enable)):
		return planBoot(system, s.Name, bool(*s.Enable), now)
	case now.stale:
		return states.Plan{
			Preview: "systemd is set to read the changed unit files of " + s.Name,
			Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
				return states.Outcome{Comment: comment}, systemctl(ctx, w, "daemon-reload")
			},
		}
	}
	return states.Plan{Comment: comment}
}

// order controls the service and then waits for init_delay.
func (s *supervised) order(ctx context.Context, w *host.Writer, system initSystem, order string) error {
	if err := system.control(ctx, w, order, s.Name, s.NoBlock); err != nil {
		return err
	}
	select {
	case <-time.After(time.Duration(s.InitDelay * float64(time.Second))):
		w.Forget()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// turn starts or stops the service, sees that it did, and then sets what happens at boot.
func (s *supervised) turn(ctx context.Context, w *host.Writer, system initSystem, up bool) (states.Outcome, error) {
	err := s.order(ctx, w, system, either(up, "start", "stop"))
	if err != nil && !errors.Is(err, errRefused) {
		return states.Outcome{}, err
	}
	now, statusErr := system.status(ctx, s.Name, s.Pattern)
	if statusErr != nil {
		return states.Outcome{}, statusErr
	}
	queued := s.NoBlock && w.Systemd() || now.own
	reached := err == nil && (now.running == up || queued)
	outcome := states.Outcome{Comment: either(up, "Started service "+s.Name, "Service "+s.Name+" was killed")}
	if reached {
		outcome.Changes = changed(s.Name, up)
	}
	if s.Enable != nil {
		boot, err := applyBoot(ctx, w, system, s.Name, bool(*s.Enable), now, either(reached == up, "running", "dead"))
		if err != nil {
			return outcome, err
		}
		outcome.Comment = boot.Comment
		if boot.Changes != nil {
			outcome.Changes = boot.Changes
		}
	}
	if !reached {
		return outcome, fmt.Errorf("Service %s failed to %s", s.Name, either(up, "start", "die"))
	}
	if up && s.InitDelay > 0 {
		outcome.Comment += fmt.Sprintf("\nDelayed return for %v seconds", s.InitDelay)
	}
	return outcome, nil
}

// reaction plans one order in answer to a watched change. verb is how comments name it.
func (s *supervised) reaction(system initSystem, now status, order, verb, done string) states.Plan {
	return states.Plan{
		Preview: "Service is set to be " + done,
		Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			if order == "start" && !w.Systemd() {
				// As in Salt, the script first clears what a dead process left. Many fail if there is nothing.
				_ = system.control(ctx, w, "stop", s.Name, false)
			}
			switch err := s.order(ctx, w, system, order); {
			case errors.Is(err, errRefused):
				return states.Outcome{Changes: changed(s.Name, false)}, fmt.Errorf("Failed to %s the service", verb)
			case err != nil:
				return states.Outcome{}, err
			case now.own && order != "reload":
				done = "will be " + done + " when this run has ended"
			}
			return states.Outcome{Comment: "Service " + done, Changes: changed(s.Name, true)}, nil
		},
	}
}

func changed(name string, to bool) *value.Dict { return value.DictOf(value.Pair(name, value.Bool(to))) }

type running struct {
	supervised
	Reload        bool `arg:"reload" doc:"Answer a watched change with a reload in place of a restart."`
	Force         bool `arg:"force" doc:"With reload, use force-reload."`
	Unmask        bool `arg:"unmask" doc:"Lift a mask on the unit first."`
	UnmaskRuntime bool `arg:"unmask_runtime" doc:"Lift a mask that lasts until reboot first."`
}

func (s *running) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	system, now, err := look(ctx, env, s.Name, s.Pattern)
	if err != nil {
		return states.Plan{}, err
	}
	if !now.exists {
		return s.awaited("started"), nil
	}
	plan := states.Plan{
		Preview: "Service " + s.Name + " is set to start",
		Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			return s.turn(ctx, w, system, true)
		},
	}
	// A oneshot unit that runs brine is still "activating".
	if now.running || now.own {
		plan = s.settled(system, now, "The service "+s.Name+" is already running")
	}
	for runtime, wanted := range []bool{s.Unmask, s.UnmaskRuntime} {
		if lift := (masking{named: s.named, Runtime: runtime == 1}); wanted && lift.isMasked(env.Host) {
			plan = preceded(plan, lift.plan())
		}
	}
	plan.Incidental = now.running
	return plan, nil
}

// preceded returns a plan that carries out first, and then main.
func preceded(main, first states.Plan) states.Plan {
	return states.Plan{
		Preview: strings.TrimSpace(main.Preview + main.Comment + "\n" + first.Preview),
		Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			before, err := first.Do(ctx, w)
			if err != nil {
				return before, err
			}
			outcome := states.Outcome{Comment: main.Comment}
			if main.Do != nil {
				outcome, err = main.Do(ctx, w)
			}
			if outcome.Changes == nil {
				outcome.Changes = before.Changes
			}
			outcome.Comment += "\n" + before.Comment
			return outcome, err
		},
	}
}

func (s *running) React(ctx context.Context, env *states.Env) (states.Plan, error) {
	system, now, err := look(ctx, env, s.Name, s.Pattern)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !now.exists:
		return states.Plan{Preview: "Service is set to be started", Do: func(context.Context, *host.Writer) (states.Outcome, error) {
			return states.Outcome{Changes: changed(s.Name, false)}, s.unavailable()
		}}, nil
	case !now.running:
		return s.reaction(system, now, "start", "start", "started"), nil
	case s.Reload && s.Force:
		return s.reaction(system, now, "force-reload", "forcefully reload", "forcefully reloaded"), nil
	case s.Reload:
		return s.reaction(system, now, "reload", "reload", "reloaded"), nil
	}
	return s.reaction(system, now, "restart", "restart", "restarted"), nil
}

type dead struct{ supervised }

func (s *dead) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	system, now, err := look(ctx, env, s.Name, s.Pattern)
	switch {
	case errors.Is(err, errNoInit) && s.Enable == nil:
		return states.Plan{Comment: "Running in OFFLINE mode. Nothing to do"}, nil
	case err != nil:
		return states.Plan{}, err
	case !now.exists:
		return states.Plan{Comment: s.unavailable().Message}, nil
	case !now.running && !now.unsettled:
		return s.settled(system, now, "The service "+s.Name+" is already dead"), nil
	}
	return states.Plan{
		Preview: "Service " + s.Name + " is set to be killed",
		Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			return s.turn(ctx, w, system, false)
		},
	}, nil
}

func (s *dead) React(ctx context.Context, env *states.Env) (states.Plan, error) {
	system, now, err := look(ctx, env, s.Name, s.Pattern)
	if err != nil && !errors.Is(err, errNoInit) {
		return states.Plan{}, err
	}
	if !now.running {
		return states.Plan{Comment: "Service is already stopped"}, nil
	}
	return s.reaction(system, now, "stop", "stop", "stopped"), nil
}

package service

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// atBoot is service.enabled and service.disabled.
type atBoot struct {
	named
	enable bool
}

func (s *atBoot) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	system, now, err := look(ctx, env, s.Name, "")
	switch {
	case err != nil:
		return states.Plan{}, err
	case !now.exists && s.enable:
		return s.awaited("enabled"), nil
	case !now.exists:
		return states.Plan{Comment: s.unavailable().Message}, nil
	}
	return planBoot(system, s.Name, s.enable, now), nil
}

func (s *atBoot) React(context.Context, *states.Env) (states.Plan, error) {
	return states.Plan{}, errors.New("Unable to trigger watch for service." + either(s.enable, "enabled", "disabled"))
}

const asDesired = "in the desired state"

func planBoot(system initSystem, name string, enable bool, now status) states.Plan {
	if now.boot.satisfies(enable) {
		return states.Plan{Comment: bootComment(name, "is already", enable, asDesired)}
	}
	return states.Plan{
		Preview: "Service " + name + " set to be " + either(enable, "enabled", "disabled"),
		Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			return applyBoot(ctx, w, system, name, enable, now, asDesired)
		},
	}
}

// applyBoot enables or disables a service if it has to. condition ends the comment.
func applyBoot(ctx context.Context, w *host.Writer, system initSystem, name string, enable bool, now status, condition string) (states.Outcome, error) {
	if now.boot.satisfies(enable) {
		return states.Outcome{Comment: bootComment(name, "is already", enable, condition)}, nil
	}
	if err := system.setBoot(ctx, w, name, enable); err != nil {
		return states.Outcome{}, fmt.Errorf("Failed when setting service %s to %s at boot: %w", name, either(enable, "start", "not start"), err)
	}
	return states.Outcome{Comment: bootComment(name, "has been", enable, condition), Changes: changed(name, true)}, nil
}

func bootComment(name, tense string, enable bool, condition string) string {
	return fmt.Sprintf("Service %s %s %s, and is %s", name, tense, either(enable, "enabled", "disabled"), condition)
}

// masking is service.masked and service.unmasked.
type masking struct {
	named
	Runtime bool `arg:"runtime" doc:"The mask that lasts until reboot, in place of the lasting one."`
	mask    bool
}

var errNoMasks = errors.New("Service masking not available on this minion")

func (s *masking) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	if _, found := env.Host.LookPath("systemctl"); !found {
		return states.Plan{}, errNoMasks
	}
	if s.isMasked(env.Host) == s.mask {
		return states.Plan{Comment: "Service " + s.Name + either(s.mask, " is", " was") + " already " + s.word(s.mask)}, nil
	}
	return s.plan(), nil
}

func (s *masking) word(masked bool) string {
	return either(s.Runtime, "runtime ", "") + either(masked, "masked", "unmasked")
}

func (s *masking) isMasked(h *host.Reader) bool {
	target, _ := h.Readlink(either(s.Runtime, "/run", "/etc") + "/systemd/system/" + unitName(s.Name))
	return target == "/dev/null"
}

func (s *masking) plan() states.Plan {
	changes := value.DictOf(value.Pair(s.word(true), value.DictOf(value.Pair("old", value.Bool(!s.mask)), value.Pair("new", value.Bool(s.mask)))))
	return states.Plan{
		Preview: "Service " + s.Name + " would be " + s.word(s.mask), Changes: changes,
		Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			if err := s.apply(ctx, w); err != nil {
				return states.Outcome{}, err
			}
			return states.Outcome{Comment: "Service " + s.Name + " was " + s.word(s.mask), Changes: changes}, nil
		},
	}
}

func (s *masking) apply(ctx context.Context, w *host.Writer) error {
	args := []string{either(s.mask, "mask", "unmask")}
	if s.Runtime {
		args = append(args, "--runtime")
	}
	return systemctl(ctx, w, append(args, "--", unitName(s.Name))...)
}

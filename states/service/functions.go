package service

import (
	"context"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

func functions() []states.Function {
	return []states.Function{
		states.Func("service.status", "Whether a service is running. A pattern gives an answer for each that matches.", statusArgs{}, isRunning),
		question("service.available", "Whether a service exists.", func(now status) bool { return now.exists }),
		question("service.missing", "Whether a service does not exist.", func(now status) bool { return !now.exists }),
		question("service.enabled", "Whether a service starts at boot.", func(now status) bool { return now.boot != bootOff }),
		question("service.disabled", "Whether a service does not start at boot.", func(now status) bool { return now.boot == bootOff }),
		command("service.start", "Starts a service.", "start"),
		command("service.stop", "Stops a service.", "stop"),
		command("service.restart", "Restarts a service.", "restart"),
		command("service.reload", "Has a service read its configuration again.", "reload"),
		command("service.force_reload", "Reloads a service, or restarts one that cannot reload.", "force-reload"),
		bootCommand("service.enable", "Has a service start at boot.", true),
		bootCommand("service.disable", "Keeps a service from starting at boot.", false),
		states.Func("service.mask", "Masks a systemd unit.", masking{mask: true}, setMask),
		states.Func("service.unmask", "Unmasks a systemd unit.", masking{}, setMask),
		states.Func("service.masked", "Whether a systemd unit is masked.", masking{},
			func(_ context.Context, c states.Caller, a *masking) (value.Value, error) {
				return value.Bool(a.isMasked(c.Host.Reader)), a.Validate()
			}),
		listing("service.get_enabled", "Lists the services that are set to start at boot.", func(now status) bool { return now.boot == bootOn }),
		listing("service.get_disabled", "Lists the services that do not start at boot.", func(now status) bool { return now.boot == bootOff }),
		listing("service.get_running", "Lists the services that are running.", func(now status) bool { return now.running }),
		states.Func("service.get_all", "Lists the services.", struct{}{},
			func(ctx context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
				names, err := list(ctx, c)
				return value.Strs(names), err
			}),
		states.Func("service.systemctl_reload", "Has systemd read all unit files again.", struct{}{},
			func(ctx context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
				return value.Bool(true), systemctl(ctx, c.Host, "daemon-reload")
			}),
	}
}

func (n *named) look(ctx context.Context, c states.Caller, pattern string) (initSystem, status, error) {
	if err := n.Validate(); err != nil {
		return nil, status{}, err
	}
	return look(ctx, &states.Env{Host: c.Host.Reader}, n.Name, pattern)
}

func list(ctx context.Context, c states.Caller) ([]string, error) {
	system, err := detect(c.Host.Reader, nil)
	if err != nil {
		return nil, err
	}
	return system.list(ctx)
}

func listing(name, doc string, wanted func(status) bool) states.Function {
	return states.Func(name, doc, struct{}{}, func(ctx context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
		names, err := list(ctx, c)
		var kept []string
		for _, name := range names {
			_, now, err := look(ctx, &states.Env{Host: c.Host.Reader}, name, "")
			if err != nil {
				return nil, err
			}
			if wanted(now) {
				kept = append(kept, name)
			}
		}
		return value.Strs(kept), err
	})
}

type statusArgs struct {
	named
	Pattern string `arg:"sig" doc:"With init scripts, a pattern for its process's command line."`
}

func isRunning(ctx context.Context, c states.Caller, a *statusArgs) (value.Value, error) {
	if !regex.IsGlob(a.Name) {
		now, err := a.ask(ctx, c, a.Pattern)
		return value.Bool(now.running), err
	}
	names, err := list(ctx, c)
	answers := value.NewDict(0)
	for _, name := range names {
		if regex.Glob(a.Name, name) {
			_, now, err := look(ctx, &states.Env{Host: c.Host.Reader}, name, "")
			if err != nil {
				return nil, err
			}
			answers.Set(name, value.Bool(now.running))
		}
	}
	return answers, err
}

func question(name, doc string, answer func(status) bool) states.Function {
	return states.Func(name, doc, named{}, func(ctx context.Context, c states.Caller, a *named) (value.Value, error) {
		now, err := a.ask(ctx, c, "")
		return value.Bool(answer(now)), err
	})
}

type commandArgs struct {
	named
	NoBlock bool `arg:"no_block" doc:"Queue the job with systemd and do not wait for it."`
}

func command(name, doc, order string) states.Function {
	return states.Func(name, doc, commandArgs{}, func(ctx context.Context, c states.Caller, a *commandArgs) (value.Value, error) {
		system, _, err := a.look(ctx, c, "")
		if err == nil {
			err = system.control(ctx, c.Host, order, a.Name, a.NoBlock)
		}
		return value.Bool(true), err
	})
}

func bootCommand(name, doc string, enable bool) states.Function {
	return states.Func(name, doc, named{}, func(ctx context.Context, c states.Caller, a *named) (value.Value, error) {
		system, _, err := a.look(ctx, c, "")
		if err == nil {
			err = system.setBoot(ctx, c.Host, a.Name, enable)
		}
		return value.Bool(true), err
	})
}

func setMask(ctx context.Context, c states.Caller, a *masking) (value.Value, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	return value.Bool(true), a.apply(ctx, c.Host)
}

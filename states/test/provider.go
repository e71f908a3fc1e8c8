package test

import (
	"context"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

type providerCall struct {
	Module string `arg:"module,required" doc:"The family, such as service or pkg."`
}

func provider(_ context.Context, caller states.Caller, call *providerCall) (value.Value, error) {
	facts := caller.Render.Grains()
	family := value.String(facts.Get("os_family"))
	switch {
	case call.Module == "service" && value.String(facts.Get("init")) == "systemd":
		return value.Str("systemd_service"), nil
	case call.Module == "service":
		return value.Str(map[string]string{"Debian": "debian_service", "RedHat": "rh_service"}[family]), nil
	case call.Module == "pkg":
		return value.Str(map[string]string{"Debian": "aptpkg", "RedHat": "yumpkg"}[family]), nil
	}
	for _, function := range caller.Render.Config().Functions {
		if strings.HasPrefix(function.Name, call.Module+".") {
			return value.Str(call.Module), nil
		}
	}
	return value.Str(""), nil
}

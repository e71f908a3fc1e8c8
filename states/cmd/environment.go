package cmd

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/states/host"
)

// loginTimeout bounds a user's profile, which that user can make hang.
const loginTimeout = time.Minute

// plainLocale leaves LANG and LC_ALL alone, as Salt does.
var plainLocale = []string{
	"LANGUAGE=C", "LC_ADDRESS=C", "LC_COLLATE=C", "LC_CTYPE=C", "LC_IDENTIFICATION=C", "LC_MEASUREMENT=C", "LC_MESSAGES=C",
	"LC_MONETARY=C", "LC_NAME=C", "LC_NUMERIC=C", "LC_PAPER=C", "LC_TELEPHONE=C", "LC_TIME=C",
}

// environment returns the variables to add, of which the last of a name wins.
func (s *settings) environment(ctx context.Context, w *host.Writer) ([]string, error) {
	var environ []string
	if s.ResetLocale == nil || *s.ResetLocale {
		environ = slices.Clone(plainLocale)
	}
	if s.Runas != "" {
		login, err := s.loginEnvironment(ctx, w)
		if err != nil {
			return nil, err
		}
		environ = append(environ, login...)
	}
	environ = append(environ, s.Env...)
	if s.PrependPath != "" {
		path, _ := w.Getenv("PATH")
		for _, entry := range environ {
			if later, ok := strings.CutPrefix(entry, "PATH="); ok {
				path = later
			}
		}
		environ = append(environ, "PATH="+s.PrependPath+":"+path)
	}
	return environ, nil
}

// loginEnvironment asks a login shell of the user what its profile exports.
func (s *settings) loginEnvironment(ctx context.Context, w *host.Writer) ([]string, error) {
	const mark = "\x00brine\x00" // the profile may print before it
	out, err := w.Query(ctx, host.Command{
		Args: []string{s.Shell, "-l", "-c", `printf '\0brine\0'; exec env -0`},
		User: s.Runas, OwnLocale: true, Timeout: loginTimeout,
	})
	_, listing, _ := strings.Cut(out.Stdout, mark)
	return slices.DeleteFunc(strings.Split(listing, "\x00"), func(entry string) bool {
		name, _, assigned := strings.Cut(entry, "=")
		return !assigned || name == "PWD" || name == "OLDPWD" || name == "SHLVL" || name == "_"
	}), err
}

// Package probe holds the execution functions that only report what another program says.
package probe

import (
	"context"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the functions of disk, nginx and git.
func Module() states.Module {
	return states.Module{Functions: []states.Function{
		states.Func("disk.usage", "Describes the space on each mounted file system, as df does.", struct{}{}, diskUsage),
		states.Func("disk.blkid", "Returns the tags of each block device, such as UUID and TYPE.", blkidArgs{}, blockDevices),
		states.Func("nginx.version", "Returns the version of the installed nginx.", struct{}{},
			func(ctx context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
				out, err := c.Host.Ask(ctx, host.Command{Args: []string{"nginx", "-v"}, MergeStderr: true})
				first, _, _ := strings.Cut(out, "\n")
				return value.Str(first[strings.LastIndexByte(first, '/')+1:]), err
			}),
		states.Func("git.current_branch", "Returns the branch that a clone has checked out, or HEAD.", cloneArgs{},
			func(ctx context.Context, c states.Caller, a *cloneArgs) (value.Value, error) {
				out, err := c.Host.Ask(ctx, host.Command{Args: []string{"git", "rev-parse", "--abbrev-ref", "HEAD"}, Dir: a.Folder, User: a.User})
				return value.Str(strings.TrimSpace(out)), err
			}),
	}}
}

type cloneArgs struct {
	Folder string `arg:"cwd,required" doc:"The clone's folder."`
	User   string `arg:"user" doc:"The user who runs git."`
}

func diskUsage(ctx context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
	// df fails if it cannot reach one file system, and still lists the others.
	out, err := c.Host.Query(ctx, host.Argv("df", "-Pk"))
	return parseUsage(out.Stdout), err
}

// parseUsage counts from the percentage, since the names on both sides may hold spaces.
func parseUsage(table string) *value.Dict {
	mounts := value.NewDict(0)
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		if at := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, "%") }); at > 3 {
			mounts.Set(strings.Join(words[at+1:], " "), kit.Texts("filesystem", strings.Join(words[:at-3], " "),
				"1K-blocks", words[at-3], "used", words[at-2], "available", words[at-1], "capacity", words[at]))
		}
	}
	return mounts
}

type blkidArgs struct {
	Device string `arg:"device" doc:"One device, if not all."`
	Token  string `arg:"token" doc:"Only devices with this tag, such as TYPE=ext4."`
}

func blockDevices(ctx context.Context, c states.Caller, a *blkidArgs) (value.Value, error) {
	argv := []string{"blkid"}
	if a.Device != "" {
		argv = append(argv, "--", a.Device)
	} else if a.Token != "" {
		argv = append(argv, "-t", a.Token)
	}
	out, err := c.Host.Query(ctx, host.Argv(argv...))
	devices := value.NewDict(0)
	for line := range strings.Lines(out.Stdout) {
		device, tags, _ := strings.Cut(line, ": ")
		words, err := shellquote.Split(tags)
		if err != nil {
			return nil, err
		}
		described := kit.Child(devices, device)
		for _, word := range words {
			name, text, _ := strings.Cut(word, "=")
			described.Set(name, value.Str(text))
		}
	}
	return devices, err
}

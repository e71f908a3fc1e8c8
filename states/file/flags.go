package file

import (
	"context"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
)

// settableFlags are the attributes that chattr can both set and clear.
const settableFlags = "aAcCdDijPsStTu"

// flagChange is how a file's attributes differ from the wanted ones.
type flagChange struct {
	old, wanted, add, remove string
}

func compareFlags(ctx context.Context, machine *host.Reader, path, wanted string) (flagChange, error) {
	resolved, err := machine.Resolve(path)
	if err != nil {
		return flagChange{}, err
	}
	listing, err := machine.Ask(ctx, host.Argv("lsattr", "-d", "--", resolved))
	old, _, _ := strings.Cut(listing, " ")
	c := flagChange{old: strings.ReplaceAll(old, "-", ""), wanted: wanted}
	for _, flag := range strings.Split(settableFlags, "") {
		if has, wants := strings.Contains(old, flag), strings.Contains(wanted, flag); wants && !has {
			c.add += flag
		} else if has && !wants {
			c.remove += flag
		}
	}
	return c, err
}

func (c flagChange) changes() *value.Dict {
	if c.add == "" && c.remove == "" {
		return nil
	}
	both := value.DictOf(value.Pair("old", value.Str(c.old)), value.Pair("new", value.Str(c.wanted)))
	return value.DictOf(value.Pair("attrs", both))
}

// setFlags looks again, since a file that was just replaced has lost its attributes.
func setFlags(ctx context.Context, w *host.Writer, path, wanted string, changes *value.Dict) error {
	c, err := compareFlags(ctx, w.Reader, path, wanted)
	if err != nil || c.changes() == nil {
		return err
	}
	command := []string{"chattr"}
	if c.add != "" {
		command = append(command, "+"+c.add)
	}
	if c.remove != "" {
		command = append(command, "-"+c.remove)
	}
	if path, err = w.Resolve(path); err != nil {
		return err
	}
	if _, err = w.Do(ctx, host.Argv(append(command, path)...)); err == nil {
		changes.Update(c.changes())
	}
	return err
}

package render

import (
	"cmp"
	"errors"
	"io/fs"
)

// HasPillarFile reports whether an environment's pillar roots have a file, SLS or not.
func (t *Tree) HasPillarFile(name, env string) (bool, error) {
	found, err := t.environment(cmp.Or(env, t.pinned, BaseEnv))
	if err == nil {
		_, err = found.pillar.find(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

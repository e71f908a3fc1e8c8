package inventory

import (
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// YAML returns the node's file, as Load reads it.
func (n *Node) YAML() (string, error) {
	file := value.NewDict(4)
	for _, field := range [][2]string{{"id", n.ID}, {"environment", n.Environment}, {"public_key", n.PublicKey}} {
		if field[1] != "" {
			file.Set(field[0], value.Str(field[1]))
		}
	}
	file.Set("grains", n.Grains)
	var text string
	// One key at a time, since the emitter would sort them and put the long list of grains before the id.
	for _, entry := range file.Entries() {
		dumped, err := yaml.Format(value.DictOf(entry), yaml.FlowOf(value.Bool(false)))
		if err != nil {
			return "", err
		}
		text += dumped + "\n"
	}
	return text, nil
}

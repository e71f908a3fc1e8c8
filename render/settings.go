package render

import (
	"time"

	"github.com/brine/brine/render/value"
)

// Settings is a repository's .brine.yaml.
type Settings struct {
	// States and Pillar list the roots. States is nil for the usual layout.
	States, Pillar []string
	Rollout        []Wave
	Rollback       bool
	// Operators are the public keys that can read every secret.
	Operators []string
}

// Wave is one step of a staged rollout: the nodes that match Target, or else a
// stable Percent of all nodes, wait Delay before they apply a new commit.
type Wave struct {
	Target  string
	Percent float64
	Delay   time.Duration
}

func readSettings(Branch) (Settings, error) { return Settings{Pillar: []string{"pillar"}}, nil }

func minionSettings(*value.Dict) (Settings, error) { return Settings{}, nil }

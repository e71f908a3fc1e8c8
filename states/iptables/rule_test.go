package iptables

import (
	"slices"
	"testing"

	"github.com/brine/brine/states/kit"
)

func TestArgumentsCannotBecomeOtherOptions(t *testing.T) {
	for _, refused := range [][2]string{
		{"M", "x"}, {"mo", "x"}, {"mod", "x"}, {"modprobe", "x"},
		{"syn", "--flush"}, {"syn", "'--flush'"}, {"log-uid", "--jump=a b"},
	} {
		if built, err := build(kit.Texts(refused[0], refused[1])); err == nil {
			t.Errorf("%q became the rule %q", refused, built.words)
		}
	}
	for _, taken := range [][3]string{
		{"m", "tcp", "-m"}, {"mode", "nth", "--mode"}, {"log-prefix", "-- dropped", "--log-prefix"}, {"comment", "-x", "--comment"},
	} {
		built, err := build(kit.Texts(taken[0], taken[1]))
		if err != nil || !slices.Equal(built.words[len(built.words)-2:], []string{taken[2], taken[1]}) {
			t.Errorf("%q became the rule %q: %v", taken[:2], built.words, err)
		}
	}
}

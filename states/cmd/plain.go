package cmd

import (
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/states/host"
)

// shellWords are the builtins and keywords of sh and bash. Some have a program of the same name that acts differently.
var shellWords = strings.Fields(`. : alias bg bind break builtin caller case cd chdir command compgen complete compopt continue coproc
	declare dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for function getopts hash help history
	if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return select set shift shopt source suspend
	test then time times trap true type typeset ulimit umask unalias unset until wait while`)

// plainWords returns the words of a line that the shell would only split and
// hand to a program, or nil. Like make, brine then leaves the shell out: starting
// it costs more than most such programs do.
func (s *settings) plainWords(machine *host.Reader, line string) []string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-+./:,@="
	words := strings.Fields(line)
	if strings.Trim(line, plain) != "" || len(words) == 0 || strings.Contains(words[0], "=") || slices.Contains(shellWords, words[0]) {
		return nil
	}
	// Another shell, or a start-up file named in the environment, could give the words any meaning.
	_, startup := machine.Getenv("BASH_ENV")
	if startup || s.Runas != "" || len(s.Env) > 0 || s.CleanEnv || !slices.Contains([]string{"sh", "dash", "bash"}, path.Base(s.Shell)) {
		return nil
	}
	return words
}

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errNoAnswer = errors.New("there was no answer; to be asked nothing, pass --yes")

// dialogue asks questions, and reads a line for each.
type dialogue struct {
	in  *bufio.Reader
	out io.Writer
}

func newDialogue(in io.Reader, out io.Writer) dialogue { return dialogue{bufio.NewReader(in), out} }

// ask returns the answer, or preset for an empty one. It fails on an interrupt or at the end of the input.
func (d dialogue) ask(ctx context.Context, question, preset string) (string, error) {
	fmt.Fprint(d.out, printable(question), " ")
	answer := make(chan string, 1)
	go func() {
		line, _ := d.in.ReadString('\n')
		answer <- line
	}()
	var line string
	select {
	case line = <-answer:
	case <-ctx.Done():
	}
	if line == "" {
		fmt.Fprintln(d.out)
		return "", cmp.Or(context.Cause(ctx), errNoAnswer)
	}
	return cmp.Or(strings.TrimSpace(line), preset), nil
}

// confirm takes anything but a yes for a no.
func (d dialogue) confirm(ctx context.Context, question string) (bool, error) {
	answer, err := d.ask(ctx, question+" [y/N]", "")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

package host

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// MaxOutput is how much of each stream a command's Output keeps: its start and its end.
const MaxOutput = 8 << 20

// lingerGrace is how long to wait for output that a background child may hold open.
const lingerGrace = 200 * time.Millisecond

// capture drains one stream of a command. It goes on discarding after finish,
// because closing the pipe would kill a background child that still writes.
type capture struct {
	done chan struct{}

	mu         sync.Mutex
	sink       io.Writer
	head, tail []byte
	total      int64
	finished   bool
}

// start starts the process with its streams captured. stderr is nil when merged.
func start(process *exec.Cmd, c Command) (stdout, stderr *capture, err error) {
	stdout, outPipe, err := newCapture(c.Stdout)
	if err != nil {
		return nil, nil, err
	}
	defer outPipe.Close()
	process.Stdout, process.Stderr = outPipe, outPipe
	if !c.MergeStderr {
		var errPipe *os.File
		if stderr, errPipe, err = newCapture(nil); err != nil {
			return nil, nil, err
		}
		defer errPipe.Close()
		process.Stderr = errPipe
	}
	return stdout, stderr, process.Start()
}

func newCapture(sink io.Writer) (*capture, *os.File, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	c := &capture{sink: sink, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		defer read.Close()
		_, _ = io.CopyBuffer(c, struct{ io.Reader }{read}, make([]byte, 4<<10))
	}()
	return c, write, nil
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.finished:
	case c.sink != nil:
		return c.sink.Write(p)
	default:
		c.total += int64(len(p))
		room := min(len(p), MaxOutput/2-len(c.head))
		c.head = append(c.head, p[:room]...)
		if c.tail = append(c.tail, p[room:]...); len(c.tail) > MaxOutput {
			c.tail = append(c.tail[:0], c.tail[len(c.tail)-MaxOutput/2:]...)
		}
	}
	return len(p), nil
}

func (c *capture) finish() string {
	if c == nil {
		return ""
	}
	select {
	case <-c.done:
	case <-time.After(lingerGrace):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	head, tail := c.head, c.tail[max(0, len(c.tail)-MaxOutput/2):]
	c.finished, c.head, c.tail = true, nil, nil
	if cut := c.total - int64(len(head)+len(tail)); cut > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, cut, tail)
	}
	return string(head) + string(tail)
}

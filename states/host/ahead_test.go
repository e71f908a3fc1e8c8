package host

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestLookingAheadNeverHidesAChange(t *testing.T) {
	folder, w := t.TempDir(), New(nil)
	paths := make([]string, 4*aheadBatch)
	for i := range paths {
		paths[i] = fmt.Sprint(folder, "/", i)
		must(t, os.WriteFile(paths[i], []byte("old"), 0o600))
	}
	alias := t.TempDir() + "/alias"
	must(t, os.Symlink(folder, alias))
	w.Expect(paths)
	for i, path := range paths {
		want, mode := "old", Mode(0o600)
		if i%10 == 9 {
			// What the other core would have seen by now.
			w.ahead.Load().reached.Store(int64(i - 2))
			w.ahead.Load().look(w.Reader, i, i+1, w.upheavals.Load())
			want, mode = "new", 0o640
			written := path
			if i%20 == 9 {
				written = fmt.Sprint(alias, "/", i)
			}
			must(t, w.WriteFile(written, strings.NewReader(want), Attrs{Mode: &mode}))
		}
		info, err := w.Glance(path)
		same, _ := w.Holds(path, strings.NewReader(want), 3)
		other, _ := w.Holds(path, strings.NewReader("odd"), 3)
		if err != nil || info.Mode != mode || !same || other {
			t.Errorf("%s: mode %s, holds its content %t, holds another %t (%v)", path, info.Mode, same, other, err)
		}
	}
	must(t, w.Close())
}

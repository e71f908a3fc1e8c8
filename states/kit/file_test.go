package kit_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

func TestEditKeepsWhatItDoesNotTouch(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{"in place", "a=1\nb=1\nc=1\nb=3\n", "a=1\nb=2\nc=1\n"},
		{"no final newline", "a=1", "a=1\nb=2\n"},
		{"mark and CRLF", "\ufeffb=1\r\na=1\r\n", "\ufeffb=2\na=1\r\n"},
		{"not UTF-8", "# caf\xe9\n\n", "# caf\xe9\n\nb=2\n"},
		{"empty", "", "b=2\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, path := host.New(nil), filepath.Join(t.TempDir(), "file")
			if err := os.WriteFile(path, []byte(c.before), 0o600); err != nil {
				t.Fatal(err)
			}
			file, err := kit.Read(w.Reader, path)
			if err != nil {
				t.Fatal(err)
			}
			if err := file.SaveAs(file.WithVariable("b", "2"), host.Attrs{Mode: new(host.Mode(0o644))})(t.Context(), w); err != nil {
				t.Fatal(err)
			}
			if got, _ := os.ReadFile(path); string(got) != c.after {
				t.Errorf("got %q, want %q", got, c.after)
			}
			if file, err = kit.Read(w.Reader, path); err != nil || file.Variable("b") != "2" || !file.Private() {
				t.Errorf("read again: %+v, %v; want b=2 and the old mode", file, err)
			}
		})
	}
}

func TestReadRefusesAHugeFile(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(file.Truncate(kit.MaxFileSize+1), file.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := kit.Read(host.New(nil).Reader, file.Name()); err == nil || !strings.Contains(err.Error(), "larger than 32 MB") {
		t.Errorf("got %v, want a refusal that names the limit", err)
	}
}

func TestChecksNameTheArgumentAndNotItsText(t *testing.T) {
	for _, c := range []struct {
		check     func(string, ...string) error
		good, bad string
	}{
		{kit.Line, "-a b", "secret\n"},
		{kit.Line, "", "secret\r"},
		{kit.Operand, "a -b", "-secret"},
		{kit.Word, "a#b", "secret b"},
		{kit.Word, "a", "#secret"},
		{kit.AccountName, "domain users", "secret,root"},
	} {
		if err := c.check("field", c.good); err != nil {
			t.Errorf("%q: %v", c.good, err)
		}
		if err := c.check("field", c.good, c.bad); err == nil || !strings.Contains(err.Error(), "'field'") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", c.bad, err)
		}
	}
}

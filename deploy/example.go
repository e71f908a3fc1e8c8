// Package deploy embeds the example repository. Its folder also holds the systemd
// units, the package recipe, the alert rules and the dashboards.
package deploy

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed example
var example embed.FS

// Example returns the files of a small repository, by path. `brine demo` runs it.
func Example() (map[string]string, error) { return filesOf(example, "example") }

//go:embed all:scaffold
var scaffold embed.FS

// Scaffold returns the files that `brine init` writes, by path.
func Scaffold() (map[string]string, error) { return filesOf(scaffold, "scaffold") }

func filesOf(embedded embed.FS, folder string) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(embedded, folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := embedded.ReadFile(path)
		files[strings.TrimPrefix(path, folder+"/")] = string(content)
		return err
	})
}

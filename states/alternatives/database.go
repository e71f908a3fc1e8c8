package alternatives

import (
	"slices"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const linkFolder = "/etc/alternatives/"

// databases are where Debian, Red Hat and SUSE keep a file for each link.
var databases = [...]string{"/var/lib/dpkg/alternatives/", "/var/lib/alternatives/", "/var/lib/rpm/alternatives/"}

// link is one file of the database.
type link struct {
	automatic bool
	path      string
	choices   []string
}

func (l link) offers(path string) bool { return slices.Contains(l.choices, path) }

// read returns the zero link if there is none. Like update-alternatives, it
// leaves out a choice whose file is gone.
func (n *named) read(r *host.Reader) (link, error) {
	for _, folder := range databases {
		file, err := kit.Read(r, folder+n.Name)
		if err != nil {
			return link{}, err
		}
		if len(file.Lines) > 1 {
			found := parse(file.Lines)
			found.choices = slices.DeleteFunc(found.choices, func(path string) bool { return !r.Exists(path) })
			return found, nil
		}
	}
	return link{}, nil
}

// parse reads the mode, the link, two lines for each follower and a blank line.
// Then each choice has its path, its priority and a line for each follower.
func parse(lines []string) link {
	found := link{automatic: lines[0] == "auto", path: lines[1]}
	blank := slices.Index(lines, "")
	if blank < 2 {
		return found
	}
	followers := (blank - 2) / 2
	for i := blank + 1; i < len(lines) && lines[i] != ""; i += 2 + followers {
		found.choices = append(found.choices, lines[i])
	}
	return found
}

// current returns what the link points at, or nothing.
func (n *named) current(r *host.Reader) string {
	target, _ := r.Readlink(linkFolder + n.Name)
	return target
}

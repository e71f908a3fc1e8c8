package archive

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

// listing is remembered between runs, so that checking needs no download.
type listing struct {
	// ID identifies the archive that was listed.
	ID string `json:"id"`
	// Unpacked is the one that the folder is taken to hold: the last that brine unpacked, or else the first that it saw.
	Unpacked string `json:"unpacked"`
	// Done says that brine itself unpacked this one.
	Done    bool     `json:"done"`
	Members []member `json:"members"`
}

func (s *extracted) listingKey() string {
	return "archive " + s.Name + " " + s.Source.Candidates[0].URL
}

func (s *extracted) list(ctx context.Context, machine *host.Reader, file *source.File) (listing, error) {
	known := host.Recall[listing](machine, s.listingKey())
	if known.ID != "" && file.Moves() && !s.UseETag && !s.Overwrite {
		return known, nil // as in Salt, an unverified URL is fetched once
	}
	id, err := file.ID(ctx)
	if err != nil || id == known.ID {
		return known, err
	}
	fresh := listing{ID: id, Unpacked: known.Unpacked}
	if known.ID == "" {
		fresh.Unpacked = id
	}
	content, err := file.Section(ctx, machine)
	if err != nil {
		return fresh, err
	}
	err = walk(s.Format, content, func(e entry) error {
		fresh.Members = append(fresh.Members, e.member)
		return nil
	})
	if err != nil {
		return fresh, fmt.Errorf("Unable to list contents of %s: %w", file.URL, err)
	}
	host.Remember(machine, s.listingKey(), fresh)
	return fresh, nil
}

// survey is how the target folder compares with an archive.
type survey struct {
	// names are the members as Salt reports them, and tops the first parts of their places.
	names, tops []string
	// scattered says that there is no single top-level folder.
	scattered bool
	missing   bool
	// mistyped lists the places that hold something of another kind.
	mistyped []string
}

func (s *extracted) survey(machine *host.Reader, members []member) (survey, error) {
	var found survey
	topFolders, seen, links := 0, map[string]bool{}, map[string]bool{}
	dotted := s.Options.strip == 0 // to Salt, "." is a top-level folder like any other
	for _, m := range members {
		place, err := s.Options.place(s.Format, m.Name)
		if err != nil {
			return found, err
		}
		if s.Format == "tar" && !s.Options.given {
			found.names = append(found.names, strings.TrimSuffix(m.Name, "/"))
		} else if place != "" {
			found.names = append(found.names, m.Name)
		}
		if place == "" {
			continue
		}
		dotted = dotted && strings.HasPrefix(m.Name, "./")
		for above := path.Dir(place); len(links) > 0 && above != "."; above = path.Dir(above) {
			if links[above] {
				return found, fmt.Errorf("the member %q lies behind a symlink, which could lead out of the target folder", m.Name)
			}
		}
		if m.Kind == symlink {
			links[place] = true
		}
		top, _, nested := strings.Cut(place, "/")
		if nested || m.Kind == folder {
			top += "/"
		}
		if !seen[top] {
			seen[top], found.tops = true, append(found.tops, top)
			if strings.HasSuffix(top, "/") {
				topFolders++
			}
			found.scattered = found.scattered || topFolders > 1 || !nested && m.Kind == regular
		}
		info, _ := machine.Lstat(path.Join(s.Name, place))
		if !info.Exists() {
			found.missing = true
		} else if info.IsDir() != (m.Kind == folder) || m.Kind != hardlink && info.IsLink() != (m.Kind == symlink) {
			found.mistyped = append(found.mistyped, place)
		}
	}
	found.scattered = found.scattered && !dotted
	return found, nil
}

// isNot reports whether the parts of owner that are given differ from these numbers.
func isNot(owner host.Attrs, uid, gid int) bool {
	return owner.UID != nil && *owner.UID != uid || owner.GID != nil && *owner.GID != gid
}

// misowned lists what is not the owner's, at and below each root, following no link.
// Links come first, as each is judged by who owns its target.
func misowned(machine *host.Reader, owner host.Attrs, roots []string) ([]string, error) {
	if owner.UID == nil && owner.GID == nil {
		return nil, nil
	}
	var links, wrong []string
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		name := path.Clean(queue[0])
		info, _ := machine.Lstat(name)
		switch {
		case !info.Exists() || !isNot(owner, info.UID, info.GID):
		case !info.IsLink():
			wrong = append(wrong, name)
		default:
			if _, granted, _ := machine.ReadlinkFor(name, owner); isNot(granted, info.UID, info.GID) {
				links = append(links, name)
			}
		}
		if !info.IsDir() {
			continue
		}
		children, err := machine.ReadDir(name)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			queue = append(queue, path.Join(name, child.Name()))
		}
	}
	return append(links, wrong...), nil
}

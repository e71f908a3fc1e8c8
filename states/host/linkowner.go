package host

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// trusts reports whether a user's links are followed wherever they lead.
func (r *Reader) trusts(uid int) bool { return uid == 0 || uid == r.euid }

// ReadlinkFor returns a link's target, and as much of attrs as the link, or a copy of it, may be given.
// Its owner stays if a new one would have brine follow it out of the present owner's reach.
func (r *Reader) ReadlinkFor(path string, attrs Attrs) (string, Attrs, error) {
	folder, err := r.Resolve(filepath.Dir(path))
	if err != nil {
		return "", attrs, err
	}
	var link Info
	target, err := readOwnedLink(filepath.Join(folder, filepath.Base(path)), &link)
	return target, r.grantable(folder, link, target, attrs), err
}

func (r *Reader) grantable(folder string, link Info, target string, attrs Attrs) Attrs {
	if attrs.UID == nil || r.trusts(link.UID) {
		return attrs
	}
	budget := maxLinks
	at, err := r.resolveFrom(folder, target, &budget)
	owner := r.nearestOwner(cmp.Or(at, "/"))
	unlocks := owner != link.UID && owner == *attrs.UID
	if r.trusts(*attrs.UID) {
		// Where .. leads can be changed later, by moving the link or a folder on its way.
		unlocks = owner != link.UID || slices.Contains(strings.Split(target, "/"), "..")
	}
	if unlocks || err != nil {
		attrs.UID = &link.UID
	}
	return attrs
}

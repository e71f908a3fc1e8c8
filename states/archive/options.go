package archive

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

// options is what brine understands of tar's and unzip's options. It unpacks
// archives itself, so that no member can leave the target.
type options struct {
	given bool
	strip int
	// members, if there are any, are the only ones to unpack.
	members, excludes                                                        []string
	flatten, noOwner, numericOwner, maskModes, touch, keepFiles, keepFolders bool
}

// harmless lists long options that change nothing about the result here.
var harmless = []string{
	"--verbose", "--gzip", "--gunzip", "--ungzip", "--bzip2", "--xz", "--zstd", "--auto-compress", "--extract", "--overwrite",
	"--preserve-permissions", "--same-permissions", "--same-owner", "--wildcards", "--warning",
}

func (o *options) DecodeArg(v value.Value) error {
	words, err := shellquote.Split(value.String(v))
	o.given = true
	switches := map[string]*bool{
		"--no-same-owner": &o.noOwner, "--numeric-owner": &o.numericOwner, "--no-same-permissions": &o.maskModes,
		"--touch": &o.touch, "--skip-old-files": &o.keepFiles, "--no-overwrite-dir": &o.keepFolders,
	}
	for i := 0; i < len(words) && err == nil; i++ {
		name, argument, joined := strings.Cut(words[i], "=")
		takesArgument := name == "--strip" || name == "--strip-components" || name == "--exclude"
		if takesArgument && !joined && i+1 < len(words) {
			i++
			argument = words[i]
		}
		switch {
		case name == "--exclude":
			o.excludes = append(o.excludes, argument)
		case takesArgument:
			if o.strip, err = strconv.Atoi(argument); err != nil || o.strip < 0 {
				err = fmt.Errorf("%s needs a number", name)
			}
		case switches[name] != nil:
			*switches[name] = true
		case i > 0 && !strings.HasPrefix(name, "-"): // only the first word can be letters with no dash
			o.members = append(o.members, words[i])
		case slices.Contains(harmless, name):
		case strings.Trim(strings.TrimPrefix(name, "-"), "xvfzjJapoq") == "":
			o.flatten = o.flatten || strings.Contains(name, "j")
			o.noOwner = o.noOwner || strings.Contains(name, "o")
		default:
			err = fmt.Errorf("brine does not support the option %s", name)
		}
	}
	return err
}

// place returns where below the target a member belongs, or "" if nowhere.
func (o *options) place(format, name string) (string, error) {
	parts := strings.FieldsFunc(name, func(c rune) bool { return c == '/' })
	if slices.Contains(parts, "..") {
		return "", fmt.Errorf("the member %q would leave the target folder", name)
	}
	if len(parts) <= o.strip || o.excluded(parts) || o.members != nil && !matchesStart(o.members, parts) {
		return "", nil
	}
	if o.flatten && format == "zip" { // to tar, j means bzip2
		if strings.HasSuffix(name, "/") {
			return "", nil
		}
		return parts[len(parts)-1], nil
	}
	if place := path.Join(parts[o.strip:]...); place != "." {
		return place, nil
	}
	return "", nil
}

// excluded matches each pattern against any run of a name's parts, as tar does.
func (o *options) excluded(parts []string) bool {
	for from := range parts {
		if matchesStart(o.excludes, parts[from:]) {
			return true
		}
	}
	return false
}

// matchesStart reports whether a pattern matches the name, or a folder above it.
func matchesStart(patterns, parts []string) bool {
	for _, pattern := range patterns {
		for to := 1; to <= len(parts); to++ {
			if regex.Glob(strings.TrimSuffix(pattern, "/"), strings.Join(parts[:to], "/")) {
				return true
			}
		}
	}
	return false
}

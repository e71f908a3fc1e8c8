package pip

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// requirement is one thing to install, as pip's command line or a requirements file spells it.
type requirement struct {
	text string
	// project is empty when only pip can tell what the text installs.
	project string
	// spelt is the project as the text names it.
	spelt       string
	constraints []string
}

var (
	plainRequirement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@.*|\(?((?:[<>=!~]=?=?\s*[\w.*+!-]+\s*,?\s*)*)\)?)$`)
	})
	versionParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+|[a-z]+`) })
)

func parseRequirement(text string) requirement {
	r := requirement{text: strings.TrimSpace(text)}
	spec, _, _ := strings.Cut(r.text, " --hash")
	if _, egg, found := strings.Cut(spec, "#egg="); found {
		spec, _, _ = strings.Cut(egg, "&")
	} else if strings.HasSuffix(spec, ".whl") {
		if parts := strings.Split(path.Base(spec), "-"); len(parts) > 1 {
			spec = parts[0] + "==" + parts[1]
		}
	}
	match := plainRequirement().FindStringSubmatch(strings.TrimSpace(spec))
	if match == nil || strings.HasSuffix(spec, ".tar.gz") || strings.HasSuffix(spec, ".zip") {
		return r
	}
	r.project, r.spelt = canonical(match[1]), strings.ReplaceAll(match[1], "_", "-")
	r.constraints = strings.FieldsFunc(strings.ReplaceAll(match[2], " ", ""), func(c rune) bool { return c == ',' })
	return r
}

// parseRequirements reads a requirements file. Options that install nothing are left out.
func parseRequirements(text string) []requirement {
	var all []requirement
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(strings.TrimPrefix(text, "\ufeff"))) {
		line, _, _ = strings.Cut(" "+line, " #")
		line = strings.TrimSpace(line)
		installs := slices.ContainsFunc([]string{"-r", "--requirement", "-e", "--editable"}, func(option string) bool { return strings.HasPrefix(line, option) })
		if line != "" && (installs || !strings.HasPrefix(line, "-")) {
			all = append(all, parseRequirement(line))
		}
	}
	return all
}

func canonical(project string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(project), func(c rune) bool { return c == '-' || c == '_' || c == '.' }), "-")
}

func (r requirement) metBy(installed releases) bool {
	found, present := installed[r.project]
	return present && !slices.ContainsFunc(r.constraints, func(constraint string) bool { return !allows(constraint, found.Version) })
}

func allows(constraint, version string) bool {
	bound := strings.TrimLeft(constraint, "<>=!~")
	operator := strings.TrimSuffix(constraint, bound)
	if !strings.Contains(bound, "+") {
		version, _, _ = strings.Cut(version, "+")
	}
	order := compareVersions(version, bound)
	if prefix, wild := strings.CutSuffix(bound, "*"); wild && strings.HasPrefix(version+".", prefix) {
		order = 0
	} else if wild {
		order = 1
	}
	switch operator {
	case "~=":
		return order >= 0 && strings.HasPrefix(version+".", bound[:strings.LastIndex(bound, ".")+1])
	case "!=":
		return order != 0
	}
	return strings.Contains(operator, [...]string{"<", "=", ">"}[order+1])
}

// compareVersions orders Python versions: 1.0.dev1 < 1.0a1 < 1.0rc1 < 1.0 == 1.0.0 < 1.0.post1.
func compareVersions(a, b string) int {
	releaseA, restA := splitVersion(a)
	releaseB, restB := splitVersion(b)
	return cmp.Or(slices.Compare(releaseA, releaseB), slices.Compare(restA, restB))
}

func splitVersion(version string) (release, rest []int) {
	stages := map[string]int{"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "c": -1, "rc": -1}
	for _, part := range versionParts().FindAllString(strings.TrimPrefix(strings.ToLower(version), "v"), -1) {
		number, err := strconv.Atoi(part)
		switch {
		case err != nil:
			rest = append(rest, cmp.Or(stages[part], math.MaxInt))
		case rest == nil:
			release = append(release, number)
		default:
			rest = append(rest, number)
		}
	}
	for len(release) > 0 && release[len(release)-1] == 0 {
		release = release[:len(release)-1]
	}
	return release, append(rest, 0)
}

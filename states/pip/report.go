package pip

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/source"
)

const requirementsMet = "Requirements were already installed."

// shown joins texts that may be URLs with credentials.
func shown(texts []string, separator string) string {
	safe := make([]string, len(texts))
	for i, text := range texts {
		safe[i] = source.Redact(text)
	}
	return strings.Join(safe, separator)
}

func (o *order) isUnmet(r requirement) bool {
	return slices.ContainsFunc(o.unmet, func(other requirement) bool { return other.text == r.text })
}

// kept has a line for each requirement that was met.
func (o *order) kept() string {
	var text strings.Builder
	for _, r := range o.wanted {
		if !o.isUnmet(r) {
			text.WriteString("Python package " + source.Redact(r.text) + " was already installed\n")
		}
	}
	return text.String()
}

func (s *installed) settled(o *order) string {
	switch {
	case len(s.Requirements) > 0:
		return requirementsMet
	case len(o.wanted) == 0:
		return "No packages to install provided"
	case s.Upgrade:
		return o.kept() + "All specified packages are already installed and up-to-date"
	}
	return o.kept() + "All specified packages are already installed"
}

func (s *installed) preview(o *order) string {
	switch {
	case len(s.Requirements) > 0:
		return "Requirements file '" + shown(s.Requirements, ", ") + "' will be processed."
	case len(o.wanted) > 1:
		return "Python package(s) set to be installed:\n" + shown(slices.Concat(s.packages(), s.Editable), "\n")
	}
	return "Python package " + source.Redact(o.wanted[0].text) + " is set to be installed"
}

// reportPackages names the packages that the state does, and not their dependencies.
func (s *installed) reportPackages(o *order, done effect, err error) (states.Outcome, error) {
	changes := value.NewDict(len(o.unmet))
	again := s.reinstalls() && err == nil
	for _, r := range o.wanted {
		switch now, there := done.after[r.project]; {
		case r.project == "" && (again || done.changed()):
			changes.Set(source.Redact(r.text)+"==???", value.Str("Installed"))
		case there && (again || now != done.before[r.project]):
			changes.Set(release{r.spelt, now.Version}.String(), value.Str("Installed"))
		}
	}
	if err != nil {
		var failed []string
		for _, r := range o.unmet {
			failed = append(failed, r.text)
		}
		return states.Outcome{Changes: changes}, fmt.Errorf("Failed to install packages: %s. %w", shown(failed, ","), err)
	}
	return states.Outcome{Comment: o.kept() + "All packages were successfully installed", Changes: changes}, nil
}

// reportFiles is the result of a state with requirements files or editable projects.
func (s *installed) reportFiles(done effect, err error) (states.Outcome, error) {
	changes, files := value.NewDict(2), shown(s.Requirements, ", ")
	var comments []string
	if files != "" && (done.changed() || s.reinstalls() && err == nil) {
		changes.Set("requirements", value.Bool(true))
		comments = append(comments, "Successfully processed requirements file "+files+".")
	} else if files != "" {
		comments = append(comments, requirementsMet)
	}
	switch {
	case err != nil && files != "":
		return states.Outcome{Changes: changes}, fmt.Errorf(`Unable to process requirements file "%s" %w`, files, err)
	case err != nil:
		return states.Outcome{}, fmt.Errorf("Unable to install from VCS checkout %s. %w", shown(s.Editable, ", "), err)
	case len(s.Editable) > 0:
		changes.Set("editable", value.Bool(true))
		comments = append(comments, "Package successfully installed from VCS checkout "+shown(s.Editable, ", ")+".")
	}
	return states.Outcome{Comment: strings.Join(comments, " "), Changes: changes}, nil
}

package pkg

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
)

type apt struct {
	host *host.Reader
	// arch is asked for only when a package names one.
	arch func() string
}

const dpkgStatus = "/var/lib/dpkg/status"

// exactNames stops apt from taking a name that it does not know for a regular expression.
const exactNames = "-oAPT::Cmd::Pattern-Only=true"

var aptFacts = facts{
	findOwner: "dpkg-query --search",
	listFiles: "dpkg-query --listfiles",
	sources: []string{
		"/etc/apt/sources.list", "/etc/apt/sources.list.d/*", "/etc/apt/trusted.gpg", "/etc/apt/trusted.gpg.d/*",
		"/etc/apt/keyrings/*", "/usr/share/keyrings/*", "/var/lib/dpkg/arch",
	},
	index:       []string{"/var/lib/apt/lists/*Packages*", "/var/lib/apt/lists/*Release"},
	preferences: []string{"/etc/apt/preferences", "/etc/apt/preferences.d/*", "/etc/apt/apt.conf.d/*"},
	locks:       []string{"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock"},
	environment: []string{
		"DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1",
	},
	extension: ".deb",
	notHeld:   "install",
}

func (apt) facts() *facts { return &aptFacts }

func (a apt) canonical(name string) string {
	if bare, arch, ok := strings.Cut(name, ":"); ok && (arch == "all" || arch == "any" || arch == a.arch()) {
		return bare
	}
	return name
}

func (a apt) database(context.Context) (*database, error) {
	return host.FileMemo(a.host, "dpkg database", dpkgStatus, func() (*database, error) {
		status, err := a.host.ReadFile(dpkgStatus)
		return parseDpkgStatus(string(status), a.arch()), err
	})
}

func parseDpkgStatus(text, nativeArch string) *database {
	db := newDatabase()
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var name, status, arch, version, provides string
		for line := range strings.SplitSeq(paragraph, "\n") {
			if line == "" || line[0] == ' ' {
				continue
			}
			switch field, content, _ := strings.Cut(line, ": "); field {
			case "Package":
				name = content
			case "Status":
				status = content
			case "Architecture":
				arch = content
			case "Version":
				version = content
			case "Provides":
				provides = content
			}
		}
		if arch != "" && arch != "all" && arch != nativeArch {
			name += ":" + arch
		}
		db.addDpkg(name, status, version, provides)
	}
	return db
}

// addDpkg files a package under its status, such as "hold ok installed".
func (d *database) addDpkg(name, status, version, provides string) {
	if strings.HasPrefix(status, "hold ") {
		d.held[name] = true
	}
	switch status[strings.LastIndexByte(status, ' ')+1:] {
	case "installed", "triggers-pending", "triggers-awaited":
		d.installed[name] = []string{version}
		for provided := range strings.SplitSeq(provides, ", ") {
			provided, _, _ = strings.Cut(provided, " ")
			d.provided[provided] = true
		}
	case "half-installed", "unpacked", "half-configured":
		d.broken[name] = []string{version}
	case "config-files":
		d.leftover[name] = []string{version}
	}
}

func (a apt) holds(ctx context.Context) (map[string]bool, error) {
	db, err := a.database(ctx)
	return db.held, err
}

func (a apt) inspect(ctx context.Context, file io.Reader) (string, error) {
	version, err := a.host.Ask(ctx, host.Command{Args: []string{"dpkg-deb", "--field", "-", "Version"}, Stdin: file})
	return strings.TrimSpace(version), err
}

func (a apt) refresh(ctx context.Context, _ repositories) (value.Value, error) {
	out, err := a.host.Query(ctx, host.Argv("apt-get", "-q", "update"))
	if err != nil || out.Code != 0 {
		return nil, cmp.Or(err, errors.New(strings.TrimSpace(out.Stderr)))
	}
	fates := value.NewDict(0)
	for line := range strings.Lines(out.Stdout) {
		word, index, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word, _, _ = strings.Cut(word, ":"); word {
		case "Get":
			index, _, _ = strings.Cut(index, " [")
			fates.Set(index, value.Bool(true))
		case "Ign", "Err":
			fates.Set(index, value.Bool(false))
		case "Hit":
			fates.Set(index, value.None)
		}
	}
	return fates, nil
}

func (r repositories) aptFlags() []string {
	if r.From == "" {
		return nil
	}
	return []string{"--target-release=" + r.From}
}

func (a apt) offers(ctx context.Context, names []string, r repositories) (map[string]offer, error) {
	policy, err := a.host.Ask(ctx, host.Argv(slices.Concat([]string{"apt-cache", "-q", exactNames}, r.aptFlags(), []string{"policy", "--"}, names)...))
	offers := map[string]offer{}
	name := ""
	for line := range strings.SplitSeq(policy, "\n") {
		current, words := offers[name], strings.Fields(strings.Replace(line, "***", "   ", 1))
		switch {
		case len(words) == 1 && line[0] != ' ':
			name = strings.TrimSuffix(line, ":")
			continue
		case len(words) == 2 && words[0] == "Candidate:" && words[1] != "(none)":
			current.candidate = words[1]
		// A version's line is indented by five columns, and those of its sources by more.
		case len(words) == 2 && strings.Index(line, words[0]) == len(" *** "):
			current.versions = append(current.versions, words[0])
		}
		offers[name] = current
	}
	return offers, err
}

func (a apt) upgrades(ctx context.Context, o *options, distribution bool) (map[string]string, error) {
	out, err := a.host.Ask(ctx, host.Argv(append(a.upgrade(o, distribution), "--simulate", "-oDir::Log::Planner=")...))
	upgrades := map[string]string{}
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "Conf" {
			upgrades[words[1]] = strings.TrimPrefix(words[2], "(")
		}
	}
	return upgrades, err
}

// aptGet starts a command that asks nothing. Its own wait covers a lock taken just after ours ended.
func aptGet(verb string) []string {
	return []string{"apt-get", "-q", "-y", exactNames, "-oDPkg::Lock::Timeout=60", verb}
}

func (o *options) aptFlags() []string {
	flags := o.repositories.aptFlags()
	add := func(wanted bool, more ...string) {
		if wanted {
			flags = append(flags, more...)
		}
	}
	add(o.ForceConfNew, "-oDPkg::Options::=--force-confnew")
	add(!o.ForceConfNew, "-oDPkg::Options::=--force-confold", "-oDPkg::Options::=--force-confdef")
	add(o.Recommends != nil && *o.Recommends, "--install-recommends")
	add(o.Recommends != nil && !*o.Recommends, "--no-install-recommends")
	add(o.OnlyUpgrade, "--only-upgrade")
	add(o.SkipVerify, "--allow-unauthenticated")
	add(o.ForceYes, "--force-yes")
	return flags
}

func (apt) install(targets []target, o *options) [][]string {
	command := append(aptGet("install"), o.aptFlags()...)
	if slices.ContainsFunc(targets, func(t target) bool { return t.again }) {
		command = append(command, "--reinstall")
	}
	if slices.ContainsFunc(targets, func(t target) bool { return t.version != "" }) {
		command = append(command, "--allow-downgrades")
	}
	return [][]string{append(command, aptOperands(targets)...)}
}

func aptOperands(targets []target) []string {
	operands := []string{"--"}
	for _, t := range targets {
		operands = append(operands, cmp.Or(t.path, spec{t.name, t.version}.String()))
	}
	return operands
}

func (apt) upgrade(o *options, distribution bool) []string {
	if distribution {
		return append(aptGet("dist-upgrade"), o.aptFlags()...)
	}
	return append(aptGet("upgrade"), o.aptFlags()...)
}

func (apt) remove(targets []target, purge bool) []string {
	if purge {
		return append(aptGet("purge"), aptOperands(targets)...)
	}
	return append(aptGet("remove"), aptOperands(targets)...)
}

func (apt) hold(names []string, hold bool) []string {
	if hold {
		return append([]string{"apt-mark", exactNames, "hold", "--"}, names...)
	}
	return append([]string{"apt-mark", exactNames, "unhold", "--"}, names...)
}

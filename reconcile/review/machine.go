package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/functions"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/jinja"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/catalog"
)

// placeholderMark begins the text that stands for a machine's answer. Nothing in
// a placeholder means anything to YAML or to a shell.
const placeholderMark = "MACHINE_"

// guess is a way to answer for a machine that is not there. What renders
// differently under two guesses depends on the machine.
type guess int

const (
	// present answers every question with yes, and gives placeholders for text.
	present guess = iota
	// absent answers with no instead.
	absent
	// numeric gives a number for text, which shows through filters such as int.
	numeric
)

// machine answers one node's calls, and remembers what they were.
type machine struct {
	guess guess
	// questioned says that some answer was a yes or a no.
	questioned bool
	// invented names the functions whose answer was made up.
	invented []string
}

type machineKey struct{}

func (m *machine) answering(ctx context.Context) context.Context {
	return jinja.WithChance(context.WithValue(ctx, machineKey{}, m), func(filter string) uint64 {
		m.invent(filter)
		if m.guess == numeric {
			return 1_234_567_890
		}
		return 1_000_000_000
	})
}

func (m *machine) invent(function string) {
	if !slices.Contains(m.invented, function) {
		m.invented = append(m.invented, function)
	}
}

// call is one call of a function that would look at the machine.
type call struct {
	*machine
	name  string
	given value.Args
}

// either answers a question.
func (c call) either(yes, no value.Value) value.Value {
	if c.questioned = true; c.guess == absent {
		return no
	}
	return yes
}

// text is a placeholder that differs with the arguments, so that a changed command shows.
func (c call) text() value.Value {
	if c.invent(c.name); c.guess == numeric {
		return value.Str("7")
	}
	sum := sha256.Sum256([]byte(value.Repr(value.NewList(c.given.Positional...)) + value.Repr(c.keywords())))
	return value.Str(fmt.Sprintf("%s%s_%x", placeholderMark, c.name, sum[:3]))
}

func (c call) keywords() *value.Dict {
	if c.given.Keywords == nil {
		return &value.Dict{}
	}
	return c.given.Keywords
}

func (c call) number() value.Value {
	if c.invent(c.name); c.guess == numeric {
		return value.Int(7)
	}
	return value.Int(1000)
}

func (c call) path() value.Value   { return value.Str("/" + value.String(c.text())) }
func (c call) list() value.Value   { return value.NewList(c.text()) }
func (c call) status() value.Value { return c.either(value.Int(0), value.Int(1)) }

// record is a dict with placeholders under some keys, and other entries.
func (c call) record(keys string, others ...value.Entry) value.Value {
	c.invent(c.name)
	fields := value.DictOf(others...)
	for key := range strings.FieldsSeq(keys) {
		fields.Set(key, c.text())
	}
	return fields
}

// shapes gives each function's answer the type that templates expect. Any other function gives text.
var shapes = []struct {
	functions string
	answer    func(call) value.Value
}{
	{`alternatives.check_exists alternatives.check_installed cmd.has_exec environ.has_value file.access file.check_hash file.contains
	  file.contains_glob file.contains_regex file.directory_exists file.file_exists file.is_blkdev file.is_chrdev file.is_fifo
	  file.is_hardlink file.is_link file.path_exists_glob file.search hosts.has_pair kmod.is_loaded locale.avail mount.is_mounted
	  pkg.upgrade_available service.available service.disabled service.enabled service.masked service.missing service.status
	  network.ping postgres.db_exists postgres.tablespace_exists postgres.user_exists timezone.zone_compare`,
		func(c call) value.Value { return c.either(value.Bool(true), value.Bool(false)) }},
	{"cmd.retcode cmd.script_retcode", call.status},
	{"pkg.version_cmp", func(c call) value.Value { return c.either(value.Int(1), value.Int(-1)) }},
	{"cmd.which cmd.which_bin", func(c call) value.Value { return c.either(c.path(), value.None) }},
	{"pkg.version pkg.latest_version pkg.available_version", func(c call) value.Value { return c.either(c.text(), value.Str("")) }},
	{"cp.get_file file.readlink alternatives.show_current alternatives.show_link sysctl.default_config", call.path},
	{"file.get_uid file.get_gid file.user_to_uid file.group_to_gid file.diskusage", call.number},
	{"file.get_mode", func(c call) value.Value { return value.Str("0" + value.String(c.number())) }},
	{`cmd.shells dig.A dig.AAAA dnsutil.A dnsutil.AAAA file.find file.readdir group.members hosts.get_alias kmod.mod_list locale.list_avail
	  network.ip_networks network.ip_networks6 network.subnets network.subnets6 service.get_all service.get_disabled service.get_enabled
	  service.get_running user.list_groups user.list_users cp.get_dir network.ifacestartswith`, call.list},
	{"group.getent network.default_route network.interface network.routes ssh.get_known_host_entries ssh.recv_known_host_entries user.getent",
		func(c call) value.Value { c.invent(c.name); return value.NewList() }},
	{`aliases.list_aliases cron.list_tab cron.ls environ.item environ.items hosts.list_hosts ini.get_ini ini.get_section mount.active
	  disk.blkid disk.usage mount.fstab mount.swaps network.interfaces pkg.list_pkgs pkg.list_repo_pkgs pkg.list_repos pkg.list_upgrades ssh.auth_keys
	  pkg.info_installed`,
		func(c call) value.Value { return c.record("") }},
	{"cmd.run_all cmd.exec_code_all cmd.script file.grep", func(c call) value.Value {
		return c.record("stdout stderr", value.Pair("retcode", c.status()), value.Pair("pid", c.number()))
	}},
	{"user.info", func(c call) value.Value {
		return c.either(c.record("name fullname passwd", value.Pair("home", c.path()), value.Pair("shell", c.path()),
			value.Pair("uid", c.number()), value.Pair("gid", c.number()), value.Pair("groups", c.list())), c.record(""))
	}},
	{"group.info", func(c call) value.Value {
		return c.either(c.record("name passwd", value.Pair("gid", c.number()), value.Pair("members", c.list())), c.record(""))
	}},
	{"network.connect", func(c call) value.Value {
		return c.record("comment", value.Pair("result", c.either(value.Bool(true), value.Bool(false))))
	}},
	{"network.get_route", func(c call) value.Value { return c.record("destination gateway interface source") }},
	{"pkg.file_list", func(c call) value.Value {
		return c.record("", value.Pair("errors", value.NewList()), value.Pair("files", c.list()))
	}},
	{"pkg.file_dict", func(c call) value.Value {
		return c.record("", value.Pair("errors", value.NewList()), value.Pair("packages", c.record("")))
	}},
	{"shadow.info", func(c call) value.Value { return c.record("name passwd lstchg min max warn inact expire") }},
	{"file.stats", func(c call) value.Value {
		return c.record("user group mode type target", value.Pair("size", c.number()), value.Pair("mtime", c.number()),
			value.Pair("uid", c.number()), value.Pair("gid", c.number()))
	}},
	{"http.query", func(c call) value.Value {
		return c.record("body text", value.Pair("status", value.Int(200)), value.Pair("dict", c.record("")))
	}},
}

// offlineFunctions is brine's table of functions, in which none reaches a machine, waits or varies.
var offlineFunctions = sync.OnceValue(func() []render.Function {
	answers := map[string]func(call) value.Value{}
	for _, shape := range shapes {
		for name := range strings.FieldsSeq(shape.functions) {
			answers[name] = shape.answer
		}
	}
	table := functions.All()
	for i, function := range table {
		table[i] = steady(function)
	}
	for _, function := range catalog.Registry().Bind(nil) {
		switch answer := answers[function.Name]; {
		case function.Name == "test.provider": // it reads only grains
		case answer != nil:
			function = answeredBy(function, answer)
		default:
			function = answeredBy(function, call.text)
		}
		table = append(table, function)
	}
	return table
})

func answeredBy(function render.Function, answer func(call) value.Value) render.Function {
	function.Call = func(ctx context.Context, _ *render.Renderer, given value.Args) (value.Value, error) {
		return answer(call{ctx.Value(machineKey{}).(*machine), function.Name, given}), nil
	}
	return function
}

// steady replaces the few functions that need no machine, but draw lots or wait.
func steady(function render.Function) render.Function {
	switch function.Name {
	case "random.get_str":
		return answeredBy(function, call.text)
	case "test.sleep":
		return answeredBy(function, func(call) value.Value { return value.Bool(true) })
	case "random.rand_int":
		seeded, unseeded := function.Call, answeredBy(function, call.number).Call
		function.Call = func(ctx context.Context, r *render.Renderer, given value.Args) (value.Value, error) {
			if value.IsNone(given.Keywords.Get("seed")) && (len(given.Positional) < 3 || value.IsNone(given.Positional[2])) {
				return unseeded(ctx, r, given)
			}
			return seeded(ctx, r, given)
		}
	}
	return function
}

// grainsOf returns a node's grains, with placeholders for those that are never exported.
func grainsOf(node inventory.Node) *grains.Grains {
	facts := grains.Fixed(node.Grains)
	if facts.Get("id") == nil {
		facts.Set("id", value.Str(node.ID))
	}
	for name := range strings.FieldsSeq("machine_id serialnumber uuid pid uid gid username groupname cwd path shell") {
		if facts.Get(name) == nil {
			facts.Set(name, value.Str(placeholderMark+name))
		}
	}
	for _, name := range []string{"fqdns", "systempath", "kernelparams"} {
		if facts.Get(name) == nil {
			facts.Set(name, value.NewList())
		}
	}
	return facts
}

package functions

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/grains"
)

func renderer(t *testing.T) *render.Renderer {
	t.Helper()
	files := fstest.MapFS{
		"pillar/top.sls":          {Data: []byte("base: {'*': [app]}")},
		"pillar/app.sls":          {Data: []byte("app: {db: {port: 5432}, hosts: [a]}\nboth: {p: 1}\nvault: sdb://x/y")},
		"salt/app/defaults.yaml":  {Data: []byte("\ufeffport: 80\r\n")},
		"salt/app/files/init.sls": {},
	}
	tree, err := render.OpenRepository("", func(string) (render.Branch, error) { return render.Branch{FS: files}, nil })
	if err != nil {
		t.Fatal(err)
	}
	facts, err := grains.Parse([]byte("{os_family: Debian, both: {g: 1}, ip_interfaces: {lo: [127.0.0.1], eth0: [10.0.0.10, 10.0.0.9, '::2']}}"))
	if err != nil {
		t.Fatal(err)
	}
	return render.New(render.Config{Tree: tree, ID: "web1", Grains: grains.Fixed(facts), Functions: All()})
}

func TestResults(t *testing.T) {
	for call, want := range map[string]string{
		"pillar.get('app:db', {'user': 'u'}, merge=true)":                       "{'user': 'u', 'port': 5432}",
		"pillar.get('app:hosts', ['z', 'a'], merge=true)":                       "['z', 'a']",
		"pillar.item('app:hosts:0', 'none')":                                    "{'app:hosts:0': 'a', 'none': ''}",
		"pillar.obfuscate('app:hosts')":                                         "{'app:hosts': ['<str>']}",
		"grains.filter_by({'b': {'x': 1}, 'Deb*': {'y': 2}}, base='b')":         "{'x': 1, 'y': 2}",
		"grains.get('ip_interfaces/lo/0', delimiter='/')":                       "127.0.0.1",
		"pillar.file_exists('app.sls')":                                         "True",
		"pillar.file_exists('none.sls')":                                        "False",
		"config.get('both')":                                                    "{'g': 1}",
		"config.get('both', merge='recurse')":                                   "{'p': 1, 'g': 1}",
		"defaults.get('app:port')":                                              "80",
		"defaults.update({'a': {'l': [2]}}, {'l': [1]})":                        "{'a': {'l': [1, 2]}}",
		"slsutil.findup('app/files', 'defaults.yaml')":                          "app/defaults.yaml",
		"slsutil.renderer(string='a: {{ n }}', n=1)":                            "{'a': 1}",
		"slsutil.banner(width=9, title='t', text='ab cd ef').split('\\n')[2:6]": "['#   t   #', '#       #', '# ab cd #', '# ef    #']",
		"cp.list_master_dirs(prefix='app')":                                     "['app', 'app/files']",
		"cp.get_file_str('salt://none')":                                        "False",
		"match.filter_by({'db*': 1, 'G@os_family:Debian': 2})":                  "2",
		"match.glob('db*', minion_id='db1')":                                    "True",
		"network.ip_addrs('eth*')":                                              "['10.0.0.9', '10.0.0.10']",
		"network.convert_cidr('10.0.0.9/255.255.255.0').broadcast":              "10.0.0.255",
		"network.reverse_ip('10.0.0.9')":                                        "9.0.0.10.in-addr.arpa",
		"hashutil.digest('a')":                                                  "0cc175b9c0f1b6a831c399e269772661",
		"random.rand_int(1, 1000, seed=42)":                                     "655",
		"random.get_str(3, 'x')":                                                "xxx",
		"file.join('a', '/b', 'c')":                                             "/b/c",
		"file.pardir()":                                                         "..",
		"sys.list_functions('mine')":                                            "['mine.delete', 'mine.flush', 'mine.get', 'mine.send', 'mine.update']",
	} {
		got, err := renderer(t).Template(t.Context(), render.Template{Text: "{{ salt." + call + " }}"})
		if got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", call, got, err, want)
		}
	}
}

func TestWhatIsShared(t *testing.T) {
	const template = `{% do salt.pillar.get('app:hosts').append('shared') %}` +
		`{% do salt.pillar.items().app.hosts.append('fresh') %}` +
		`{% set table = {'Debian': {} } %}{% set over = {'l': []} %}` +
		`{% do salt.grains.filter_by(table, merge=over).l.append(1) %}` +
		`{{ pillar.app.hosts }} {{ table }} {{ over }}`
	got, err := renderer(t).Template(t.Context(), render.Template{Text: template})
	if want := "['a', 'shared'] {'Debian': {'l': [1]}} {'l': []}"; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestRefusals(t *testing.T) {
	for call, want := range map[string]string{
		"pillar.keys('none')":                     "not found",
		"config.get('vault')":                     "sdb://",
		"grains.filter_by({}, merge=[1])":         "must be a dictionary",
		"defaults.merge(none, {})":                "in place",
		"slsutil.findup('../x', 'passwd')":        "not in the state tree",
		"slsutil.banner(width=3)":                 "room for text",
		"network.calc_net('10.0.0.1', '0.1.0.0')": "not an IPv4 or IPv6 network",
		"hashutil.digest('a', 'md5 }}')":          "not supported",
		"random.seed(0)":                          "cannot choose",
	} {
		_, err := renderer(t).Template(t.Context(), render.Template{Text: "{{ salt." + call + " }}"})
		if err == nil || !strings.Contains(render.Faults(err)[0].Message, want) {
			t.Errorf("%s: got %v, want %s", call, err, want)
		}
	}
}

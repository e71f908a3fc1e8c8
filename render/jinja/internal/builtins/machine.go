package builtins

import (
	"path"
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// addMachine adds the filters that look at the machine or the network. Each goes
// through the host's execution functions, so a host without those is safe from them.
func addMachine(t py.Table) {
	forward := func(name, function string) {
		t.Add(name, "* **", func(c py.Call) value.Value {
			return executeWith(c, function, value.Args{Positional: append([]value.Value{c.Self}, c.Args...), Keywords: c.Keywords})
		})
	}
	forward("which", "cmd.which")
	forward("file_hashsum", "file.get_hash")
	forward("http_query", "http.query")
	t.Add("get_uid", "", func(c py.Call) value.Value {
		return value.OrNone(c.MustDict(execute(c, "user.info", c.Self)).Get("uid"))
	})
	t.Add("is_empty", "", func(c py.Call) value.Value {
		return value.Bool(isFile(c) && !value.Truthy(c.MustDict(execute(c, "file.stats", c.Self)).Get("size")))
	})
	t.Add("is_text_file", "", func(c py.Call) value.Value { return value.Bool(isFile(c) && holdsText(c)) })
	t.Add("is_bin_file", "", func(c py.Call) value.Value { return value.Bool(isFile(c) && !holdsText(c)) })
	t.Add("list_files", "", func(c py.Call) value.Value { return value.Strs(listFiles(c, nil, c.Text())) })
	t.Add("dns_check", "port safe? ipv6?", dnsCheck)
}

func execute(c py.Call, function string, args ...value.Value) value.Value {
	return executeWith(c, function, value.Args{Positional: args})
}

func executeWith(c py.Call, function string, a value.Args) value.Value {
	if c.Functions == nil {
		panic(c.Errorf("needs the function %s, which is not available here", function))
	}
	return c.Outside(func() (value.Value, error) { return c.Functions(c.Context, function, c.Export(a)) })
}

func isFile(c py.Call) bool { return execute(c, "file.file_exists", c.Self).Truth() }

func holdsText(c py.Call) bool {
	content, _ := value.AsChars(execute(c, "file.read", c.Self, value.Bool(true)))
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}

func listFiles(c py.Call, files []string, name string) []string {
	files = append(files, name)
	if !execute(c, "file.directory_exists", value.Str(name)).Truth() {
		return files
	}
	for _, entry := range mapItems(c.Items(execute(c, "file.readdir", value.Str(name))), c.MustStr) {
		if entry != "." && entry != ".." {
			files = listFiles(c, files, path.Join(name, entry))
		}
	}
	return files
}

func dnsCheck(c py.Call) value.Value {
	if _, ok := parseAddress(c.Self); ok {
		return bracketed(c.Self)
	}
	function := "dnsutil.A"
	if c.Flag(2, false) {
		function = "dnsutil.AAAA"
	}
	found, _ := value.AsItems(execute(c, function, c.Self))
	if len(found) == 0 {
		panic(c.Errorf("DNS lookup of '%s' failed", c.Text()))
	}
	return bracketed(found[0])
}

package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/target"
	"github.com/brine/brine/render/value"
)

// rendering holds Salt's options for rendering, which .brine.yaml and a minion's configuration share.
type rendering struct {
	Renderer       string      `arg:"renderer"`
	JinjaEnv       jinjaEnv    `arg:"jinja_env"`
	JinjaSLSEnv    jinjaEnv    `arg:"jinja_sls_env"`
	TrimBlocks     bool        `arg:"jinja_trim_blocks"`
	LStripBlocks   bool        `arg:"jinja_lstrip_blocks"`
	AllowUndefined bool        `arg:"allow_undefined"`
	StateTop       string      `arg:"state_top"`
	AutoOrder      bool        `arg:"state_auto_order"`
	Nodegroups     nodegroups  `arg:"nodegroups"`
	PillarStrategy mergeMethod `arg:"pillar_source_merging_strategy"`
	MergeLists     bool        `arg:"pillar_merge_lists"`
	IncludesWin    bool        `arg:"pillar_includes_override_sls"`
	// Functions and the engine read these from Options.
	RaiseOnMissing bool `arg:"pillar_raise_on_missing"`
	FailHard       bool `arg:"failhard"`
}

func defaultRendering() rendering {
	return rendering{Renderer: "jinja|yaml", StateTop: "top.sls", AutoOrder: true, PillarStrategy: "smart"}
}

// folderOptions choose among the environments of plain folders.
type folderOptions struct {
	Saltenv           string   `arg:"saltenv|environment"`
	Pillarenv         string   `arg:"pillarenv"`
	PillarFromSaltenv bool     `arg:"pillarenv_from_saltenv"`
	TopStrategy       string   `arg:"top_file_merging_strategy"`
	TopSaltenv        string   `arg:"state_top_saltenv"`
	DefaultTop        string   `arg:"default_top"`
	EnvOrder          []string `arg:"env_order"`
}

// readMinionOptions takes from a minion's configuration what concerns rendering.
func (t *Tree) readMinionOptions(options *value.Dict) error {
	t.options, t.rendering, t.folders = options, defaultRendering(), folderOptions{DefaultTop: BaseEnv}
	for _, into := range []any{&t.rendering, &t.folders} {
		if _, err := args.Decode(into, value.Args{Keywords: options}); err != nil {
			return fmt.Errorf("minion configuration: %w", err)
		}
	}
	for _, name := range []string{"ext_pillar", "master_tops", "decrypt_pillar"} {
		if value.Truthy(options.Get(name)) {
			return fmt.Errorf("minion configuration: brine does not support %s, and without it the node would get other data than Salt gives it; remove the key", name)
		}
	}
	for _, name := range []string{"disabled_requisites", "global_state_conditions"} {
		if value.Truthy(options.Get(name)) {
			return fmt.Errorf("minion configuration: brine does not support %s, and without it other states would run than under Salt; remove the key", name)
		}
	}
	return nil
}

// mergeMethod is a value of pillar_source_merging_strategy.
type mergeMethod string

func (m *mergeMethod) DecodeArg(v value.Value) error {
	known := []string{"smart", "recurse", "overwrite", "aggregate", "list", "none"}
	if !slices.Contains(known, value.String(v)) {
		return fmt.Errorf("%s is not one of %s", value.Repr(v), strings.Join(known, ", "))
	}
	*m = mergeMethod(value.String(v))
	return nil
}

type nodegroups target.Groups

func (n *nodegroups) DecodeArg(v value.Value) error {
	groups, ok := v.(*value.Dict)
	if !ok {
		return fmt.Errorf("expected a dictionary of names and targets, not %s", value.Repr(v))
	}
	*n = make(nodegroups, groups.Len())
	for name, definition := range groups.All() {
		var words []string
		switch definition := definition.(type) {
		case value.Str:
			words = strings.Fields(string(definition))
		case *value.List:
			for _, item := range definition.Items {
				words = append(words, value.String(item))
			}
		default:
			return fmt.Errorf("node group '%s' is neither a target nor a list", value.String(name))
		}
		(*n)[value.String(name)] = words
	}
	return nil
}

// Options returns Salt's opts: the tree's options, over the defaults that
// templates are known to read.
func (r *Renderer) Options() *value.Dict { return r.options() }

func (r *Renderer) buildOptions() *value.Dict {
	options := value.NewDict(0)
	for _, pair := range [...][2]string{
		{"__cli", "salt-call"}, {"__role", "minion"}, {"file_client", "local"}, {"master", "salt"},
		{"user", "root"}, {"root_dir", "/"}, {"config_dir", "/etc/salt"}, {"conf_file", "/etc/salt/minion"},
		{"cachedir", "/var/cache/salt/minion"}, {"pki_dir", "/etc/salt/pki/minion"}, {"hash_type", "sha256"},
		{"renderer", "jinja|yaml"}, {"state_top", "top.sls"}, {"backup_mode", ""},
		{"top_file_merging_strategy", "merge"}, {"pillar_source_merging_strategy", "smart"},
	} {
		options.Set(pair[0], value.Str(pair[1]))
	}
	for _, name := range [...]string{"failhard", "pillar_merge_lists", "pillar_raise_on_missing"} {
		options.Set(name, value.Bool(false))
	}
	options.Set("nodegroups", value.NewDict(0))
	options.Set("local", value.Bool(true))
	options.Update(data.Clone(r.tree.options))
	options.Set("id", value.Str(r.config.ID))
	options.Set("test", value.Bool(r.config.Test))
	options.Set("saltenv", textOrNone(r.config.Saltenv))
	options.Set("pillarenv", textOrNone(r.config.Pillarenv))
	return options
}

func textOrNone(text string) value.Value {
	if text == "" {
		return value.None
	}
	return value.Str(text)
}

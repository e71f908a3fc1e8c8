package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// ownTop returns the sections that count in a repository. Only one branch's top
// file is read, so a push to another branch cannot change what a node is assigned.
func (t *topReader) ownTop(ctx context.Context, pinned string) topFile {
	var all topFile
	for _, file := range t.read(ctx, cmp.Or(pinned, BaseEnv)) {
		for _, section := range file {
			all = all.with(section, replaceEntry)
		}
	}
	if pinned == "" || len(all) == 0 {
		return all
	}
	if len(all) == 1 && all[0].env == BaseEnv {
		all[0].env = pinned
	}
	var others []string
	for _, section := range all {
		if section.env != pinned {
			others = append(others, section.env)
			t.r.config.Survey.unread(section, t.r.config.forPillar)
		}
	}
	if own := all.section(pinned); own != nil {
		return topFile{own}
	}
	t.report(all[0].at, fmt.Errorf("the top file has no section '%s' for this node's environment, only %s; add one, or make base its only section",
		pinned, strings.Join(others, ", ")))
	return nil
}

// stateTop returns the sections that assign states.
func (t *topReader) stateTop(ctx context.Context) topFile {
	tree, pinned := t.r.tree, t.r.config.Saltenv
	if tree.repository {
		return t.ownTop(ctx, pinned)
	}
	envs := tree.stateEnvs
	if only := cmp.Or(pinned, tree.folders.TopSaltenv); only != "" {
		envs = []string{only}
	} else if order := tree.folders.EnvOrder; len(order) > 0 {
		envs = order
	}
	files := make(map[string][]topFile, len(envs))
	for _, env := range envs {
		files[env] = t.read(ctx, env)
	}
	return onlySection(pinned, mergeTops(envs, files, &tree.folders))
}

// mergeTops applies top_file_merging_strategy to the top files of plain folders.
func mergeTops(envs []string, files map[string][]topFile, options *folderOptions) topFile {
	var merged topFile
	take := func(from string, join func(old, next *topEntry) *topEntry, wanted func(env string) bool) {
		for _, file := range files[from] {
			for _, section := range file {
				if wanted(section.env) {
					merged = merged.with(section, join)
				}
			}
		}
	}
	every := func(string) bool { return true }
	if options.TopStrategy != "merge_all" && options.TopStrategy != "same" {
		take(BaseEnv, replaceEntry, every)
	}
	for _, env := range envs {
		own := func(section string) bool { return section == env }
		switch {
		case options.TopStrategy == "merge_all":
			take(env, mergeEntries, every)
		case options.TopStrategy != "same":
			take(env, replaceEntry, func(section string) bool { return own(section) && merged.section(env) == nil })
		case len(slices.Concat(files[env]...)) == 0:
			take(options.DefaultTop, replaceEntry, own)
		default:
			take(env, replaceEntry, own)
		}
	}
	return merged
}

// pillarTop returns the sections that assign pillar, with their targets sorted by order.
func (t *topReader) pillarTop(ctx context.Context) topFile {
	top := t.pillarSections(ctx)
	for _, section := range top {
		slices.SortStableFunc(section.entries, func(a, b *topEntry) int { return cmp.Compare(a.order, b.order) })
	}
	return top
}

func (t *topReader) pillarSections(ctx context.Context) topFile {
	tree, pinned := t.r.tree, t.r.config.Pillarenv
	if tree.repository {
		return t.ownTop(ctx, pinned)
	}
	envs := tree.pillarEnvs
	if pinned != "" {
		envs = []string{pinned}
	} else if tree.rendering.PillarStrategy == "none" {
		envs = []string{t.r.Env()}
	}
	var merged topFile
	for _, env := range envs {
		for _, section := range slices.Concat(t.read(ctx, env)...) {
			merged = merged.with(section, replaceEntry)
		}
	}
	return onlySection(pinned, merged)
}

// onlySection keeps the section of env, or all of them if env is empty.
func onlySection(env string, top topFile) topFile {
	return slices.DeleteFunc(top, func(s *topSection) bool { return env != "" && s.env != env })
}

package functions

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

func matchFunctions() []render.Function {
	return []render.Function{
		idMatcher("compound", "Reports whether a compound expression selects this node."),
		idMatcher("glob", "Reports whether a glob matches the node's ID."),
		idMatcher("pcre", "Reports whether a regular expression matches the node's ID."),
		idMatcher("list", "Reports whether a list holds the node's ID."),
		idMatcher("ipcidr", "Reports whether the node has an address, or one in a network."),
		dataMatcher("grain", 'G', "Reports whether a grain matches a glob, as in os:Deb*."),
		dataMatcher("grain_pcre", 'P', "Reports whether a grain matches a regular expression."),
		dataMatcher("pillar", 'I', "Reports whether a pillar value matches a glob."),
		dataMatcher("pillar_pcre", 'J', "Reports whether a pillar value matches a regular expression."),
		render.Func("match.filter_by", "Returns the first entry of a table whose key selects this node.",
			matchFilterArgs{Default: value.Str("default")}, matchFilterBy),
		render.Func("match.search_by", "Lists the keys of a table whose targets select this node.", matchTable{}, matchSearchBy),
		render.Func("match.ifelse", "Takes targets and values in turn, and returns the value of the first that selects this node, or else the last argument.",
			ifElseArgs{}, matchIfElse),
	}
}

type targetArg struct {
	Target value.Value `arg:"tgt,required" doc:"The target."`
}

type asNode struct {
	ID string `arg:"minion_id" doc:"Match as if this were the node's ID."`
}

type idMatchArgs struct {
	targetArg
	asNode
}

type dataMatchArgs struct {
	targetArg
	Delimiter string `arg:"delimiter" doc:"What separates the parts of the target, if not a colon."`
}

func (n asNode) matches(ctx context.Context, r *render.Renderer, target value.Value, matcher string) (bool, error) {
	if n.ID != "" && n.ID != r.ID() {
		config := r.Config()
		config.ID = n.ID
		r = render.New(config)
	}
	expr := value.String(target)
	if items, ok := value.AsItems(target); ok {
		words, separator := make([]string, len(items)), " "
		for i, item := range items {
			words[i] = value.String(item)
		}
		if matcher == "list" {
			separator = ","
		}
		expr = strings.Join(words, separator)
	}
	return r.Match(ctx, expr, matcher)
}

func idMatcher(matcher, doc string) render.Function {
	return render.Func("match."+matcher, doc, idMatchArgs{}, func(ctx context.Context, r *render.Renderer, a *idMatchArgs) (value.Value, error) {
		matched, err := a.matches(ctx, r, a.Target, matcher)
		return value.Bool(matched), err
	})
}

func dataMatcher(matcher string, prefix rune, doc string) render.Function {
	return render.Func("match."+matcher, doc, dataMatchArgs{}, func(ctx context.Context, r *render.Renderer, a *dataMatchArgs) (value.Value, error) {
		expr, kind := value.String(a.Target), matcher
		if a.Delimiter != "" && a.Delimiter != data.Delimiter {
			// Only a compound expression can name a delimiter.
			expr, kind = fmt.Sprintf("%c%s@%s", prefix, a.Delimiter, expr), "compound"
		}
		matched, err := r.Match(ctx, expr, kind)
		return value.Bool(matched), err
	})
}

type matching struct {
	Matcher string `arg:"tgt_type" doc:"The kind of the targets, if not compound."`
	asNode
}

type matchTable struct {
	Table *value.Dict `arg:"lookup,required" doc:"The table."`
	matching
}

type mergeOverChoice struct {
	Merge      value.Value `arg:"merge" doc:"A dict to merge over the choice."`
	MergeLists bool        `arg:"merge_lists" doc:"Join lists while merging."`
}

type matchFilterArgs struct {
	matchTable
	mergeOverChoice
	Default value.Value `arg:"default" doc:"The key to choose if none selects the node."`
}

func matchFilterBy(ctx context.Context, r *render.Renderer, a *matchFilterArgs) (value.Value, error) {
	for target, choice := range a.Table.All() {
		if matched, err := a.matches(ctx, r, target, a.Matcher); err != nil {
			return nil, err
		} else if matched {
			return mergeIntoChoice(choice, a.Merge, a.MergeLists)
		}
	}
	return either(a.Table.GetKey(a.Default), value.None), nil
}

func matchSearchBy(ctx context.Context, r *render.Renderer, a *matchTable) (value.Value, error) {
	var keys []value.Value
	for key, entry := range a.Table.All() {
		targets, _ := value.AsItems(entry)
		for _, target := range targets {
			if matched, err := a.matches(ctx, r, target, a.Matcher); err != nil {
				return nil, err
			} else if matched {
				keys = append(keys, key)
			}
		}
	}
	if keys == nil {
		return value.None, nil
	}
	return value.NewList(keys...), nil
}

type ifElseArgs struct {
	Cases []value.Value `arg:"*" doc:"A target or a boolean, then its value, and so on; last, the fallback."`
	matching
	mergeOverChoice
}

func matchIfElse(ctx context.Context, r *render.Renderer, a *ifElseArgs) (value.Value, error) {
	if len(a.Cases)%2 == 0 {
		return nil, errors.New("ifelse needs an odd number of arguments: pairs of a target and a value, then a fallback")
	}
	cases := a.Cases
	for ; len(cases) > 1; cases = cases[2:] {
		holds, decided := cases[0].(value.Bool)
		if !decided {
			matched, err := a.matches(ctx, r, cases[0], a.Matcher)
			if err != nil {
				return nil, err
			}
			holds = value.Bool(matched)
		}
		if holds {
			return mergeIntoChoice(cases[1], a.Merge, a.MergeLists)
		}
	}
	return cases[0], nil
}

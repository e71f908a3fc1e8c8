package main

import (
	"errors"
	"strings"

	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// takeUnmask removes unmask= from a call's arguments, unless it is that of a service, which it is about.
func takeUnmask(function string, given value.Args) bool {
	if function == "state.single" || strings.HasPrefix(function, "service.") {
		return false
	}
	return given.Keywords.Delete("unmask") == value.Bool(true)
}

// maskResults masks a state run, and keeps a key of its own for each result.
func maskResults(secrets *mask.Set, results []*states.Result) []*states.Result {
	if secrets.Empty() {
		return results
	}
	shown, repeats := make([]*states.Result, len(results)), map[string]int{}
	for i, result := range results {
		shown[i] = result.Masked(secrets)
		chunk := shown[i].Chunk
		key := chunk.Key()
		if earlier := repeats[key]; earlier > 0 && strings.Contains(chunk.ID, mask.Stars) {
			chunk.ID = mask.Lengthen(chunk.ID, earlier)
		} else {
			chunk.Name = mask.Lengthen(chunk.Name, earlier)
		}
		repeats[key]++
	}
	return shown
}

// maskError masks an error's text, and keeps its exit code.
func maskError(secrets *mask.Set, err error) error {
	if err == nil || !secrets.Holds(err.Error()) {
		return err
	}
	masked := errors.New(secrets.Text(err.Error()))
	exit, hasCode := errors.AsType[exitError](err)
	if !hasCode {
		return masked
	}
	if exit.cause != nil {
		exit.cause = masked
	}
	return exit
}

// maskStrings hides every string of a whole pillar, since any of them may be a password.
func maskStrings(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Str, value.Markup, value.Bytes:
		return value.Str(mask.Stars)
	case *value.Dict:
		masked := v.Copy()
		for i, entry := range masked.Entries() {
			masked.Entries()[i].Value = maskStrings(entry.Value)
		}
		return masked
	}
	items, isList := value.AsItems(v)
	if !isList {
		return v
	}
	masked := value.NewList()
	for _, item := range items {
		masked.Items = append(masked.Items, maskStrings(item))
	}
	return masked
}

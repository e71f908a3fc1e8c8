package cron

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

type file struct {
	Source   source.Locations `arg:"name,required" doc:"The crontab's source: a salt:// or http(s):// URL, or a local path."`
	Hash     string           `arg:"source_hash" doc:"The source's hash, or the URL of a file of hashes."`
	HashName string           `arg:"source_hash_name" doc:"The name to look for in a file of hashes."`
	owner
	source.Templating
	Replace   bool        `arg:"replace" doc:"Replace a crontab that is not empty."`
	Variables *value.Dict `arg:"**"`
}

// content has plain line ends, since cron takes a carriage return for part of the command.
func (f *file) content(ctx context.Context, env *states.Env) (string, error) {
	spec := source.Spec{Source: f.Source, Hash: f.Hash, HashName: f.HashName}
	content, err := spec.Resolve(ctx, env, "")
	if err == nil {
		vars := kit.Texts("source", content.URL, "user", f.User)
		vars.Update(f.Variables)
		content, err = f.Render(ctx, env, content, vars)
	}
	var text string
	if err == nil {
		text, err = content.Text(ctx)
	}
	if err == nil {
		text, err = data.Text([]byte(text))
	}
	if err != nil {
		return "", fmt.Errorf("Unable to manage file: %w", err)
	}
	return kit.Join(kit.Split(strings.ReplaceAll(text, "\r\n", "\n"))), nil
}

func (f *file) Produce(ctx context.Context, env *states.Env) ([]states.Product, error) {
	text, err := f.content(ctx, env)
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return []states.Product{{Path: debianSpool + f.User, Open: open}}, err
}

func (f *file) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	t, err := readTab(ctx, env.Host, f.User)
	if err != nil || !f.Replace && t.text != "" {
		return kit.Settled("User %s already has a crontab. No changes made", f.User), err
	}
	text, err := f.content(ctx, env)
	if err != nil || text == t.text {
		return states.Plan{Comment: "Crontab for user " + f.User + " is in the correct state", Content: text}, err
	}
	diff := udiff.Unified("", "", cmp.Or(t.text, "\n"), text) // to Salt, an empty crontab has one line
	plan := kit.Act("Crontab for user "+f.User+" is set to be updated", "Crontab for user "+f.User+" was updated", kit.Texts("diff", diff),
		install(f.User, text).Or("Unable to update user %s crontab", f.User))
	plan.Content, plan.Private = text, true
	return plan, nil
}

package file

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

// inline is the arguments that give a file's content without a source.
type inline struct {
	Contents          value.Value `arg:"contents" doc:"The text, or a list of its lines."`
	ContentsPillar    []string    `arg:"contents_pillar" doc:"The pillar key that holds the text, or a list of keys to join."`
	ContentsGrains    []string    `arg:"contents_grains" doc:"The grain that holds the text, or a list of grains to join."`
	ContentsNewline   bool        `arg:"contents_newline" doc:"End the text with a newline. False strips the newlines at its end."`
	ContentsDelimiter string      `arg:"contents_delimiter" doc:"What separates the parts of a pillar or grain key."`
	AllowEmpty        bool        `arg:"allow_empty" doc:"False fails the state if the text is empty."`
}

// forms counts the arguments that give the text.
func (c *inline) forms() int {
	count := 0
	for _, given := range [...]bool{!value.IsNone(c.Contents), c.ContentsPillar != nil, c.ContentsGrains != nil} {
		if given {
			count++
		}
	}
	return count
}

// text returns the content, with every line ended by LF. Binary data is left as it is.
func (c *inline) text(ctx context.Context, env *states.Env) (string, error) {
	given, origin, err := c.value(ctx, env)
	if err != nil {
		return "", err
	}
	if !c.AllowEmpty && !given.Truth() {
		return "", fmt.Errorf("%s is empty, which allow_empty: False forbids", origin)
	}
	parts := texts(given)
	if len(parts) == 0 {
		return "", errors.New("the contents are an empty list; for an empty file, give ''")
	}
	if len(parts) == 1 && !utf8.ValidString(parts[0]) {
		return parts[0], nil
	}
	var lines []string
	for _, part := range parts {
		lines = append(lines, splitLines(part)...)
	}
	if !c.ContentsNewline {
		return strings.TrimRight(kit.Join(lines), "\n"), nil
	}
	return kit.Join(lines), nil
}

// value returns the data, and what messages call it.
func (c *inline) value(ctx context.Context, env *states.Env) (value.Value, string, error) {
	switch {
	case c.ContentsPillar != nil:
		pillar, err := env.Render.Pillar(ctx)
		if err != nil {
			return nil, "", err
		}
		found, err := c.lookUp(pillar, "Pillar", c.ContentsPillar)
		return found, "contents_pillar " + strings.Join(c.ContentsPillar, ", "), err
	case c.ContentsGrains != nil:
		found, err := c.lookUp(env.Render.Grains().All(), "Grain", c.ContentsGrains)
		return found, "contents_grains " + strings.Join(c.ContentsGrains, ", "), err
	}
	return c.Contents, "'contents'", nil
}

func (c *inline) lookUp(root *value.Dict, kind string, keys []string) (value.Value, error) {
	var parts []string
	for _, key := range keys {
		found := data.Traverse(root, key, c.ContentsDelimiter)
		switch {
		case found == nil:
			return nil, fmt.Errorf("%s %s does not exist", kind, key)
		case value.IsNone(found):
			return nil, fmt.Errorf("%s %s has no value", kind, key)
		case len(keys) == 1:
			return found, nil
		}
		parts = append(parts, texts(found)...)
	}
	return value.Str(strings.Join(parts, "\n")), nil
}

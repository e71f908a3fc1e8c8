package functions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

const maxBannerWidth = 10_000

func textFunctions() []render.Function {
	return []render.Function{
		render.Func("slsutil.banner", "Returns a comment in a box, for the top of a managed file.", bannerArgs{
			Width: 72, Comment: "#", Border: "#",
			// Salt's words, so that existing files do not change.
			Title: "THIS FILE IS MANAGED BY SALT - DO NOT EDIT",
			Text:  "The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.",
		}, banner),
		render.Func("status.time", "Returns the local time.", timeArgs{Format: "%A, %d. %B %Y %I:%M%p"},
			func(ctx context.Context, r *render.Renderer, a *timeArgs) (value.Value, error) {
				return evaluate(ctx, r, "none|strftime(a)", value.Str(a.Format))
			}),
	}
}

type timeArgs struct {
	Format string `arg:"format" doc:"A strftime format."`
}

type bannerArgs struct {
	Width   int      `arg:"width" doc:"The width of the box."`
	Comment string   `arg:"commentchar" doc:"What starts and ends each line."`
	Border  string   `arg:"borderchar" doc:"The character of the top and bottom lines."`
	Before  []string `arg:"blockstart" doc:"A line to put before the box."`
	After   []string `arg:"blockend" doc:"A line to put after the box."`
	Title   string   `arg:"title" doc:"The centred heading."`
	Text    string   `arg:"text" doc:"The body."`
	Newline bool     `arg:"newline" doc:"End with a newline."`
}

func banner(ctx context.Context, r *render.Renderer, a *bannerArgs) (value.Value, error) {
	left, right := strings.TrimRight(a.Comment, " \t"), strings.TrimSpace(a.Comment)
	inside := a.Width - utf8.RuneCountInString(left+right)
	if inside <= 2 || a.Width > maxBannerWidth {
		return nil, fmt.Errorf("a banner cannot be %d wide: it needs room for text, and at most %d columns", a.Width, maxBannerWidth)
	}
	border := a.Comment + strings.Repeat(fmt.Sprintf("%.1s", a.Border), inside) + right
	spacer := a.Comment + strings.Repeat(" ", max(0, a.Width-2*utf8.RuneCountInString(a.Comment))) + a.Comment
	lines := slices.Concat(a.Before, []string{border})
	for _, part := range [][2]string{{a.Title, "center"}, {a.Text, "ljust"}} {
		wrapped, err := evaluate(ctx, r, `(a|replace("\n", " ")|wordwrap(b)).splitlines()`, value.Str(part[0]), value.Int(inside-2))
		if err != nil {
			return nil, err
		}
		lines = append(lines, spacer)
		rows, _ := value.AsItems(wrapped)
		for _, row := range rows {
			if row, err = evaluate(ctx, r, "a."+part[1]+"(b)", row, value.Int(inside-2)); err != nil {
				return nil, err
			}
			lines = append(lines, left+" "+value.String(row)+" "+right)
		}
	}
	lines = slices.Concat(lines, []string{border}, a.After)
	if a.Newline {
		lines = append(lines, "")
	}
	return value.Str(strings.Join(lines, "\n")), nil
}

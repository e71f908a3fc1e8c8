package main

import (
	"fmt"
	"strings"

	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/reconcile/review"
)

const (
	// commentBudget keeps below the 65,536 characters of a comment on GitHub.
	commentBudget = 60_000
	// leastShare is what a group may use however many there are.
	leastShare = 2000
)

// diffMarkdown writes a pull-request comment. All text from the repository is inside code spans and blocks.
func diffMarkdown(d *review.Diff) string {
	var page strings.Builder
	fmt.Fprintf(&page, "### brine diff\n\n%s\n", diffSummary(d))
	for i, group := range d.Groups {
		share := max(leastShare, (commentBudget-page.Len())/(len(d.Groups)-i))
		heading := fmt.Sprintf("\n**%s**: %s\n\n", counted(len(group.Nodes), "node"), groupHeadline(group, codeSpan))
		section := heading + codeBlock(groupLines(group), share-len(heading))
		if page.Len()+len(section) > commentBudget {
			fmt.Fprintf(&page, "\n%s did not fit here. Run `brine diff` for all of it.\n", counted(len(d.Groups)-i, "more group"))
			break
		}
		page.WriteString(section)
	}
	return strings.TrimSuffix(page.String(), "\n")
}

func codeSpan(text string) string {
	text = printable(oneLine(text))
	fence := fenceFor(text, 1)
	return fence + " " + text + " " + fence
}

// codeBlock holds as many lines as fit in budget bytes, and counts the rest.
func codeBlock(lines []string, budget int) string {
	const longestLine, frame = 500, 100
	var body strings.Builder
	fence := "```"
	for i, line := range lines {
		line = printable(report.Clip(strings.TrimSuffix(line, "\r"), longestLine))
		longer := fenceFor(line, len(fence))
		if body.Len()+len(line)+2*len(longer)+frame > budget {
			fmt.Fprintf(&body, "@ %s; run brine diff for all of it\n", counted(len(lines)-i, "more line"))
			break
		}
		fence = longer
		body.WriteString(line + "\n")
	}
	return fence + "diff\n" + body.String() + fence + "\n"
}

// fenceFor returns at least that many backticks, and more than text has in a row.
func fenceFor(text string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

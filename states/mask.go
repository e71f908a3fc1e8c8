package states

import (
	"strings"

	"github.com/brine/brine/render/mask"
)

// PredictedDiff starts the diff in a comment that has one.
const PredictedDiff = "\nPredicted diff:\n"

// Masked returns the result as it may be shown. Its ID, name, comment and changes hold no secret.
func (r *Result) Masked(secrets *mask.Set) *Result {
	if secrets.Empty() {
		return r
	}
	shown, chunk := *r, *r.Chunk
	chunk.ID, chunk.Name, chunk.SLS = secrets.Text(chunk.ID), secrets.Text(chunk.Name), secrets.Text(chunk.SLS)
	comment, diff, hasDiff := strings.Cut(r.Comment, PredictedDiff)
	shown.Chunk, shown.Comment, shown.Changes = &chunk, secrets.Text(comment), secrets.Changes(r.Changes)
	if hasDiff {
		shown.Comment += PredictedDiff + secrets.Diff(diff)
	}
	return &shown
}

package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// mustWait reports whether a rollout delay holds a new tip back.
func (c *cycle) mustWait(ctx context.Context, tip *checkout) bool {
	c.position.RolledBack = nil
	// The delay is the commit in force's, so that a bad commit cannot waive its own.
	inForce, err := c.git.checkout(ctx, c.position.InForce, c.supervisor.Machine, c.preview)
	if err != nil {
		return false // there is nothing to heal from meanwhile
	}
	delay := c.delay(ctx, inForce)
	if delay == 0 {
		return false
	}
	now := time.Now().UTC()
	wait := c.position.Waiting
	if wait == nil {
		wait = &journal.Waiting{Wait: report.Wait{Since: now}}
	}
	if !within(tip.used, wait.Tip) {
		wait.Tip, wait.Commit = slices.Clone(tip.used), newCommit(tip.used, c.position.InForce)
		if digest := c.digest(ctx, tip); digest != wait.Digest {
			wait.Digest, wait.Until, wait.DelaySeconds = digest, now.Add(delay), delay.Seconds()
		}
	}
	// A clock that was set back must not make the wait longer than its delay.
	if latest := now.Add(delay); wait.Until.After(latest) {
		wait.Until = latest
	}
	if c.position.Waiting = wait; !now.Before(wait.Until) {
		return false
	}
	c.notice("%s", wait.Wait)
	return true
}

// delay is that of the first wave that has this node. A node in none goes with the slowest.
func (c *cycle) delay(ctx context.Context, inForce *checkout) time.Duration {
	var slowest time.Duration
	for _, wave := range inForce.settings().Rollout {
		member := percentile(c.ID) < wave.Percent
		if wave.Target != "" {
			var err error
			if member, err = inForce.renderer.Match(ctx, wave.Target, ""); err != nil {
				c.Log.Warn("cannot match a rollout wave", "target", wave.Target, "error", c.redact(err.Error()))
			}
		}
		if member {
			return wave.Delay
		}
		slowest = max(slowest, wave.Delay)
	}
	return slowest
}

// percentile places a node, for good, at a point from 0 up to 100.
func percentile(id string) float64 {
	const steps = 1_000_000
	sum := sha256.Sum256([]byte("rollout\x00" + id))
	return float64(binary.BigEndian.Uint64(sum[:])%steps) * 100 / steps
}

// digest identifies what a checkout renders to for this node: its states, in
// order, and the content that they take from the repository.
func (c *cycle) digest(ctx context.Context, tip *checkout) string {
	sum := sha256.New()
	for _, node := range tip.graph.Nodes {
		chunk := node.Chunk
		fmt.Fprintf(sum, "%q %s\n", chunk.Key(), value.AppendRepr(nil, chunk.Args))
		if err := writeContent(ctx, sum, tip.renderer, node); err != nil {
			// Content that cannot be told beforehand may differ with any commit.
			fmt.Fprintln(sum, tip.used)
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func writeContent(ctx context.Context, w io.Writer, renderer *render.Renderer, node *states.Node) error {
	producer, produces := node.State.(states.Producer)
	if !produces {
		if strings.Contains(value.String(node.Chunk.Args), "salt://") {
			return errors.ErrUnsupported
		}
		return nil
	}
	products, err := producer.Produce(ctx, &states.Env{Render: renderer, Chunk: node.Chunk})
	if err != nil {
		return err
	}
	for _, product := range products {
		content, err := product.Open()
		if err != nil {
			return err
		}
		digest, err := journal.Digest(content)
		if err = errors.Join(err, content.Close()); err != nil {
			return err
		}
		fmt.Fprintf(w, "%q %s\n", product.Path, digest)
	}
	return nil
}

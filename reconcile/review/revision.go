package review

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"strings"
	"sync"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/render"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/catalog"
)

// revision is one version of the repository, as the nodes would see it.
type revision struct {
	render.Branch
	repository *Repository
	env        string
	// origin is the commit that the change starts from.
	origin string

	// views holds a *view for each environment of a node, and texts the lines of files.
	views, texts sync.Map
	// digests holds those of large blobs, which most nodes share.
	digests sync.Map
}

// view is what the nodes of one environment share.
type view struct {
	tree   func() (*render.Tree, error)
	survey render.Survey
}

func (r *Repository) revision(ctx context.Context, name string, scope Scope) (*revision, error) {
	branch, err := r.branch(ctx, name)
	return &revision{Branch: branch, repository: r, env: scope.Env, origin: cmp.Or(branch.Commit, r.head())}, err
}

func (r *revision) view(ctx context.Context, env string) *view {
	shared, _ := r.views.LoadOrStore(env, &view{tree: sync.OnceValues(func() (*render.Tree, error) {
		return render.OpenRepository(env, func(wanted string) (render.Branch, error) {
			return r.open(ctx, cmp.Or(env, render.BaseEnv), wanted)
		})
	})})
	return shared.(*view)
}

// open returns what a node whose top files are in home finds in an environment.
// With no environment under review, the revision also stands for a branch that
// is where the change starts, and for one that the clone lacks.
func (r *revision) open(ctx context.Context, home, env string) (render.Branch, error) {
	if env == cmp.Or(r.env, home) {
		return r.Branch, nil
	}
	other, err := r.repository.branchOf(ctx, env)
	if r.env == "" && (errors.Is(err, gitsource.ErrNoCommit) || err == nil && other.Commit == r.origin) {
		return r.Branch, nil
	}
	return other, err
}

func (r *revision) has(file string) bool {
	_, err := fs.Stat(r.FS, file)
	return err == nil
}

// lines returns a file's lines, or none if it cannot be read.
func (r *revision) lines(file string) []string {
	known, ok := r.texts.Load(file)
	if !ok {
		text, _ := fs.ReadFile(r.FS, file) // the renderer reports that
		known = strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
		r.texts.Store(file, known)
	}
	return known.([]string)
}

// highstate is a node's states, under one guess at its machine.
type highstate struct {
	revision *revision
	machine  *machine
	secrets  standIns
	remarks  remarks
	// renderer is nil if the repository's settings are at fault.
	renderer *render.Renderer
	// graph holds what compiled in spite of the faults.
	graph  *states.Graph
	faults []*render.Error
}

func (r *revision) compile(ctx context.Context, node inventory.Node, guess guess) *highstate {
	h := &highstate{revision: r, machine: &machine{guess: guess}}
	view := r.view(ctx, node.Environment)
	tree, err := view.tree()
	var chunks []*render.Chunk
	if err == nil {
		h.renderer = render.New(render.Config{
			Tree: tree, ID: node.ID, Grains: grainsOf(node), Functions: offlineFunctions(),
			Decrypter: &h.secrets, Survey: &view.survey, Log: slog.New(&h.remarks),
		})
		chunks, err = h.renderer.Salvage(h.machine.answering(ctx))
	}
	h.graph, h.faults = catalog.Registry().Graph(chunks), render.Faults(err)
	return h
}

// remarks collects the renderer's warnings, which say where they apply.
type remarks []Finding

func (*remarks) Enabled(_ context.Context, level slog.Level) bool { return level == slog.LevelWarn }
func (r *remarks) WithAttrs([]slog.Attr) slog.Handler             { return r }
func (r *remarks) WithGroup(string) slog.Handler                  { return r }

func (r *remarks) Handle(_ context.Context, record slog.Record) error {
	var at render.Place
	var details []string
	record.Attrs(func(attr slog.Attr) bool {
		if place, ok := attr.Value.Any().(render.Place); ok {
			at = place
		} else {
			details = append(details, attr.String())
		}
		return true
	})
	if at.File != "" { // the others are a template's own calls of log.warning
		*r = append(*r, warning(at, "%s (%s)", record.Message, strings.Join(details, ", ")))
	}
	return nil
}

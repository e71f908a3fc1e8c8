package gitsource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	gitdaemon "github.com/go-git/go-git/v5/plumbing/transport/git"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/net/proxy"
)

// maxTransfer ends a fetch from a server that trickles.
const maxTransfer = 30 * time.Minute

var errSilent = errors.New("the server did not answer in time")

// remote is a repository to copy from.
type remote interface {
	list(ctx context.Context) (*Listing, error)
	// fetch returns, by name, the tips whose history is now in the store. It
	// passes over branches and commits that the remote does not have.
	fetch(ctx context.Context, into *store, r request) (map[string]string, error)
}

// request names branches to fetch, or one commit.
type request struct {
	branches []string
	commit   plumbing.Hash
	// search allows fetching every branch and tag to find the commit.
	search bool
	// haves are commits whose whole history the store holds.
	haves []plumbing.Hash
}

// network holds what every connection of a Source needs.
type network struct {
	auth Auth
	// home is the only server that is sent the token.
	home    address
	timeout time.Duration
}

func (n *network) remote(a address) remote {
	if a.local() {
		return localRemote{a.path}
	}
	return server{n, a}
}

// configureGoGit sets what go-git only offers as globals.
var configureGoGit = sync.OnceFunc(func() {
	// Azure DevOps insists on multi_ack.
	transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack}
	// The machine's ssh_config must not redirect a connection.
	gitssh.DefaultSSHConfig = nil
	proxy.RegisterDialerType(dialScheme, findDialer)
})

// server is a repository reached over ssh, http or git's own protocol.
type server struct {
	*network
	address address
}

// conversation is an open connection that has listed its refs.
type conversation struct {
	session transport.UploadPackSession
	refs    *packp.AdvRefs
	// heard postpones the timeout.
	heard func()
}

// talk connects and runs f, until the server has been silent for too long.
func (s server) talk(ctx context.Context, f func(context.Context, conversation) error) error {
	configureGoGit()
	ctx, stop := context.WithTimeoutCause(ctx, maxTransfer, errSilent)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(s.timeout, func() { cancel(fmt.Errorf("%w (%s)", errSilent, s.timeout)) })
	defer watchdog.Stop()

	session, err := s.connect(ctx)
	if err != nil {
		return s.explain(ctx, err)
	}
	defer func() { _ = session.Close() }()
	refs, err := session.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		refs, err = packp.NewAdvRefs(), nil
	}
	if err == nil {
		err = f(ctx, conversation{session, refs, func() { watchdog.Reset(s.timeout) }})
	}
	return s.explain(ctx, err)
}

// connect opens a session whose sockets close when ctx ends.
func (s server) connect(ctx context.Context) (transport.UploadPackSession, error) {
	switch s.address.scheme {
	case "ssh":
		return s.connectSSH(ctx)
	case "git":
		return s.connectDaemon(ctx)
	}
	return s.connectHTTP(ctx)
}

// connectDaemon dials in the background, as go-git dials git:// with no deadline.
func (s server) connectDaemon(ctx context.Context) (transport.UploadPackSession, error) {
	type dialed struct {
		session transport.UploadPackSession
		err     error
	}
	result := make(chan dialed)
	go func() {
		session, err := gitdaemon.DefaultClient.NewUploadPackSession(s.address.endpoint(), nil)
		select {
		case result <- dialed{session, err}:
		case <-ctx.Done():
			if err == nil {
				_ = session.Close()
			}
		}
	}()
	select {
	case d := <-result:
		return d.session, d.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s server) list(ctx context.Context) (*Listing, error) {
	listing := &Listing{Branches: map[string]string{}}
	err := s.talk(ctx, func(_ context.Context, c conversation) error {
		for name, hash := range c.refs.References {
			if branch, ok := branchName(name); ok {
				listing.Branches[branch] = hash.String()
			}
		}
		listing.Default = defaultBranch(c.refs, listing.Branches)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return listing, nil
}

func branchName(ref string) (string, bool) { return strings.CutPrefix(ref, "refs/heads/") }

// defaultBranch reads where HEAD points. A server that does not say is taken at
// its hash only if one branch has it: a guess could move a node to another branch.
func defaultBranch(refs *packp.AdvRefs, branches map[string]string) string {
	for _, symref := range refs.Capabilities.Get(capability.SymRef) {
		if branch, ok := strings.CutPrefix(symref, "HEAD:refs/heads/"); ok {
			return branch
		}
	}
	var candidates []string
	for branch, tip := range branches {
		if refs.Head != nil && tip == refs.Head.String() {
			candidates = append(candidates, branch)
		}
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}

func (s server) fetch(ctx context.Context, into *store, r request) (map[string]string, error) {
	var tips map[string]string
	err := s.talk(ctx, func(ctx context.Context, c conversation) error {
		tips = r.choose(c.refs)
		return c.download(ctx, into, hashes(maps.Values(tips)), r.haves)
	})
	return tips, err
}

// choose picks what to ask for among the advertised refs.
func (r request) choose(refs *packp.AdvRefs) map[string]string {
	tips := map[string]string{}
	for _, branch := range r.branches {
		if hash, ok := refs.References[plumbing.NewBranchReferenceName(branch).String()]; ok {
			tips[branch] = hash.String()
		}
	}
	switch {
	case r.commit.IsZero():
	case refs.Capabilities.Supports(capability.AllowReachableSHA1InWant),
		slices.Contains(slices.Collect(maps.Values(refs.References)), r.commit):
		tips[r.commit.String()] = r.commit.String()
	case r.search:
		for name, hash := range refs.References {
			if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
				tips[name] = hash.String()
			}
		}
	}
	return tips
}

// download fetches the full history of wants, less what haves cover.
func (c conversation) download(ctx context.Context, into *store, wants, haves []plumbing.Hash) error {
	wants = slices.DeleteFunc(wants, func(want plumbing.Hash) bool { return slices.Contains(haves, want) })
	if len(wants) == 0 {
		return nil
	}
	ask := packp.NewUploadPackRequestFromCapabilities(c.refs.Capabilities)
	ask.Wants, ask.Haves = wants, haves
	response, err := c.session.UploadPack(ctx, ask)
	if err != nil {
		return err
	}
	defer func() { _ = response.Close() }()
	var pack io.Reader = progress{response, c.heard}
	switch {
	case ask.Capabilities.Supports(capability.Sideband64k):
		pack = sideband.NewDemuxer(sideband.Sideband64k, pack)
	case ask.Capabilities.Supports(capability.Sideband):
		pack = sideband.NewDemuxer(sideband.Sideband, pack)
	}
	return into.addPack(pack)
}

// progress tells a watchdog of each read.
type progress struct {
	io.Reader
	heard func()
}

func (p progress) Read(buffer []byte) (int, error) {
	defer p.heard()
	return p.Reader.Read(buffer)
}

// Package source finds the content that states name: salt:// URLs, local
// paths, file:// and http(s) URLs, lists of them, their hashes and templates.
// Content streams, and none is handed out before its hash has been checked.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// ErrNone is the error of a list in which no source exists.
var ErrNone = errors.New("none of the specified sources were found")

// ErrNeedsMachine is the error of a local or remote source in lint and diff,
// which read only the repository.
var ErrNeedsMachine = errors.New("the source is outside the repository")

// Spec is the arguments that name a source. A state embeds it.
type Spec struct {
	Source     Locations `arg:"source" doc:"A salt://, file:// or http(s):// URL, or a local path. Of a list, the first that exists is used."`
	Hash       string    `arg:"source_hash" doc:"The source's hash, bare or as sha256=..., or the URL or path of a file of hashes."`
	HashName   string    `arg:"source_hash_name" doc:"The name to look for in a file of hashes."`
	SkipVerify bool      `arg:"skip_verify" doc:"Accept a download without checking a hash. It is then fetched on every run."`
	UseETag    bool      `arg:"use_etag" doc:"Accept a download that has no source_hash. It is then fetched on every run."`
	VerifySSL  *bool     `arg:"verify_ssl" doc:"False accepts any TLS certificate."`

	// CheckTracked holds a salt:// source to source_hash too, as archive.extracted does.
	CheckTracked bool
}

// Location is one candidate for a source, with the hash that a list gives it.
type Location struct {
	URL, Hash string
}

// Locations is a `source` argument: a URL, or a list of URLs and {URL: hash} pairs.
type Locations struct {
	Candidates []Location
	// listed candidates are skipped when they do not exist.
	listed bool
}

// At returns the Locations of one URL.
func At(url string) Locations { return Locations{Candidates: []Location{{URL: url}}} }

// Given reports whether there is any candidate.
func (l Locations) Given() bool { return len(l.Candidates) > 0 }

// DecodeArg reads the argument.
func (l *Locations) DecodeArg(v value.Value) error {
	if !v.Truth() {
		return nil
	}
	var items []value.Value
	if items, l.listed = value.AsItems(v); !l.listed {
		items = []value.Value{v}
	}
	for _, item := range items {
		var hash string
		if pair, ok := item.(*value.Dict); ok && pair.Len() == 1 {
			entry := pair.Entries()[0]
			if item = entry.Key; entry.Value.Truth() {
				hash = value.String(entry.Value)
			}
		}
		url, err := args.Text(item)
		if err != nil {
			return err
		}
		l.Candidates = append(l.Candidates, Location{url, hash})
	}
	return nil
}

// Find returns the file at one URL or path, and asks for no hash.
func Find(env *states.Env, url string) (*File, error) {
	switch {
	case strings.HasPrefix(url, "salt://"):
		return inRepository(env, url)
	case env.Host == nil:
		return nil, ErrNeedsMachine
	case IsRemote(url):
		return &File{URL: Redact(url), machine: env.Host, download: &download{url: url}}, nil
	case strings.Contains(url, "://") && !strings.HasPrefix(url, "file://"):
		return nil, fmt.Errorf("the source %s has a scheme that brine lacks: use salt://, file://, http:// or https://", Redact(url))
	}
	return onMachine(env.Host, url)
}

// Read returns the text at one URL or path, and asks for no hash.
func Read(ctx context.Context, env *states.Env, url string) (string, error) {
	file, err := Find(env, url)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return file.Text(ctx)
}

// Resolve picks the source and reads its hash, but downloads no content.
// destination is the path that a file of hashes may list it under, or "".
func (s *Spec) Resolve(ctx context.Context, env *states.Env, destination string) (*File, error) {
	for _, candidate := range s.Source.Candidates {
		file, err := s.find(env, candidate.URL)
		if s.Source.listed && (errors.Is(err, fs.ErrNotExist) || err == nil && !file.answers(ctx)) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return file, s.expectHash(ctx, env, file, cmp.Or(candidate.Hash, s.Hash), destination)
	}
	return nil, ErrNone
}

func (s *Spec) find(env *states.Env, url string) (*File, error) {
	file, err := Find(env, url)
	if err == nil && file.download != nil {
		file.download.insecure = s.VerifySSL != nil && !*s.VerifySSL
	}
	return file, err
}

// expectHash tells file what its content must hash to. As in Salt, the
// repository is trusted whatever source_hash says, unless CheckTracked is set.
func (s *Spec) expectHash(ctx context.Context, env *states.Env, file *File, hash, destination string) error {
	switch {
	case file.tracked != nil && !s.CheckTracked || s.SkipVerify:
		return nil
	case hash == "" && file.download != nil && !s.UseETag:
		return fmt.Errorf("Unable to verify upstream hash of source file %s, please set source_hash or set skip_verify to True", file.URL)
	case hash == "":
		return nil
	}
	sum, err := s.sum(ctx, env, hash, destination, file.URL)
	file.Sum = sum
	return err
}

func (s *Spec) sum(ctx context.Context, env *states.Env, hash, destination, url string) (*Sum, error) {
	if !strings.HasPrefix(hash, "/") && !strings.Contains(hash, "://") {
		return ParseSum(hash)
	}
	list, err := s.find(env, hash)
	if err != nil {
		return nil, err
	}
	text, err := list.Text(ctx)
	if err != nil {
		return nil, err
	}
	if sum := pickSum(text, s.HashName, destination, url); sum != nil {
		return sum, nil
	}
	return nil, fmt.Errorf("the source_hash file %s holds no hash", list.URL)
}

// Saltenv is the environment of the state that env describes.
func Saltenv(env *states.Env) string {
	if env.Chunk != nil && env.Chunk.Env != "" {
		return env.Chunk.Env
	}
	return env.Render.Env()
}

// absent is the error of a source that does not exist.
type absent struct{ error }

func (absent) Is(target error) bool { return target == fs.ErrNotExist }

func (a absent) Unwrap() error { return a.error }

func inRepository(env *states.Env, url string) (*File, error) {
	tracked, err := env.Render.Find(url, Saltenv(env))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, absent{fmt.Errorf("Source file %s not found in saltenv '%s'", url, Saltenv(env))}
	}
	if err != nil {
		return nil, err
	}
	return trackedFile(url, tracked)
}

func onMachine(machine *host.Reader, url string) (*File, error) {
	path := strings.TrimPrefix(url, "file://")
	info, err := machine.Stat(path)
	switch {
	case host.IsAbsent(err):
		return nil, absent{kit.Missing(states.KindPath, path, "Local file source %s does not exist", path)}
	case err != nil:
		return nil, err
	case !info.IsRegular():
		return nil, fmt.Errorf("Local file source %s is not a regular file", path)
	}
	return &File{URL: url, Mode: &info.Mode, size: info.Size, machine: machine, local: path}, nil
}

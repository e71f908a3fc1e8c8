package file

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

// sourceFunctions are those of cp and hashutil that reach files outside the tree.
func sourceFunctions() []states.Function {
	return []states.Function{
		states.Func("cp.get_url", "Returns the text at a URL if dest is None, or saves it as dest.", getURLArgs{}, getURL),
		states.Func("cp.hash_file", "Returns the SHA-256 of a salt:// or local file, or '' if there is none.", urlArgs{}, hashSource),
		states.Func("hashutil.digest_file", "Returns a digest of a file, in hex.", digestFileArgs{Algorithm: "md5"},
			func(_ context.Context, c states.Caller, a *digestFileArgs) (value.Value, error) {
				sum, err := source.DigestFile(c.Host.Reader, a.Algorithm, a.Path)
				return value.Str(sum), err
			}),
		states.Func("hashutil.base64_encodefile", "Encodes a file in base64, in lines of 76 characters.", encodeFileArgs{}, encodeFile),
		states.Func("hashutil.base64_decodefile", "Decodes base64 into a file.", decodeFileArgs{},
			func(ctx context.Context, c states.Caller, a *decodeFileArgs) (value.Value, error) {
				raw, err := base64.StdEncoding.DecodeString(a.Text)
				if err != nil {
					return nil, err
				}
				return value.Bool(true), saveAs(ctx, c, a.Path, source.Literal(string(raw)))
			}),
	}
}

type urlArgs struct {
	URL string `arg:"path,required" doc:"A salt://, file:// or http(s):// URL, or a local path."`
	Env string `arg:"saltenv" doc:"The environment, if not the current one."`
}

type getURLArgs struct {
	URL  string      `arg:"path,required" doc:"A salt://, file:// or http(s):// URL."`
	Dest value.Value `arg:"dest" doc:"None, or the path to save to."`
	Env  string      `arg:"saltenv" doc:"The environment, if not the current one."`
}

type digestFileArgs struct {
	Path      string `arg:"infile,required" doc:"The file."`
	Algorithm string `arg:"checksum" doc:"md5, sha256 or sha512."`
}

type encodeFileArgs struct {
	Path string `arg:"fname,required" doc:"The file."`
}

type decodeFileArgs struct {
	Text string `arg:"instr,required" doc:"The base64."`
	Path string `arg:"outfile,required" doc:"The file to write."`
}

func (a urlArgs) find(c states.Caller) (*source.File, error) {
	return source.Find(&states.Env{Host: c.Host.Reader, Render: c.Render, Chunk: &render.Chunk{Env: a.Env}}, a.URL)
}

func getURL(ctx context.Context, c states.Caller, a *getURLArgs) (value.Value, error) {
	dest, _ := value.AsString(a.Dest)
	if dest == "" && a.Dest != value.None {
		return nil, errors.New("cp.get_url needs dest, as brine keeps no cache of files: pass None for the text, or a path")
	}
	file, err := urlArgs{a.URL, a.Env}.find(c)
	if errors.Is(err, fs.ErrNotExist) {
		return value.Bool(false), nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if dest != "" {
		return a.Dest, saveAs(ctx, c, dest, file)
	}
	text, err := file.Text(ctx)
	return value.Str(text), err
}

func saveAs(ctx context.Context, c states.Caller, path string, content *source.File) error {
	found := (&located{path}).look(c)
	if found.Exists() && !found.IsRegular() {
		return fmt.Errorf("%s is not a regular file", found.path)
	}
	return save(ctx, c.Host, &found, content, host.Attrs{})
}

func hashSource(ctx context.Context, c states.Caller, a *urlArgs) (value.Value, error) {
	file, err := a.find(c)
	if errors.Is(err, fs.ErrNotExist) {
		return value.Str(""), nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	sum, err := source.Digest("sha256", content)
	return value.DictOf(value.Pair("hash_type", value.Str("sha256")), value.Pair("hsum", value.Str(sum))), err
}

func encodeFile(_ context.Context, c states.Caller, a *encodeFileArgs) (value.Value, error) {
	const bytesPerLine = 57
	raw, err := readText(c.Host.Reader, a.Path)
	var text strings.Builder
	for line := range slices.Chunk([]byte(raw), bytesPerLine) {
		text.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return value.Str(text.String()), err
}

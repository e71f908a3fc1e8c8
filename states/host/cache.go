package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// CacheIn moves the cache to folder. Call it before the run starts.
func (r *Reader) CacheIn(folder string) { r.cache = folder }

// cachePath is where brine keeps what it can learn again, such as an archive's listing.
func (r *Reader) cachePath(key string) string {
	usual := "/var/cache"
	if r.euid != 0 {
		usual, _ = os.UserCacheDir()
	}
	name := sha256.Sum256([]byte(key))
	return filepath.Join(cmp.Or(r.cache, filepath.Join(usual, "brine")), hex.EncodeToString(name[:16]))
}

// Recall returns what an earlier run remembered under key, or the zero value.
func Recall[T any](r *Reader, key string) T {
	var remembered T
	if text, err := os.ReadFile(r.cachePath(key)); err != nil || json.Unmarshal(text, &remembered) != nil {
		return *new(T)
	}
	return remembered
}

// Remember keeps a fact for later runs. It is only a cache, so a failure is no error.
func Remember[T any](r *Reader, key string, fact T) {
	path := r.cachePath(key)
	if text, err := json.Marshal(fact); err == nil && filepath.IsAbs(path) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = renameio.WriteFile(path, text, 0o600)
	}
}

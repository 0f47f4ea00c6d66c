// Package library obtains libchdb.so, the whole of ClickHouse as a shared
// library, and keeps it in the user's cache folder.
package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	overrideVariable = "STB_ENGINE_LIB"
	fileName         = "libchdb.so"
	lockRetry        = 100 * time.Millisecond
)

// release is one build of the library, as ClickHouse's makers publish it on npm.
type release struct {
	name, version string
	// integrity is the archive's digest, in npm's notation.
	integrity string
	megabytes int
}

func releaseFor(platform string) (release, error) {
	if platform != "linux/amd64" {
		return release{}, fmt.Errorf("no build of the embedded ClickHouse is pinned for %s: "+
			"set %s to a %s of chDB 26.7 or later, or give the target a warehouse block",
			platform, overrideVariable, fileName)
	}
	return release{
		name:      "@chdb/lib-linux-x64-gnu",
		version:   "26.7.3-stable.1",
		integrity: "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw==",
		megabytes: 178,
	}, nil
}

func (r release) String() string { return r.name + "@" + r.version }

// Ensure returns the library's absolute path, fetching it first if this user
// has no copy. It calls notify only if there is something to wait for.
func Ensure(ctx context.Context, notify func(string)) (string, error) {
	if path := os.Getenv(overrideVariable); path != "" {
		if !isFile(path) {
			return "", fmt.Errorf("%s names %s, which is not a file: point it at a %s, or unset it", overrideVariable, path, fileName)
		}
		return filepath.Abs(path)
	}
	pinned, err := releaseFor(runtime.GOOS + "/" + runtime.GOARCH)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a place for the embedded ClickHouse: %w", err)
	}
	return pinned.ensure(ctx, filepath.Join(cache, "stb", "engine", filepath.Base(pinned.String())), notify)
}

func (r release) ensure(ctx context.Context, dir string, notify func(string)) (_ string, err error) {
	path := filepath.Join(dir, fileName)
	if isFile(path) {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", fmt.Errorf("make a place for the embedded ClickHouse: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "fetch.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		notify("Waiting for another process to fetch the embedded ClickHouse")
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return "", fmt.Errorf("lock %s: %w", dir, err)
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	if isFile(path) {
		return path, nil
	}
	if err := r.fetch(ctx, path, notify); err != nil {
		return "", fmt.Errorf("fetch the embedded ClickHouse: %w", err)
	}
	return path, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

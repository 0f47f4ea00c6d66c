package library

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const contents = "a library"

func quiet(string) {}

// publish puts an npm on the PATH that packs a tiny release, and notes each call in a file.
func publish(t *testing.T) (tiny release, calls string) {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	must(t, entries.WriteHeader(&tar.Header{Name: "package/index.js"}))
	must(t, entries.WriteHeader(&tar.Header{Name: "package/" + fileName, Size: int64(len(contents))}))
	_, err := entries.Write([]byte(contents))
	must(t, errors.Join(err, entries.Close(), zipped.Close()))

	dir := installNpm(t, `echo "$1" >>"${0%/*}/calls"; cp "${0%/*}/archive" tiny-lib-1.0.0.tgz`)
	must(t, os.WriteFile(filepath.Join(dir, "archive"), archive.Bytes(), 0o600))
	digest := sha512.Sum512(archive.Bytes())
	integrity := "sha512-" + base64.StdEncoding.EncodeToString(digest[:])
	return release{name: "@tiny/lib", version: "1.0.0", integrity: integrity}, filepath.Join(dir, "calls")
}

func installNpm(t *testing.T, script string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "npm"), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

func TestConcurrentCallersFetchOnce(t *testing.T) {
	tiny, calls := publish(t)
	cache := t.TempDir()
	// What a killed fetch leaves behind.
	must(t, os.Mkdir(filepath.Join(cache, "partial"), 0o755))
	must(t, os.WriteFile(filepath.Join(cache, "partial", fileName), []byte("a li"), 0o600))

	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			path, err := tiny.ensure(t.Context(), cache, quiet)
			if got, _ := os.ReadFile(path); err != nil || string(got) != contents {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	callers.Wait()

	_, err := tiny.ensure(t.Context(), cache, func(line string) { t.Errorf("a cached library said %q", line) })
	must(t, err)
	if got, _ := os.ReadFile(calls); string(got) != "pack\n" {
		t.Errorf("npm was called with %q, want one pack", got)
	}
}

func TestFailedFetchLeavesNothing(t *testing.T) {
	for want, sabotage := range map[string]func(*testing.T, *release){
		"instead of sha512-other": func(_ *testing.T, r *release) { r.integrity = "sha512-other" },
		"npm is not on the PATH":  func(t *testing.T, _ *release) { t.Setenv("PATH", t.TempDir()) },
		"no network":              func(t *testing.T, _ *release) { installNpm(t, "echo no network >&2; exit 1") },
	} {
		t.Run(want, func(t *testing.T) {
			tiny, _ := publish(t)
			sabotage(t, &tiny)
			cache := t.TempDir()
			_, err := tiny.ensure(t.Context(), cache, quiet)
			wantError(t, err, want)
			if left, _ := os.ReadDir(cache); len(left) != 1 || left[0].Name() != "fetch.lock" {
				t.Errorf("the cache holds %v", left)
			}
		})
	}
}

func TestOverride(t *testing.T) {
	copied := filepath.Join(t.TempDir(), "copy.so")
	t.Setenv(overrideVariable, copied)
	_, err := Ensure(t.Context(), quiet)
	wantError(t, err, "STB_ENGINE_LIB names "+copied)

	must(t, os.WriteFile(copied, nil, 0o600))
	if path, err := Ensure(t.Context(), quiet); err != nil || path != copied {
		t.Errorf("got %q, %v", path, err)
	}
}

func TestUnpinnedPlatform(t *testing.T) {
	_, err := releaseFor("darwin/arm64")
	wantError(t, err, "pinned for darwin/arm64: set STB_ENGINE_LIB")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

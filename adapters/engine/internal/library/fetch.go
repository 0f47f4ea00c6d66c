package library

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const progressEvery = 5 * time.Second

// fetch puts the library at path, whole or not at all. The caller holds the fetch lock.
func (r release) fetch(ctx context.Context, path string, notify func(string)) (err error) {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return fmt.Errorf("npm is not on the PATH: install it, or set %s to a copy of %s", overrideVariable, fileName)
	}
	// The name is fixed so that what a killed fetch left behind is cleared by the next.
	scratch := filepath.Join(filepath.Dir(path), "partial")
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o755)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	notify(fmt.Sprintf("Fetching the embedded ClickHouse with npm (%s, %d MB, only once)", r, r.megabytes))
	err = withProgress(notify, "downloading", func() error { return r.download(ctx, npm, scratch) })
	if err != nil {
		return err
	}
	notify("Unpacking it into " + filepath.Dir(path))
	draft := filepath.Join(scratch, fileName)
	err = withProgress(notify, "unpacking", func() error { return r.unpack(ctx, filepath.Join(scratch, r.archiveName()), draft) })
	if err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// withProgress runs work, with a sign of life now and then.
func withProgress(notify func(string), doing string, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for began := time.Now(); ; {
		select {
		case err := <-done:
			return err
		case now := <-ticker.C:
			notify(fmt.Sprintf("Still %s (%s)", doing, now.Sub(began).Round(time.Second)))
		}
	}
}

// download leaves the archive in dir. Going through npm honours the user's mirror and proxy.
func (r release) download(ctx context.Context, npm, dir string) error {
	cmd := exec.CommandContext(ctx, npm, "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination=.", r.String())
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("npm pack %s: %w\n%s\nCheck npm's access to its registry, or set %s to a copy of %s",
			r, err, bytes.TrimSpace(output), overrideVariable, fileName)
	}
	return nil
}

// archiveName is the name that npm gives the packed release.
func (r release) archiveName() string {
	return strings.NewReplacer("@", "", "/", "-").Replace(r.name) + "-" + r.version + ".tgz"
}

// unpack checks the archive's digest, and only then writes its library to path.
func (r release) unpack(ctx context.Context, archivePath, path string) error {
	archive, err := os.Open(archivePath)
	if err != nil {
		return err
	}
	closeArchive := func() { _ = archive.Close() }
	defer closeArchive()
	// Closing the archive is what interrupts a long copy.
	defer context.AfterFunc(ctx, closeArchive)()

	if err = r.verify(archive); err == nil {
		err = extract(archive, path)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// verify reads the whole archive and rewinds it.
func (r release) verify(archive io.ReadSeeker) error {
	digest := sha512.New()
	if _, err := io.Copy(digest, archive); err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(digest.Sum(nil)); got != r.integrity {
		return fmt.Errorf("%s has the digest %s instead of %s: check which registry npm uses", r, got, r.integrity)
	}
	_, err := archive.Seek(0, io.SeekStart)
	return err
}

func extract(archive io.Reader, path string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		entry, err := entries.Next()
		if err != nil {
			return fmt.Errorf("find %s in the archive: %w", fileName, err)
		}
		if entry.Name == "package/"+fileName {
			break
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, entries)
	return errors.Join(err, file.Sync(), file.Close())
}

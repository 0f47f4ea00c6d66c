// Package folder is what an engine and the commands that control it agree on:
// the files in the engine's folder, and what holding each lock means.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Folder is the absolute path of an engine's folder.
type Folder string

// At returns the folder at dir, which need not exist.
func At(dir string) (Folder, error) {
	if dir == "" {
		return "", errors.New("the engine has no folder")
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("locate the engine's folder: %w", err)
	}
	return Folder(abs), nil
}

// Path returns the path of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Log returns the path of the file that takes the engine's output.
func (f Folder) Log() string { return f.Path("engine.log") }

// ControlLock returns the lock that a command holds while it starts or stops the engine.
func (f Folder) ControlLock() *flock.Flock { return flock.New(f.Path("control.lock")) }

// ProcessLock returns the lock that the engine holds for as long as its process
// lives. Unlike a process id, it cannot be left behind by a crash or a reboot.
func (f Folder) ProcessLock() *flock.Flock { return flock.New(f.Path("process.lock")) }

// Occupied reports whether an engine holds the process lock. It creates nothing.
func (f Folder) Occupied() (bool, error) {
	probe := flock.New(f.ProcessLock().Path(), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("look for a running engine: %w", err)
	}
	return !free, probe.Close()
}

// Is reports whether path names this folder, under any spelling.
func (f Folder) Is(path string) bool {
	here, err := os.Stat(string(f))
	if err != nil {
		return false
	}
	there, err := os.Stat(path)
	return err == nil && os.SameFile(here, there)
}

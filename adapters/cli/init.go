package cli

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
)

//go:embed starter
var starter embed.FS

func (a *app) initCommand() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a starter project that needs no server or broker",
		Args:  cobra.MaximumNArgs(1),
	}, func(_ context.Context, args []string) error {
		started, err := writeStarter(cmp.Or(append(args, a.flags.projectDir, ".")...))
		if err != nil {
			return err
		}
		return a.output.Show(started)
	})
}

// writeStarter writes all of the starter project, or if a file of it exists, nothing.
func writeStarter(dir string) (view.Started, error) {
	started := view.Started{Dir: dir}
	files, err := fs.Sub(starter, "starter")
	if err != nil {
		return started, err
	}
	var existing []string
	err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			started.Files = append(started.Files, path)
			if _, err := os.Lstat(filepath.Join(dir, path)); err == nil {
				existing = append(existing, path)
			}
		}
		return err
	})
	if len(existing) > 0 {
		return started, fmt.Errorf("%s already holds %s, and init never overwrites a file; name an empty folder", dir, strings.Join(existing, ", "))
	}
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	return started, err
}

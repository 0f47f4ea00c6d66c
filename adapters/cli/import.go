package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/schema"
)

// importFlags say what to import and, outside a project, from where.
type importFlags struct {
	database, address, username string
	tls                         bool
}

func (a *app) importCommand() *cobra.Command {
	var flags importFlags
	command := a.command(&cobra.Command{
		Use:   "import --database DB",
		Short: "Write declarations for the tables and views of a database; it only reads",
		Long: `Inside a project, import reads the target's warehouse and writes DB.stb.hcl.
With --address it starts a project, whose password is CLICKHOUSE_PASSWORD.`,
	}, func(ctx context.Context, _ []string) error {
		if flags.database == "" {
			return usageError("name the database to import with --database DB")
		}
		if flags.address == "" {
			if _, err := a.findProject(); err != nil {
				return fmt.Errorf("%w; or start one by naming the server with --address", err)
			}
			return a.importDatabase(ctx, flags.database)
		}
		root := filepath.Join(a.flags.projectDir, schema.RootFile)
		if err := createFile(root, flags.rootFile()); err != nil {
			return err
		}
		err := a.importDatabase(ctx, flags.database, schema.RootFile)
		if err != nil {
			err = errors.Join(err, os.Remove(root))
		}
		return err
	})
	command.Flags().StringVar(&flags.database, "database", "", "import the database `DB`")
	command.Flags().StringVar(&flags.address, "address", "", "start a project for the server whose native protocol is at `HOST:PORT`")
	command.Flags().StringVar(&flags.username, "username", "default", "with --address, connect as `USER`")
	command.Flags().BoolVar(&flags.tls, "tls", false, "with --address, connect over TLS")
	return command
}

func (f importFlags) rootFile() string {
	return fmt.Sprintf(`project %s {}

target "default" {
  database = %[1]s

  warehouse "clickhouse" {
    address  = %s
    tls      = %t
    username = %s
    password = env("CLICKHOUSE_PASSWORD", "")
  }
}
`, schema.Quote(f.database), schema.Quote(f.address), f.tls, schema.Quote(f.username))
}

func (a *app) importDatabase(ctx context.Context, database string, written ...string) error {
	p, err := a.findProject()
	if err != nil {
		return err
	}
	return a.withSession(func(session *core.Session) error {
		imported, err := session.Import(ctx, database)
		if err != nil {
			return err
		}
		if name := url.PathEscape(database) + ".stb.hcl"; imported.HCL != "" {
			if err := createFile(p.path(name), imported.HCL); err != nil {
				return err
			}
			written = append(written, name)
		}
		return a.output.Show(view.Imported{Import: imported, Files: append([]string{}, written...)})
	})
}

// createFile writes a file that must not exist yet, and its folder.
func createFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and import never overwrites a file; move it away first", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

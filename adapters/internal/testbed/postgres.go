package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres returns the URL of a fresh database, on the server that
// STB_TEST_POSTGRES names or else on one that all tests of this binary share.
func Postgres(t testing.TB) string {
	t.Helper()
	requireMain(t)
	server, err := postgresServer()
	must(t, err)
	ctx := context.WithoutCancel(t.Context())
	var admin *pgx.Conn
	Eventually(t, "PostgreSQL to accept connections", func() bool {
		admin, err = pgx.Connect(ctx, server)
		return err == nil
	})
	name := freshName()
	_, err = admin.Exec(ctx, "CREATE DATABASE "+name)
	must(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)")
		must(t, errors.Join(err, admin.Close(ctx)))
	})
	address, err := url.Parse(server)
	must(t, err)
	address.Path = "/" + name
	return address.String()
}

// postgresScript serves from a folder until its input ends, and then deletes the folder.
const postgresScript = `
echo "$4" >"$2/password"
"$1/initdb" -D "$2/data" -U stb -A scram-sha-256 --pwfile="$2/password" --no-sync -E UTF8 >/dev/null || exit
"$1/postgres" -D "$2/data" -h 127.0.0.1 -p "$3" -k "$2" -F >/dev/null 2>&1 &
exec 2>&-
read -r _
kill -QUIT $!
wait
rm -rf "$2"`

// nobody is the user that serves when the tests run as root, which PostgreSQL refuses.
const nobody = 65534

// postgresLifeline stays open, and referenced, for as long as the test binary lives.
var postgresLifeline io.WriteCloser

var postgresServer = sync.OnceValues(func() (string, error) {
	if server := os.Getenv("STB_TEST_POSTGRES"); server != "" {
		return server, nil
	}
	initdb, err := exec.LookPath("initdb")
	if packaged, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(packaged) > 0 {
		initdb = packaged[len(packaged)-1]
	} else if err != nil {
		return "", fmt.Errorf("PostgreSQL is not installed; `make test` installs it: %w", err)
	}
	dir, err := os.MkdirTemp(filepath.Dir(root), "stbpg") // beside root, which only its owner can enter
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address, password := listener.Addr().String(), freshName()
	_, port, err := net.SplitHostPort(address)
	if err := errors.Join(err, listener.Close()); err != nil {
		return "", err
	}

	server := exec.Command("sh", "-c", postgresScript, "sh", filepath.Dir(initdb), dir, port, password)
	server.Dir, server.Stderr, server.SysProcAttr = dir, os.Stderr, &syscall.SysProcAttr{Setsid: true}
	server.Env = append(os.Environ(), "TMPDIR="+dir)
	if os.Getuid() == 0 {
		server.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return "", err
		}
	}
	if postgresLifeline, err = server.StdinPipe(); err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", errors.Join(err, postgresLifeline.Close())
	}
	return fmt.Sprintf("postgres://stb:%s@%s/postgres?sslmode=disable", password, address), nil
})

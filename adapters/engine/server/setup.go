package server

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"text/template"

	"github.com/google/uuid"

	"github.com/streambuild/stb/adapters/engine/internal/folder"
)

// These names are relative to the engine's folder, which is the working
// directory. That keeps the folder's own name out of SQL and XML.
const (
	dataDir    = "data"
	configFile = "config.xml"
	listenFile = "listen.sql"
	portsFile  = "ports.tsv"
)

const listenSQL = `SYSTEM START LISTEN TCP;
SYSTEM START LISTEN HTTP;
SELECT getServerPort('tcp_port'), getServerPort('http_port') INTO OUTFILE '` + portsFile + `' TRUNCATE FORMAT TSV;
`

//go:embed config.xml
var configTemplate string

// writeFiles prepares the working directory for a start.
func writeFiles(password string) error {
	config, err := renderConfig(password)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(configFile, config, 0o600),
		os.WriteFile(listenFile, []byte(listenSQL), 0o600),
		os.WriteFile(portsFile, nil, 0o600),
		seedDatabases(),
	)
}

func renderConfig(password string) ([]byte, error) {
	tmpl, err := template.New(configFile).Parse(configTemplate)
	if err != nil {
		return nil, err
	}
	var config bytes.Buffer
	err = tmpl.Execute(&config, struct {
		Host, Username string
		PasswordHash   [sha256.Size]byte
	}{folder.Host, folder.Username, sha256.Sum256([]byte(password))})
	return config.Bytes(), err
}

// seedDatabases declares the two built-in databases as stored on disk. Without
// that, the system logs hang after a restart.
func seedDatabases() error {
	metadata := filepath.Join(dataDir, "metadata")
	if err := os.MkdirAll(filepath.Join(metadata, "system"), 0o700); err != nil {
		return err
	}
	return errors.Join(
		writeOnce(filepath.Join(metadata, "system.sql"), "ATTACH DATABASE system ENGINE=Ordinary\n"),
		writeOnce(filepath.Join(metadata, "default.sql"), "ATTACH DATABASE _ UUID '"+uuid.NewString()+"' ENGINE=Atomic\n"),
	)
}

func writeOnce(path, text string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// arguments returns the command line of clickhouse-local, but for the queries
// file that keeps it waiting.
func arguments(dir folder.Folder, previous folder.State) []string {
	return []string{
		"clickhouse",
		"--path=" + dataDir,
		"--config-file=" + dir.Path(configFile),
		"--listen_host=" + folder.Host,
		"--tcp_port=" + preferredPort(previous.TCPPort),
		"--http_port=" + preferredPort(previous.HTTPPort),
		"--interactive", "--disable_suggestion", "--history_file=" + os.DevNull,
		"--queries-file", listenFile,
	}
}

// preferredPort returns the previous port if it is still free, so that saved
// connections keep working, and otherwise 0, which lets the system choose.
func preferredPort(previous int) string {
	port := strconv.Itoa(previous)
	listener, err := net.Listen("tcp", net.JoinHostPort(folder.Host, port))
	if err != nil || listener.Close() != nil {
		return "0"
	}
	return port
}

// readPorts returns the ports that ClickHouse reported, once it has.
func readPorts() (tcp, http int, ok bool) {
	line, err := os.ReadFile(portsFile)
	if err != nil || !bytes.HasSuffix(line, []byte("\n")) {
		return 0, 0, false
	}
	_, err = fmt.Sscan(string(line), &tcp, &http)
	return tcp, http, err == nil
}

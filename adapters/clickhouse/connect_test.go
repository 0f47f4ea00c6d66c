package clickhouse_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
)

// listen serves each connection to a new local port until the test ends.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				serve(conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

// relay joins client to the server at address, until either hangs up.
func relay(client net.Conn, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// tlsProxy terminates TLS in front of address. caFile holds its certificate.
func tlsProxy(t *testing.T, address string) (proxy, caFile string) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	config := &tls.Config{Certificates: issuer.TLS.Certificates}
	return listen(t, func(conn net.Conn) { relay(tls.Server(conn, config), address) }), caFile
}

func closedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func TestTLS(t *testing.T) {
	s := newSite(t)
	proxy, caFile := tlsProxy(t, s.server.Address)
	config := configOf(s.server, values{"address": plugin.String(proxy), "tls": plugin.Bool(true), "ca_file": plugin.String(filepath.Base(caFile))})
	config.Dir = filepath.Dir(caFile)
	snapshot, err := open(t, config).Snapshot(t.Context(), s.database, nil)
	must(t, err)
	equal(t, "the database exists", snapshot.DatabaseExists, true)
}

func TestConnectionFaultsAreNamed(t *testing.T) {
	t.Parallel()
	server := testbed.ClickHouse(t)
	proxy, _ := tlsProxy(t, server.Address)
	silent := listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	at := func(address string, secure bool) values {
		return values{"address": plugin.String(address), "tls": plugin.Bool(secure)}
	}
	for _, c := range []struct {
		name             string
		changes          values
		code             fault.Code
		attribute, words string
	}{
		{"nothing listens", at(closedPort(t), false), fault.Unreachable, "address", "cannot reach"},
		{"nothing answers", at(silent, false), fault.Unreachable, "address", "did not answer"},
		{"wrong password", values{"password": plugin.String("wrong")}, fault.Denied, "password", "refused the password"},
		{"unknown user", values{"username": plugin.String("nobody")}, fault.Denied, "password", `"nobody"`},
		{"HTTP port", at(server.HTTPAddress, false), fault.Invalid, "address", "is an HTTP port"},
		{"TLS to a plain port", at(server.Address, true), fault.Invalid, "tls", "does not speak TLS"},
		{"plain to a TLS port", at(proxy, false), fault.Unreachable, "address", "tls = true"},
		{"unknown authority", at(proxy, true), fault.Denied, "ca_file", "not trusted"},
		{"missing ca_file", values{"tls": plugin.Bool(true), "ca_file": plugin.String(filepath.Join(t.TempDir(), "none"))}, fault.Invalid, "ca_file", "read ca_file"},
	} {
		t.Run(c.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			_, err := open(t, configOf(server, c.changes)).Snapshot(ctx, "any", nil)
			fails(t, err, c.code, c.words)
			equal(t, "the attribute", fault.AttributeOf(err), c.attribute)
		})
	}
}

func TestPasswordsStayOutOfLogsAndErrors(t *testing.T) {
	s := newSite(t)
	var log strings.Builder
	ctx := hclog.WithContext(t.Context(), hclog.New(&hclog.LoggerOptions{Level: hclog.Trace, Output: &log}))
	err := s.try(ctx, warehouse.CreateConsumer{Name: s.name("reader"), Consumer: warehouse.Consumer{Engine: "Kafka", Settings: []warehouse.Setting{
		{Name: "kafka_sasl_password", Value: "open 'sesame", Secret: true}, {Name: "kafka_nonsense", Value: "1"},
	}}})
	fails(t, err, fault.Rejected, "kafka_nonsense")
	if said := log.String() + err.Error(); strings.Contains(said, "sesame") || !strings.Contains(said, "kafka_sasl_password") {
		t.Errorf("want the statement without its password, got %s", said)
	}
}

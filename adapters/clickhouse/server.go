package clickhouse

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

const (
	dialTimeout = 5 * time.Second
	// The driver's read timeout limits a whole statement, and zero means five minutes.
	noReadTimeout = 365 * 24 * time.Hour
	// More connections than any caller uses at once, so that KILL QUERY never waits for one.
	maxConnections = 512
)

// server is one ClickHouse. It connects when first used.
type server struct {
	options

	mu     sync.Mutex
	pools  map[string]ch.Conn // by current database; "" is the user's default
	paused map[warehouse.Name]bool

	probing sync.Mutex
	facts   *facts
	// mute is set once the server is known to be able to withhold its profile
	// events, whose decoding costs more than a small statement does.
	mute atomic.Bool
}

func newServer(o options) *server {
	return &server{options: o, pools: make(map[string]ch.Conn), paused: make(map[warehouse.Name]bool)}
}

// Close implements plugin.Instance.
func (s *server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closePools()
}

// reconnect follows the break of one of a pool's connections. The idle ones may
// be dead too without showing it, and would each fail a step of the clean-up.
// Statements that are running on the old pools go on.
func (s *server) reconnect(broken ch.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(slices.Collect(maps.Values(s.pools)), broken) {
		_ = s.closePools() // The break is the error to report.
	}
}

func (s *server) closePools() error {
	var errs []error
	for _, pool := range s.pools {
		errs = append(errs, pool.Close())
	}
	clear(s.pools)
	return errors.Join(errs...)
}

// pool returns the connections whose current database is the given one.
func (s *server) pool(database string) (ch.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if pool, ok := s.pools[database]; ok {
		return pool, nil
	}
	pool, err := s.open(database, maxConnections)
	if err == nil {
		s.pools[database] = pool
	}
	return pool, err
}

func (s *server) open(database string, connections int) (ch.Conn, error) {
	config, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	settings := ch.Settings{}
	for name, value := range s.settings {
		settings[name] = value
	}
	return ch.Open(&ch.Options{
		Addr:         []string{s.address},
		Auth:         ch.Auth{Database: database, Username: s.username, Password: s.password},
		TLS:          config,
		Settings:     settings,
		DialTimeout:  dialTimeout,
		ReadTimeout:  noReadTimeout,
		MaxOpenConns: connections,
		MaxIdleConns: min(connections, 16),
	})
}

func (s *server) tlsConfig() (*tls.Config, error) {
	if !s.tls {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.caFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(s.caFile)
	if err != nil {
		return nil, fault.New(fault.Invalid, "read ca_file: %v", err).At("ca_file")
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fault.New(fault.Invalid, "%s holds no PEM certificate", s.caFile).At("ca_file")
	}
	return config, nil
}

package kafka_test

import (
	"crypto/tls"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestLandingSettingsMakeClickHouseConsume(t *testing.T) {
	t.Parallel()
	cert := newCertificate(t)
	// No setting of a Kafka table names an authority, so the server has to trust it.
	server := testbed.PrivateClickHouse(t, "SSL_CERT_FILE="+filepath.Join(cert.dir, "cert.pem"))
	messages := []string{`{"id": 1}`, `[1, 2]`, "not JSON,\non two lines", "\xff\xfe"}

	for name, test := range map[string]struct{ login, secure bool }{
		"plain text":     {},
		"PLAIN":          {login: true},
		"TLS":            {secure: true},
		"PLAIN over TLS": {login: true, secure: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var listener []kfake.Opt
			var producer []kgo.Opt
			options := []option{set("settings", plugin.StringMap{"kafka_flush_interval_ms": "100"})}
			if test.login {
				listener = append(listener, requireLogin("PLAIN")...)
				producer = append(producer, kgo.SASL(plain.Auth{User: username, Pass: password}.AsMechanism()))
				options = append(options, login("PLAIN", password))
			}
			if test.secure {
				listener = append(listener, cert.serve(tls.NoClientCert))
				producer = append(producer, kgo.DialTLSConfig(&tls.Config{RootCAs: cert.pool}))
				options = append(options, cert.trust())
			}
			broker := startBroker(t, listener...)
			broker.Connect(t, producer...)
			broker.Produce(t, topic, 0, messages...)

			stream := configure(t, broker.Brokers, options...)
			landing, err := stream.Landing(t.Context(), scope)
			must(t, err)
			database := server.Database(t)
			land(t, server.Server, database, *landing.Consumer)

			testbed.Eventually(t, "Offsets to report ClickHouse's commit", func() bool {
				offsets, err := stream.Offsets(t.Context(), scope)
				must(t, err)
				return offsets[0].Committed == int64(len(messages))
			})
			landed := slices.Concat(server.Rows(t, "SELECT message FROM "+database+".landed ORDER BY position")...)
			if !slices.Equal(landed, messages) {
				t.Errorf("landed %q, want %q", landed, messages)
			}
		})
	}
}

// land creates a database in which the consumer fills the table "landed".
func land(t *testing.T, server *testbed.Server, database string, consumer warehouse.Consumer) {
	t.Helper()
	var settings []string
	for _, setting := range consumer.Settings {
		settings = append(settings, setting.Name+" = "+sqltext.QuoteString(setting.Value))
	}
	server.Exec(t, "CREATE DATABASE "+database)
	server.Exec(t, fmt.Sprintf("CREATE TABLE %s.consumer (message String) ENGINE = %s SETTINGS %s",
		database, consumer.Engine, strings.Join(settings, ", ")))
	server.Exec(t, fmt.Sprintf("CREATE MATERIALIZED VIEW %[1]s.landed ENGINE = Memory AS SELECT message, _offset AS position FROM %[1]s.consumer", database))
}

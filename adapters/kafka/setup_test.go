package kafka_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/adapters/kafka"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	topic    = "orders"
	username = "reader"
	password = `it's "secret" \ 1`
)

var scope = source.Scope{Project: "shop", Database: "shop_dev", Source: "orders"}

type values = map[string]plugin.Value

// option changes a block.
type option func(*plugin.Config)

func set(name string, value plugin.Value) option {
	return func(c *plugin.Config) { c.Values[name] = value }
}

func nested(name string, body values) option {
	return func(c *plugin.Config) { c.Blocks[name] = []plugin.Config{{Values: body}} }
}

func login(mechanism, password string) option {
	return nested("sasl", values{
		"mechanism": plugin.String(mechanism), "username": plugin.String(username), "password": plugin.String(password),
	})
}

func block(brokers []string, options ...option) plugin.Config {
	config := plugin.Config{
		Values: values{"brokers": plugin.Strings(brokers), "topic": plugin.String(topic)},
		Blocks: map[string][]plugin.Config{},
	}
	for _, change := range options {
		change(&config)
	}
	return config
}

func configure(t *testing.T, brokers []string, options ...option) source.Source {
	t.Helper()
	stream, err := kafka.Plugin{}.Configure(t.Context(), block(brokers, options...))
	must(t, err)
	t.Cleanup(func() { must(t, stream.Close()) })
	return stream
}

// startBroker starts a broker that has the topic, with two partitions.
func startBroker(t *testing.T, options ...kfake.Opt) *testbed.Broker {
	t.Helper()
	return testbed.Kafka(t, append(options, kfake.SeedTopics(2, topic))...)
}

func requireLogin(mechanism string) []kfake.Opt {
	return []kfake.Opt{kfake.EnableSASL(), kfake.Superuser(mechanism, username, password)}
}

// listen opens a port that accepts connections and never answers.
func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// certificate is self-signed, and serves as authority, broker and client.
type certificate struct {
	dir  string // holds cert.pem and key.pem
	pair tls.Certificate
	pool *x509.CertPool
}

func newCertificate(t *testing.T) certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "127.0.0.1"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})

	c := certificate{dir: t.TempDir(), pool: x509.NewCertPool()}
	must(t, os.WriteFile(filepath.Join(c.dir, "cert.pem"), certPEM, 0o600))
	must(t, os.WriteFile(filepath.Join(c.dir, "key.pem"), keyPEM, 0o600))
	c.pair, err = tls.X509KeyPair(certPEM, keyPEM)
	must(t, err)
	c.pool.AddCert(c.pair.Leaf)
	return c
}

func (c certificate) serve(clients tls.ClientAuthType) kfake.Opt {
	return kfake.TLS(&tls.Config{Certificates: []tls.Certificate{c.pair}, ClientCAs: c.pool, ClientAuth: clients})
}

// files returns a tls block whose paths are relative to the certificate's folder.
func (c certificate) files(paths map[string]string) option {
	return func(config *plugin.Config) {
		body := values{}
		for name, path := range paths {
			body[name] = plugin.String(path)
		}
		config.Dir = c.dir
		nested("tls", body)(config)
	}
}

func (c certificate) trust() option { return c.files(map[string]string{"ca_file": "cert.pem"}) }

// failure is an expected error.
type failure struct {
	code      fault.Code
	attribute string
	text      string
}

func (want failure) check(t *testing.T, err error) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %+v", want)
	}
	if fault.CodeOf(err) != want.code || fault.AttributeOf(err) != want.attribute || !strings.Contains(err.Error(), want.text) {
		t.Errorf("got code %d at %q: %v\nwant %+v", fault.CodeOf(err), fault.AttributeOf(err), err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

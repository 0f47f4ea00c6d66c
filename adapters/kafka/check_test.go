package kafka_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
)

func TestCheckConnects(t *testing.T) {
	t.Parallel()
	cert := newCertificate(t)
	secure := []kfake.Opt{cert.serve(tls.NoClientCert)}
	for name, test := range map[string]struct {
		broker []kfake.Opt
		block  []option
	}{
		"plain text":     {},
		"three brokers":  {broker: []kfake.Opt{kfake.NumBrokers(3)}},
		"PLAIN":          {requireLogin("PLAIN"), []option{login("", password)}},
		"SCRAM-SHA-256":  {requireLogin("SCRAM-SHA-256"), []option{login("SCRAM-SHA-256", password)}},
		"SCRAM-SHA-512":  {requireLogin("SCRAM-SHA-512"), []option{login("SCRAM-SHA-512", password)}},
		"TLS":            {secure, []option{cert.trust()}},
		"unverified TLS": {secure, []option{nested("tls", values{"insecure_skip_verify": plugin.Bool(true)})}},
		"SCRAM over TLS": {
			append(requireLogin("SCRAM-SHA-512"), secure...),
			[]option{login("SCRAM-SHA-512", password), cert.trust()},
		},
		"client certificate": {
			[]kfake.Opt{cert.serve(tls.RequireAndVerifyClientCert)},
			[]option{cert.files(map[string]string{"ca_file": "cert.pem", "cert_file": "cert.pem", "key_file": "key.pem"})},
		},
	} {
		t.Run(name, func(t *testing.T) {
			must(t, configure(t, startBroker(t, test.broker...).Brokers, test.block...).Check(t.Context()))
		})
	}
}

func TestCheckNamesTheMistake(t *testing.T) {
	t.Parallel()
	cert := newCertificate(t)
	secure := []kfake.Opt{cert.serve(tls.NoClientCert)}
	const wrong = "not-the-password"
	refused := failure{fault.Denied, "sasl.password", `login of "reader"`}
	for name, test := range map[string]struct {
		broker []kfake.Opt
		block  option
		want   failure
	}{
		"mistyped topic":       {nil, set("topic", plugin.String("oders")), failure{fault.NotFound, "topic", `did you mean "orders"?`}},
		"unknown topic":        {nil, set("topic", plugin.String("payments")), failure{fault.NotFound, "topic", "create it first"}},
		"wrong PLAIN password": {requireLogin("PLAIN"), login("PLAIN", wrong), refused},
		"wrong SCRAM password": {requireLogin("SCRAM-SHA-256"), login("SCRAM-SHA-256", wrong), refused},
		"wrong mechanism":      {requireLogin("SCRAM-SHA-256"), login("SCRAM-SHA-512", password), refused},
		"empty password":       {requireLogin("PLAIN"), login("PLAIN", ""), failure{fault.Invalid, "sasl.password", "empty"}},
		"no login":             {requireLogin("PLAIN"), func(*plugin.Config) {}, failure{fault.Denied, "sasl", "add a sasl block"}},
		"no TLS":               {secure, func(*plugin.Config) {}, failure{fault.Invalid, "tls", "expects TLS"}},
		"needless TLS":         {nil, nested("tls", nil), failure{fault.Invalid, "tls", "does not use TLS"}},
		"unknown authority":    {secure, nested("tls", nil), failure{fault.Invalid, "tls.ca_file", "not trusted"}},
		"missing ca_file":      {secure, cert.files(map[string]string{"ca_file": "gone.pem"}), failure{fault.Invalid, "tls.ca_file", "gone.pem"}},
		"key as ca_file":       {secure, cert.files(map[string]string{"ca_file": "key.pem"}), failure{fault.Invalid, "tls.ca_file", "no certificate"}},
		"no client certificate": {
			[]kfake.Opt{cert.serve(tls.RequireAndVerifyClientCert)}, cert.trust(),
			failure{fault.Denied, "tls.cert_file", "refused the TLS handshake"},
		},
		"no right to the topic": {
			append(requireLogin("SCRAM-SHA-512"), kfake.EnableACLs(), kfake.User("PLAIN", "guest", wrong)),
			nested("sasl", values{"username": plugin.String("guest"), "password": plugin.String(wrong)}),
			failure{fault.Denied, "topic", "not authorized"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := configure(t, startBroker(t, test.broker...).Brokers, test.block).Check(t.Context())
			test.want.check(t, err)
			if strings.Contains(err.Error(), wrong) || strings.Contains(err.Error(), password) {
				t.Errorf("the error shows the password: %v", err)
			}
		})
	}
}

func TestCheckNamesEveryUnreachableBroker(t *testing.T) {
	t.Parallel()
	silent, closed := listen(t).Addr().String(), testbed.ClosedAddress(t)
	err := configure(t, []string{closed, silent}).Check(t.Context())
	failure{fault.Unreachable, "brokers", "cannot reach the broker " + closed}.check(t, err)
	failure{fault.Unreachable, "brokers", silent + " accepts connections but does not answer"}.check(t, err)
}

func TestCheckNeedsOnlyOneOfTheBrokers(t *testing.T) {
	t.Parallel()
	brokers := []string{listen(t).Addr().String(), startBroker(t).Brokers[0], testbed.ClosedAddress(t)}
	must(t, configure(t, brokers).Check(t.Context()))
}

func TestCheckPrefersARefusalToAnUnreachableBroker(t *testing.T) {
	t.Parallel()
	brokers := []string{startBroker(t, requireLogin("PLAIN")...).Brokers[0], testbed.ClosedAddress(t)}
	failure{fault.Denied, "sasl.password", "refused"}.check(t, configure(t, brokers, login("PLAIN", "wrong")).Check(t.Context()))
}

func TestCancellingCheckClosesItsConnection(t *testing.T) {
	t.Parallel()
	listener := listen(t)
	stream := configure(t, []string{listener.Addr().String()})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- stream.Check(ctx) }()

	conn, err := listener.Accept()
	must(t, err)
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	_, err = io.ReadAll(conn)
	must(t, errors.Join(err, conn.Close()))
}

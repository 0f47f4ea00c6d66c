package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"time"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

// answerTimeout bounds each dial and each answer, where sarama would wait 30 s.
const answerTimeout = 3 * time.Second

// clientConfig returns sarama's settings for this block, reading the TLS files.
// Every connection made with them ends when ctx does.
func (c config) clientConfig(ctx context.Context) (*sarama.Config, error) {
	var secure *tls.Config
	if c.tls != nil {
		var err error
		if secure, err = c.tls.load(); err != nil {
			return nil, err
		}
	}
	client := anonymousConfig(ctx, secure)
	if c.sasl == nil {
		return client, nil
	}
	return client, c.sasl.addTo(client)
}

// anonymousConfig returns settings without a login, over TLS unless secure is nil.
func anonymousConfig(ctx context.Context, secure *tls.Config) *sarama.Config {
	client := sarama.NewConfig()
	client.ClientID = "stb"
	client.Net.ReadTimeout = answerTimeout
	client.Net.WriteTimeout = answerTimeout
	client.Net.Proxy.Enable, client.Net.Proxy.Dialer = true, dialer{ctx}
	client.Net.TLS.Enable, client.Net.TLS.Config = secure != nil, secure
	// By default, asking about a mistyped topic creates it.
	client.Metadata.AllowAutoTopicCreation = false
	client.Metadata.Full = false
	client.Metadata.Timeout = answerTimeout
	client.Admin.Retry.Max = 1
	return client
}

// dialer ties connections to a context, which sarama's calls do not take.
type dialer struct {
	ctx context.Context
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: answerTimeout}).DialContext(d.ctx, network, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(d.ctx, func() { _ = conn.Close() }) // sarama may have closed it already.
	return conn, nil
}

func (t tlsConfig) load() (*tls.Config, error) {
	secure := &tls.Config{InsecureSkipVerify: t.skipVerify}
	if t.caFile != "" {
		authorities, err := os.ReadFile(t.caFile)
		if err != nil {
			return nil, invalid("tls.ca_file", "cannot read ca_file: %v", err)
		}
		secure.RootCAs = x509.NewCertPool()
		if !secure.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, invalid("tls.ca_file", "%s holds no certificate in PEM format", t.caFile)
		}
	}
	if t.certFile != "" {
		pair, err := tls.LoadX509KeyPair(t.certFile, t.keyFile)
		if err != nil {
			return nil, invalid("tls.cert_file", "cannot load cert_file with key_file: %v", err)
		}
		secure.Certificates = []tls.Certificate{pair}
	}
	return secure, nil
}

// addTo refuses empty credentials only now, since offline commands configure a
// source without reading its secrets.
func (s saslConfig) addTo(client *sarama.Config) error {
	if s.username == "" {
		return invalid("sasl.username", "the SASL username is empty")
	}
	if s.password == "" {
		return invalid("sasl.password", "the SASL password is empty")
	}
	login := &client.Net.SASL
	login.Enable = true
	login.Mechanism = sarama.SASLMechanism(s.mechanism)
	login.User, login.Password = s.username, s.password
	switch login.Mechanism {
	case sarama.SASLTypeSCRAMSHA256:
		login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA256} }
	case sarama.SASLTypeSCRAMSHA512:
		login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA512} }
	}
	return nil
}

// scramClient is the SCRAM exchange that sarama leaves to its callers.
type scramClient struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

// Begin takes the credentials byte for byte, as Kafka does: it has no SASLprep.
func (s *scramClient) Begin(username, password, authorizationID string) error {
	client, err := s.hash.NewClientUnprepped(username, password, authorizationID)
	if err != nil {
		return err
	}
	s.ClientConversation = client.NewConversation()
	return nil
}

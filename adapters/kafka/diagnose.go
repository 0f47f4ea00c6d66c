package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"time"

	"github.com/IBM/sarama"

	"github.com/streambuild/stb/ports/fault"
)

// diagnosisTimeout bounds the questions that follow a failure.
const diagnosisTimeout = time.Second

// diagnose says why a broker could not be used, and which attribute to change.
func (c config) diagnose(ctx context.Context, address string, secure *tls.Config, err error) *fault.Error {
	if cause := networkCause(err, "dial"); cause != nil {
		return fault.New(fault.Unreachable, "cannot reach the broker %s: %v", address, cause).At("brokers")
	}
	if refusal := c.statedRefusal(address, err); refusal != nil {
		return refusal
	}

	// A broker that expects another protocol hangs up or waits, and gives no
	// reason. What it does answer, without credentials, tells the cases apart.
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	silent := errors.Is(err, os.ErrDeadlineExceeded)
	switch {
	case !silent && greet(ctx, address, secure) == nil:
		return c.loginRefused(address)
	case secure != nil && greet(ctx, address, nil) == nil:
		return fault.New(fault.Invalid, "the broker %s does not use TLS; remove the tls block, or use the broker's TLS port", address).At("tls")
	case secure == nil && speaksTLS(ctx, address):
		return fault.New(fault.Invalid, "the broker %s expects TLS; add a tls block, which may be empty", address).At("tls")
	default:
		return fault.New(fault.Unreachable, "%s accepts connections but does not answer as a Kafka broker: %v", address, err).At("brokers")
	}
}

// statedRefusal explains an error that names its own cause. It is nil for any other.
func (c config) statedRefusal(address string, err error) *fault.Error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New(fault.Invalid, "the TLS certificate of the broker %s is not trusted: %v; check the broker's name and ca_file", address, untrusted.Err).At("tls.ca_file")
	}
	switch alert := tlsAlert(err); {
	case alert != nil:
		return fault.New(fault.Denied, "the broker %s refused the TLS handshake: %v; check cert_file and key_file", address, alert).At("tls.cert_file")
	case errors.Is(err, sarama.ErrSASLAuthenticationFailed):
		return c.loginRefused(address)
	case errors.Is(err, sarama.ErrUnsupportedSASLMechanism):
		return fault.New(fault.Denied, "the broker %s does not offer this SASL mechanism; choose one that it does", address).At("sasl.mechanism")
	case errors.Is(err, sarama.ErrIllegalSASLState):
		return fault.New(fault.Invalid, "the broker %s expects no login; remove the sasl block, or use the broker's SASL port", address).At("sasl")
	default:
		return nil
	}
}

func (c config) loginRefused(address string) *fault.Error {
	if c.sasl == nil {
		return fault.New(fault.Denied, "the broker %s hangs up on a client that has not logged in; add a sasl block", address).At("sasl")
	}
	return fault.New(fault.Denied, "the broker %s refused the %s login of %q; check the username, password and mechanism",
		address, c.sasl.mechanism, c.sasl.username).At("sasl.password")
}

// greet asks for the API versions, which a broker tells anyone.
func greet(ctx context.Context, address string, secure *tls.Config) error {
	return askBroker(address, anonymousConfig(ctx, secure), func(broker *sarama.Broker) error {
		_, err := broker.ApiVersions(&sarama.ApiVersionsRequest{})
		return err
	})
}

// speaksTLS takes a handshake that fails over certificates as a yes too.
func speaksTLS(ctx context.Context, address string) bool {
	err := greet(ctx, address, &tls.Config{})
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return err == nil || untrusted || tlsAlert(err) != nil
}

// tlsAlert returns the alert with which the other side ended a handshake, or nil.
func tlsAlert(err error) error { return networkCause(err, "remote error") }

// networkCause returns the cause of err if it arose in the given operation, or nil.
func networkCause(err error, operation string) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == operation {
		return failed.Err
	}
	return nil
}

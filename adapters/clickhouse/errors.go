package clickhouse

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/streambuild/stb/ports/fault"
)

// The server's error codes that mean something to the port.
const (
	codeTableExists          = 57
	codeUnknownTable         = 60
	codeSyntax               = 62
	codeUnknownDatabase      = 81
	codeUnknownUser          = 192
	codeWrongPassword        = 193
	codePasswordRequired     = 194
	codeAccessDenied         = 497
	codeAuthenticationFailed = 516
)

// explain turns the driver's error into one for people.
func (s *server) explain(err error) error {
	if exception, ok := errors.AsType[*ch.Exception](err); ok {
		return s.explainException(exception)
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case strings.Contains(err.Error(), "unexpected packet [72]"): // the H of HTTP/1.1
		return fault.New(fault.Invalid, "%s is an HTTP port. stb needs ClickHouse's native protocol, "+
			"usually on port 9000, or 9440 with TLS", s.address).At("address")
	case notTLS:
		return fault.New(fault.Invalid, "%s does not speak TLS. Remove tls = true, or use the secure native port, usually 9440", s.address).At("tls")
	case untrusted:
		return fault.New(fault.Denied, "the certificate of %s is not trusted: %v. A private authority goes in ca_file", s.address, err).At("ca_file")
	case isHandshake(err):
		return fault.New(fault.Unreachable, "%s did not answer as ClickHouse's native protocol does: %v. "+
			"Check the port, and whether it needs tls = true", s.address, err).At("address")
	case isDial(err):
		return fault.New(fault.Unreachable, "cannot reach ClickHouse at %s: %v. Check that it is running, and the address", s.address, err).At("address")
	case isBroken(err):
		return fault.New(fault.Unreachable, "the connection to ClickHouse at %s broke: %v", s.address, err)
	default:
		return err
	}
}

func (s *server) explainException(e *ch.Exception) error {
	code := fault.Rejected
	switch e.Code {
	case codeAuthenticationFailed, codeUnknownUser, codeWrongPassword, codePasswordRequired:
		return fault.New(fault.Denied, "authentication failed: ClickHouse at %s refused the password, or does not know the user %q",
			s.address, s.user()).At("password")
	case codeAccessDenied:
		code = fault.Denied
	case codeUnknownTable, codeUnknownDatabase:
		code = fault.NotFound
	case codeTableExists:
		code = fault.Conflict
	}
	return fault.New(code, "%s (ClickHouse error %d)", reason(e), e.Code)
}

var (
	// The server quotes the statement as it was sent, which is not as its author wrote it.
	quotedStatement = regexp.MustCompile(`(?s)[.:]? ?(?:[Ii]n scope|[Ii]n query|[Ww]hile processing query:|[Ww]hile processing:|While processing CREATE) .*?(\. Maybe you meant: \[[^\]]*\]|$)`)
	syntaxPosition  = regexp.MustCompile(`(?s)failed at position \d+ (\(end of query\))?.*?: ([^\n]{0,60})`)
	// It also spells the function that threw in its own terms, with every argument.
	thrownIn    = regexp.MustCompile(`(?s): while executing 'FUNCTION .*?(: while pushing to view|$)`)
	standInName = regexp.MustCompile(`Storage _temporary_and_external_tables\.\S+`)
)

const maxReasonLength = 1000

// reason returns the server's message without its stack trace and other bulk.
func reason(e *ch.Exception) string {
	message, _, _ := strings.Cut(e.Message, "Stack trace")
	message = quotedStatement.ReplaceAllString(strings.TrimPrefix(message, "DB::Exception: "), "$1")
	message = thrownIn.ReplaceAllString(message, "$1")
	if e.Code == codeSyntax {
		message = syntaxReason(message)
	}
	return shortened(standInName.ReplaceAllString(message, "The table"))
}

// shortened puts a message on one line of bounded length.
func shortened(message string) string {
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > maxReasonLength {
		message = strings.ToValidUTF8(message[:maxReasonLength], "") + "..."
	}
	return strings.TrimRight(message, ".,")
}

const syntaxError = "Syntax error"

// syntaxReason keeps the text at which parsing failed. The position counts in
// the statement as it was sent, and the list of what was expected fills a page.
func syntaxReason(message string) string {
	match := syntaxPosition.FindStringSubmatch(message)
	switch {
	case strings.Contains(message, "Unmatched parentheses"):
		return syntaxError + ": unmatched brackets"
	case match == nil:
		return message
	case strings.HasPrefix(match[2], ";"):
		return syntaxError + ": there is more than one statement"
	case match[1] != "" || strings.HasPrefix(match[2], ")"):
		return syntaxError + ": the query or a bracket ends too soon"
	}
	near, _, _ := strings.Cut(match[2], ". Expected")
	if problem, _, ok := strings.Cut(message, ": Syntax error"); ok { // such as a quote that is not closed
		return syntaxError + " at " + near + ": " + problem
	}
	return syntaxError + " at " + near
}

func (o options) user() string {
	if o.username == "" {
		return "default"
	}
	return o.username
}

// mayBeRunning reports whether a call's query may have outlived its error.
func mayBeRunning(err error) bool {
	_, answered := errors.AsType[*ch.Exception](err)
	return !answered && !isDial(err) && !isHandshake(err)
}

func isMissingCurrentDatabase(err error) bool {
	exception, ok := errors.AsType[*ch.Exception](err)
	return ok && exception.Code == codeUnknownDatabase
}

func isDial(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial" || errors.Is(err, ch.ErrAcquireConnTimeout)
}

func isHandshake(err error) bool { return strings.Contains(err.Error(), "handshake") }

func isBroken(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, ch.ErrConnectionClosed)
}

package kafka

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/IBM/sarama"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

// config is a checked block. The settings of sarama and those of the Kafka
// table both come from it, so that what is checked is what lands.
type config struct {
	brokers  []string // sorted, each once
	topic    string
	group    string // empty for the default
	settings map[string]string
	byStb    bool        // stb reads the topic, not the warehouse
	sasl     *saslConfig // nil without a login
	tls      *tlsConfig  // nil for plain text
}

type saslConfig struct {
	mechanism, username, password string
}

type tlsConfig struct {
	caFile, certFile, keyFile string
	skipVerify                bool
}

var (
	// ClickHouse would read some other characters as a list, a pattern or a macro.
	topicName   = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)
	hostName    = regexp.MustCompile(`^[A-Za-z0-9._:%-]+$`)
	settingName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
)

func mechanisms() []string {
	return []string{sarama.SASLTypePlaintext, sarama.SASLTypeSCRAMSHA256, sarama.SASLTypeSCRAMSHA512}
}

func newConfig(block plugin.Config) (config, error) {
	c := config{
		brokers:  slices.Compact(slices.Sorted(slices.Values(block.Strings("brokers")))),
		topic:    block.String("topic"),
		group:    block.String("consumer_group"),
		settings: block.StringMap("settings"),
		byStb:    block.String("ingest") == "stb",
	}
	if c.byStb && len(c.settings) > 0 {
		return c, invalid("settings", `settings are for the Kafka engine, and have no effect with ingest = "stb"`)
	}
	if sasl, ok := block.Block("sasl"); ok {
		c.sasl = &saslConfig{
			mechanism: cmp.Or(sasl.String("mechanism"), sarama.SASLTypePlaintext),
			username:  sasl.String("username"),
			password:  sasl.String("password"),
		}
	}
	if tls, ok := block.Block("tls"); ok {
		c.tls = &tlsConfig{
			caFile:     resolve(block.Dir, tls.String("ca_file")),
			certFile:   resolve(block.Dir, tls.String("cert_file")),
			keyFile:    resolve(block.Dir, tls.String("key_file")),
			skipVerify: tls.Bool("insecure_skip_verify"),
		}
	}
	return c, cmp.Or(checkBrokers(c.brokers), checkNames(c.topic, c.group), checkSettings(c.settings), checkTLS(c.tls))
}

func resolve(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func checkBrokers(brokers []string) error {
	if len(brokers) == 0 {
		return invalid("brokers", `brokers is empty; list at least one, such as "127.0.0.1:9092"`)
	}
	for _, broker := range brokers {
		if !isAddress(broker) {
			return invalid("brokers", `the broker %q is not one host and port, such as "127.0.0.1:9092"`, broker)
		}
	}
	return nil
}

func isAddress(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !hostName.MatchString(host) {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}

func checkNames(topic, group string) error {
	if !topicName.MatchString(topic) {
		return invalid("topic", "%q is not the name of one topic, which has 1 to 249 letters, digits, dots, underscores or hyphens", topic)
	}
	if strings.ContainsAny(group, "{}") {
		return invalid("consumer_group", "the consumer group %q has a brace, which ClickHouse would read as a macro; choose a name without", group)
	}
	return nil
}

func checkSettings(settings map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !settingName.MatchString(name) {
			return invalid("settings", "%q is not the name of a Kafka table's setting, such as kafka_flush_interval_ms", name)
		}
		if advice := reservedSetting(name); advice != "" {
			return invalid("settings", "stb sets %s itself; %s", name, advice)
		}
	}
	return nil
}

func checkTLS(tls *tlsConfig) error {
	switch {
	case tls == nil:
	case tls.certFile != "" && tls.keyFile == "":
		return invalid("tls.cert_file", "cert_file needs key_file beside it")
	case tls.keyFile != "" && tls.certFile == "":
		return invalid("tls.key_file", "key_file needs cert_file beside it")
	}
	return nil
}

// groupIn returns the consumer group. Two targets in one group would each get
// half the messages, so the default's parts are joined by a character that
// none of them holds once escaped.
func (c config) groupIn(scope source.Scope) string {
	if named := cmp.Or(scope.Group, c.group); named != "" {
		return named
	}
	group := "stb"
	for _, part := range []string{scope.Project, scope.Database, scope.Source} {
		group += "." + strings.ReplaceAll(url.QueryEscape(part), ".", "%2E")
	}
	return group
}

func invalid(attribute, format string, args ...any) error {
	return fault.New(fault.Invalid, format, args...).At(attribute)
}

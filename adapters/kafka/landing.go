package kafka

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

// The settings of the Kafka table that stb derives from the block.
const (
	settingBrokers   = "kafka_broker_list"
	settingTopic     = "kafka_topic_list"
	settingGroup     = "kafka_group_name"
	settingFormat    = "kafka_format"
	settingProtocol  = "kafka_security_protocol"
	settingMechanism = "kafka_sasl_mechanism"
	settingUsername  = "kafka_sasl_username"
	settingPassword  = "kafka_sasl_password"
)

// reservedSetting says what to do instead of giving a setting that stb derives.
// It is empty for any other.
func reservedSetting(name string) string {
	switch name {
	case settingBrokers:
		return "use the brokers attribute"
	case settingTopic:
		return "use the topic attribute"
	case settingGroup:
		return "use the consumer_group attribute"
	case settingFormat:
		return "each message lands as its bytes, so parse it in a model"
	case settingProtocol:
		return "use the tls and sasl blocks"
	case settingMechanism, settingUsername, settingPassword:
		return "use the sasl block"
	default:
		return ""
	}
}

func (s *stream) Landing(_ context.Context, scope source.Scope) (source.Landing, error) {
	if s.byStb { // the group plays no part, since stb never resumes from it
		return source.Landing{Stream: "topic " + s.topic, Address: strings.Join(s.brokers, ",")}, nil
	}
	settings := []warehouse.Setting{
		{Name: settingBrokers, Value: strings.Join(s.brokers, ",")},
		{Name: settingTopic, Value: s.topic},
		{Name: settingGroup, Value: s.groupIn(scope)},
		// A format that parses would stall the topic on its first bad message.
		{Name: settingFormat, Value: "RawBLOB"},
	}
	settings = append(settings, s.securitySettings()...)
	for _, name := range slices.Sorted(maps.Keys(s.settings)) {
		settings = append(settings, warehouse.Setting{Name: name, Value: s.settings[name]})
	}
	return source.Landing{
		Consumer:     &warehouse.Consumer{Engine: "Kafka", Settings: settings},
		Identity:     []string{settingBrokers, settingTopic, settingGroup},
		Fixed:        []string{settingTopic},
		GroupSetting: settingGroup,
	}, nil
}

func (c config) securitySettings() []warehouse.Setting {
	switch {
	case c.sasl != nil && c.tls != nil:
		return c.sasl.settings("sasl_ssl")
	case c.sasl != nil:
		return c.sasl.settings("sasl_plaintext")
	case c.tls != nil:
		return []warehouse.Setting{{Name: settingProtocol, Value: "ssl"}}
	default:
		return nil
	}
}

func (s saslConfig) settings(protocol string) []warehouse.Setting {
	return []warehouse.Setting{
		{Name: settingProtocol, Value: protocol},
		{Name: settingMechanism, Value: s.mechanism},
		{Name: settingUsername, Value: s.username},
		{Name: settingPassword, Value: s.password, Secret: true},
	}
}

package memory

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

// sourcePort reads one topic of the world's broker, whichever brokers it names.
type sourcePort struct {
	port
	config plugin.Config
}

func newSource(p port, config plugin.Config) (source.Source, error) {
	if len(config.Strings("brokers")) == 0 {
		return nil, invalid("brokers", "there are no brokers; list at least one as host:port")
	}
	if config.String("topic") == "" {
		return nil, invalid("topic", "the topic is empty; name the one to read")
	}
	return sourcePort{p, config}, nil
}

func (p sourcePort) Landing(ctx context.Context, scope source.Scope) (source.Landing, error) {
	return ask(ctx, p.port, "Landing", func() (source.Landing, error) {
		if p.config.String("ingest") == "stb" {
			return source.Landing{Stream: p.topic(), Address: strings.Join(p.config.Strings("brokers"), ",")}, nil
		}
		return source.Landing{
			Consumer:     &warehouse.Consumer{Engine: kafkaEngine, Settings: p.settings(scope)},
			Identity:     []string{settingBrokers, settingTopic, settingGroup},
			Fixed:        []string{settingTopic},
			GroupSetting: settingGroup,
		}, nil
	})
}

func (p sourcePort) Check(ctx context.Context) error {
	return p.do(ctx, "Check", func() error {
		_, err := p.partitions()
		return err
	})
}

func (p sourcePort) Offsets(ctx context.Context, scope source.Scope) ([]source.Offsets, error) {
	return ask(ctx, p.port, "Offsets", func() ([]source.Offsets, error) {
		partitions, err := p.partitions()
		if err != nil {
			return nil, err
		}
		offsets := make([]source.Offsets, len(partitions))
		for i, log := range partitions {
			committed, ok := p.world.committed[groupPartition{p.group(scope), p.topic(), i}]
			if !ok {
				committed = source.NotCommitted
			}
			offsets[i] = source.Offsets{Partition: int32(i), Next: int64(len(log)), Committed: committed}
		}
		return offsets, nil
	})
}

func (p sourcePort) topic() string { return p.config.String("topic") }

// group has the Kafka plugin's default, whose parts hold no dot once escaped.
func (p sourcePort) group(scope source.Scope) string {
	group := "stb"
	for _, part := range []string{scope.Project, scope.Database, scope.Source} {
		group += "." + strings.ReplaceAll(url.QueryEscape(part), ".", "%2E")
	}
	return cmp.Or(scope.Group, p.config.String("consumer_group"), group)
}

func (p sourcePort) partitions() ([][]Row, error) {
	partitions, ok := p.world.topics[p.topic()]
	if !ok {
		return nil, fault.New(fault.NotFound, "topic %q does not exist", p.topic()).At("topic")
	}
	return partitions, nil
}

func (p sourcePort) settings(scope source.Scope) []warehouse.Setting {
	settings := []warehouse.Setting{
		{Name: settingBrokers, Value: strings.Join(p.config.Strings("brokers"), ",")},
		{Name: settingTopic, Value: p.topic()},
		{Name: settingGroup, Value: p.group(scope)},
	}
	if sasl, ok := p.config.Block("sasl"); ok {
		settings = append(settings,
			warehouse.Setting{Name: "kafka_sasl_mechanism", Value: cmp.Or(sasl.String("mechanism"), "PLAIN")},
			warehouse.Setting{Name: "kafka_sasl_username", Value: sasl.String("username")},
			warehouse.Setting{Name: "kafka_sasl_password", Value: sasl.String("password"), Secret: true},
		)
	}
	more := p.config.StringMap("settings")
	for _, name := range slices.Sorted(maps.Keys(more)) {
		settings = append(settings, warehouse.Setting{Name: name, Value: more[name]})
	}
	return settings
}

package kafka_test

import (
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streambuild/stb/adapters/kafka"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestConfigureRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	brokers := func(list ...string) option { return set("brokers", plugin.Strings(list)) }
	setting := func(name string) option { return set("settings", plugin.StringMap{name: "x"}) }
	for name, test := range map[string]struct {
		change          option
		attribute, text string
	}{
		"no broker":           {brokers(), "brokers", "empty"},
		"no port":             {brokers("kafka"), "brokers", `"kafka"`},
		"port out of range":   {brokers("kafka:70000"), "brokers", "70000"},
		"two brokers in one":  {brokers("a:1,b:2"), "brokers", "one host and port"},
		"URL":                 {brokers("ssl://kafka:9092"), "brokers", "one host and port"},
		"empty topic":         {set("topic", plugin.String("")), "topic", "one topic"},
		"two topics":          {set("topic", plugin.String("a,b")), "topic", "one topic"},
		"macro in the group":  {set("consumer_group", plugin.String("{replica}")), "consumer_group", "macro"},
		"brokers as setting":  {setting("kafka_broker_list"), "settings", "brokers attribute"},
		"topic as setting":    {setting("kafka_topic_list"), "settings", "topic attribute"},
		"group as setting":    {setting("kafka_group_name"), "settings", "consumer_group attribute"},
		"format as setting":   {setting("kafka_format"), "settings", "parse it in a model"},
		"protocol as setting": {setting("kafka_security_protocol"), "settings", "tls and sasl"},
		"password as setting": {setting("kafka_sasl_password"), "settings", "sasl block"},
		"odd setting":         {setting("a = 1, b"), "settings", "not the name"},
		"certificate alone":   {nested("tls", values{"cert_file": plugin.String("c")}), "tls.cert_file", "key_file"},
		"key alone":           {nested("tls", values{"key_file": plugin.String("k")}), "tls.key_file", "cert_file"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := kafka.Plugin{}.Configure(t.Context(), block([]string{"[::1]:9092"}, test.change))
			failure{fault.Invalid, test.attribute, test.text}.check(t, err)
		})
	}
}

func TestLandingNeedsNeitherBrokerNorFiles(t *testing.T) {
	t.Parallel()
	got, err := configure(t, []string{"b.invalid:9092", "a.invalid:9092", "b.invalid:9092"},
		login("SCRAM-SHA-256", password),
		nested("tls", values{"ca_file": plugin.String("missing.pem")}),
		set("settings", plugin.StringMap{"kafka_num_consumers": "2", "kafka_flush_interval_ms": "500"}),
	).Landing(t.Context(), scope)
	must(t, err)

	want := source.Landing{
		Identity:     []string{"kafka_broker_list", "kafka_topic_list", "kafka_group_name"},
		Fixed:        []string{"kafka_topic_list"},
		GroupSetting: "kafka_group_name",
		Consumer: &warehouse.Consumer{Engine: "Kafka", Settings: []warehouse.Setting{
			{Name: "kafka_broker_list", Value: "a.invalid:9092,b.invalid:9092"},
			{Name: "kafka_topic_list", Value: topic},
			{Name: "kafka_group_name", Value: "stb.shop.shop_dev.orders"},
			{Name: "kafka_format", Value: "RawBLOB"},
			{Name: "kafka_security_protocol", Value: "sasl_ssl"},
			{Name: "kafka_sasl_mechanism", Value: "SCRAM-SHA-256"},
			{Name: "kafka_sasl_username", Value: username},
			{Name: "kafka_sasl_password", Value: password, Secret: true},
			{Name: "kafka_flush_interval_ms", Value: "500"},
			{Name: "kafka_num_consumers", Value: "2"},
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("landing (-want +got):\n%s", diff)
	}
}

func TestScopesNeverShareTheDefaultGroup(t *testing.T) {
	t.Parallel()
	stream := configure(t, []string{"a.invalid:9092"})
	plain := regexp.MustCompile(`^[\w.%+~-]+$`)
	rapid.Check(t, func(t *rapid.T) {
		// Cutting one text at different places gives the scopes most likely to collide.
		text := rapid.StringMatching(`[a_.%{ ]{2,6}`).Draw(t, "text")
		owners := map[string]source.Scope{}
		for i := range len(text) {
			for j := i; j < len(text); j++ {
				scope := source.Scope{Project: text[:i], Database: text[i:j], Source: text[j:]}
				landing, err := stream.Landing(t.Context(), scope)
				if err != nil {
					t.Fatal(err)
				}
				group := groupOf(landing)
				if other, taken := owners[group]; taken || !plain.MatchString(group) {
					t.Fatalf("%+v got the group %q, which is odd or belongs to %+v", scope, group, other)
				}
				owners[group] = scope
			}
		}
	})
}

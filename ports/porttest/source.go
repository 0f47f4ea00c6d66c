package porttest

import (
	"slices"
	"testing"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

// SourceHarness is what [Source] needs.
type SourceHarness struct {
	Plugin plugin.Plugin[source.Source]
	// Invalid fits the schema and has a value that cannot work.
	Invalid plugin.Config
	// Missing is a sound configuration of a stream that does not exist.
	Missing plugin.Config
	// Stream makes a new, empty stream.
	Stream func(t *testing.T, partitions int) Stream
}

// Stream is a stream that a harness has made.
type Stream struct {
	// Config reads the stream, and does not ask to share progress between scopes.
	Config plugin.Config
	// Produce appends a message to a partition.
	Produce func(partition int32, message string)
	// Consume commits every message so far, as a warehouse would that ran landing.
	Consume func(landing source.Landing)
}

// Source runs the contract of the source port.
func Source(t *testing.T, h SourceHarness) {
	sharedCalls(t, plugin.KindSource, h.Plugin, h.Missing, h.Invalid)
	t.Run("Landing", h.landing)
	t.Run("a missing stream is not found and not created", h.missing)
	t.Run("Offsets", h.offsets)
	t.Run("a canceled call fails", func(t *testing.T) {
		if configure(t, h.Plugin, h.Stream(t, 1).Config).Check(canceled(t)) == nil {
			t.Error("Check succeeded")
		}
	})
}

// scopes returns a scope, and then others that differ from it in one field each.
func scopes() []source.Scope {
	return []source.Scope{
		{Project: "shop", Database: "dev", Source: "orders"},
		{Project: "bank", Database: "dev", Source: "orders"},
		{Project: "shop", Database: "live", Source: "orders"},
		{Project: "shop", Database: "dev", Source: "refunds"},
	}
}

// landing uses the missing stream, since Landing connects to nothing.
func (h SourceHarness) landing(t *testing.T) {
	missing, scope := configure(t, h.Plugin, h.Missing), scopes()[0]
	first := landingOf(t, missing, scope)
	equal(t, "the same scope's landing", landingOf(t, missing, scope), first)
	if first.Consumer == nil {
		equal(t, "identity settings without a consumer", len(first.Identity), 0)
		return
	}
	if first.Consumer.Engine == "" {
		t.Error("the consumer has no engine")
	}
	others := []source.Landing{landingOf(t, configure(t, h.Plugin, h.Stream(t, 1).Config), scope)}
	for _, other := range scopes()[1:] {
		others = append(others, landingOf(t, missing, other))
	}
	for _, other := range others {
		if slices.Equal(identityOf(t, other), identityOf(t, first)) {
			t.Errorf("another stream or scope has the same identity, %v", identityOf(t, first))
		}
	}
}

func landingOf(t *testing.T, s source.Source, scope source.Scope) source.Landing {
	t.Helper()
	landing, err := s.Landing(t.Context(), scope)
	must(t, "Landing", err)
	return landing
}

// identityOf returns the values of the identity settings. None may be secret,
// since a snapshot could not show it.
func identityOf(t *testing.T, landing source.Landing) []string {
	t.Helper()
	var values []string
	for _, name := range landing.Identity {
		i := slices.IndexFunc(landing.Consumer.Settings, func(s warehouse.Setting) bool { return s.Name == name && !s.Secret })
		if i < 0 {
			t.Fatalf("the identity setting %q is missing or secret", name)
		}
		values = append(values, landing.Consumer.Settings[i].Value)
	}
	return values
}

func (h SourceHarness) missing(t *testing.T) {
	missing := configure(t, h.Plugin, h.Missing)
	wantFault(t, "Check", missing.Check(t.Context()), fault.NotFound)
	_, err := missing.Offsets(t.Context(), scopes()[0])
	wantFault(t, "Offsets", err, fault.NotFound)
	wantFault(t, "the second Check", missing.Check(t.Context()), fault.NotFound)
}

func (h SourceHarness) offsets(t *testing.T) {
	const none = source.NotCommitted
	stream, scope := h.Stream(t, 2), scopes()[0]
	s := configure(t, h.Plugin, stream.Config)
	expect := func(when string, scope source.Scope, next, committed [2]int64) {
		t.Helper()
		got, err := s.Offsets(t.Context(), scope)
		must(t, "Offsets", err)
		equal(t, "offsets "+when, got, []source.Offsets{
			{Partition: 0, Next: next[0], Committed: committed[0]},
			{Partition: 1, Next: next[1], Committed: committed[1]},
		})
	}
	expect("at first", scope, [2]int64{0, 0}, [2]int64{none, none})

	stream.Produce(0, "a")
	stream.Produce(1, "b")
	stream.Produce(1, "c")
	must(t, "Check", s.Check(t.Context()))
	expect("after producing", scope, [2]int64{1, 2}, [2]int64{none, none})

	stream.Consume(landingOf(t, s, scope))
	expect("after consuming", scope, [2]int64{1, 2}, [2]int64{1, 2})
	for _, other := range scopes()[1:] {
		expect("of another scope", other, [2]int64{1, 2}, [2]int64{none, none})
	}
}

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// says runs a command that must end with a code and print each phrase, however it is wrapped.
func (p *project) says(code int, args []string, phrases ...string) {
	p.t.Helper()
	out := p.stb(args...)
	if out.code != code {
		p.t.Fatalf("stb %q exits %d, want %d:\n%s", args, out.code, code, out)
	}
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			p.t.Errorf("stb %q does not say %q:\n%s", args, phrase, out)
		}
	}
}

func applyFrom(start, selector string) []string {
	return []string{"apply", "--auto-approve", "--select", selector, "--start-time", start}
}

// requireIDs requires a model to hold these ids, each once.
func (p *project) requireIDs(m model, want string) {
	p.t.Helper()
	if got := p.server.Value(p.t, "SELECT toString(arraySort(groupArray(id))) FROM "+p.tableOf(m)); got != want {
		p.t.Errorf("model %s holds the ids %s, want %s", m.name, got, want)
	}
}

func TestStartTimeOverAnAdoptedTable(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode          adoption
		frontier, ids string
	}{
		"offsets":   {byOffsets, "partition 0 from offset 2 events partition 1 from offset 5", "[2,3,5,6]"},
		"cursor":    {byCursor, "from cursor 2", "[2,3,4,5,6]"},
		"timestamp": {byTimestamp, "from 2020-01-02T00:00:00Z", "[2,5,6]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, parsed)
			p.adoptTable(c.mode)
			// Events 3 and 4 are older than the start, but come after one that is not.
			p.server.Exec(t, "INSERT INTO "+p.table("events")+` VALUES
				('{"id":1}', 0, 1, '2020-01-01 23:59:59.999'), ('{"id":2}', 0, 2, '2020-01-02 00:00:00'),
				('{"id":3}', 0, 3, '2020-01-01 12:00:00'), ('{"id":4}', 1, 4, '2020-01-01 00:00:00'),
				('{"id":5}', 1, 5, '2020-01-03 00:00:00')`)

			p.says(0, applyFrom("2020-01-02T01:00:00+01:00", "parsed"), "Start time: 2020-01-02T00:00:00Z", c.frontier)
			p.server.Exec(t, "INSERT INTO "+p.table("events")+` VALUES ('{"id":6}', 1, 6, now())`)
			p.requireIDs(parsed, c.ids)
			if rows := p.count(p.table("events")); rows != 6 {
				t.Errorf("the source holds %d rows, want all 6", rows)
			}
		})
	}
}

func TestStartTimeOverKafka(t *testing.T) {
	t.Parallel()
	const secondEvent = "2020-01-03T00:00:00Z"
	for mode, c := range map[string]struct{ frontier, ids string }{
		"offsets":   {"partition 0 from offset 1", "[1,2]"},
		"timestamp": {"_replay_timestamp from " + secondEvent, "[1]"},
		"landed_at": {"_replay_landed_at from ", "[2]"},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, parsed)
			events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush)+fmt.Sprintf("replay { mode = %q }", mode))
			produce := func(id, day int) {
				must(t, events.broker.Client().ProduceSync(t.Context(), &kgo.Record{
					Topic: events.name, Value: fmt.Appendf(nil, `{"id":%d}`, id), Timestamp: time.Date(2020, time.January, day, 0, 0, 0, 0, time.UTC),
				}).FirstErr())
			}
			produce(0, 1)
			produce(1, 3)
			p.says(1, applyFrom(secondEvent, "parsed"), "does not exist yet", "Run an ordinary apply first")
			p.applyExactly()
			events.await(2)
			produce(2, 2)
			events.await(3)

			start := secondEvent
			if mode == "landed_at" {
				start = p.server.Value(t, "SELECT toString(max(_replay_landed_at), 'UTC') FROM "+p.table(p.source.table))
			}
			p.says(0, applyFrom(start, "parsed"), c.frontier)
			p.requireIDs(parsed, c.ids)
		})
	}
}

func TestStartTimeAcrossDaylightSaving(t *testing.T) {
	t.Parallel()
	server := testbed.PrivateClickHouse(t, "TZ=Europe/Berlin")
	if zone := server.Value(t, "SELECT timezone()"); zone != "Europe/Berlin" {
		t.Fatalf("the server's zone is %s", zone)
	}
	for name, mode := range map[string]adoption{"cursor": byCursor, "timestamp": byTimestamp} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &project{t: t, server: server.Server, dir: t.TempDir(), database: server.Database(t), models: []model{parsed}}
			p.env = []string{"TZ=America/New_York"}
			table := p.adopt("events", "message String, seq Int64, at DateTime", mode)
			// Berlin's clocks change at 01:00 UTC on both days: events 4 and 5 are both at 02:30 there.
			p.server.Exec(t, "INSERT INTO "+table+` SELECT concat('{"id":', toString(number + 1), '}'), number + 1, toDateTime([
				'2024-03-31 00:30:00', '2024-03-31 01:30:00', '2024-03-31 02:30:00',
				'2024-10-27 00:30:00', '2024-10-27 01:30:00', '2024-10-27 02:30:00'][number + 1], 'UTC') FROM numbers(6)`)

			for _, c := range []struct{ start, utc, ids string }{
				{"2024-03-31 02:30", "2024-03-31T02:30:00Z", "[3,4,5,6]"},
				{"2024-03-31T02:30:00+01:00", "2024-03-31T01:30:00Z", "[2,3,4,5,6]"},
				{"2024-10-27T02:30:00+02:00", "2024-10-27T00:30:00Z", "[4,5,6]"},
				{"2024-10-27T02:30:00+01:00", "2024-10-27T01:30:00Z", "[5,6]"},
			} {
				p.says(0, applyFrom(c.start, "parsed"), "Start time: "+c.utc)
				p.requireIDs(parsed, c.ids)
			}
		})
	}
}

func TestLosingHistoryNeedsConsent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode adoption
		loss string
	}{
		"offsets":   {byOffsets, "partition 0, offsets 0 to 199"},
		"timestamp": {byTimestamp, "from 2020-01-01T00:00:00Z to 2020-01-01T00:00:02Z"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, parsed)
			p.adoptTable(c.mode).send(300)
			p.apply()
			p.server.Exec(t, "DELETE FROM "+p.table("events")+" WHERE seq < 200")

			p.refuse(c.loss, "--allow-history-loss")
			p.says(0, []string{"apply", "--auto-approve", "--allow-history-loss"}, c.loss)
			p.requireExact()
		})
	}
}

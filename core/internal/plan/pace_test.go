package plan

import (
	"slices"
	"testing"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

func TestSlicesFollowTheMemoryThatAReplayMayUse(t *testing.T) {
	const gib = 1 << 30
	for name, c := range map[string]struct {
		server  int64
		setting string
		want    int64
	}{
		"the server's limit":       {gib, "", 2 << 20},
		"a model's lower limit":    {8 * gib, "1073741824", 2 << 20},
		"a model's limit, in GiB":  {8 * gib, "1Gi", 2 << 20},
		"a model's higher limit":   {gib, "8Gi", 2 << 20},
		"no known limit":           {0, "", maxSliceRows},
		"a limit that is too tiny": {1, "", minSliceRows},
	} {
		cutover := &Cutover{Roots: []*Root{{Settings: []warehouse.Setting{{Name: "max_memory_usage", Value: c.setting}}}}}
		if got := cutover.SliceRows(paceOf(warehouse.Server{QueryMemory: c.server}, 0), warehouse.Survey{}); got != c.want {
			t.Errorf("%s: slices have %d rows, want %d", name, got, c.want)
		}
	}
}

func TestEachLaneGetsAsManySlices(t *testing.T) {
	const rows = 10_000_000
	survey := warehouse.Survey{Partitions: []warehouse.Partition{{Rows: rows}}}
	for _, c := range []struct{ cores, memoryGiB, want int64 }{{2, 16, 2}, {2, 1, 10}, {32, 64, 4}, {1, 16, 1}} {
		size := new(Cutover).SliceRows(paceOf(warehouse.Server{Cores: int(c.cores), QueryMemory: c.memoryGiB << 30}, 0), survey)
		if got := (rows-1)/size + 1; got != c.want {
			t.Errorf("%+v: there are %d slices", c, got)
		}
	}
}

func TestAnOrderedReplayHasOneLane(t *testing.T) {
	history := warehouse.History{Survey: warehouse.Survey{Partitions: []warehouse.Partition{{Rows: 1_000_000}}}, Slices: make([]warehouse.Slice, 4)}
	for ordered, want := range map[bool]int{false: 4, true: 1} {
		ops, lanes := new(Cutover).Replays(&Root{Node: new(graph.Node), Ordered: ordered}, warehouse.Boundary{}, history, Pace{Parallelism: 8})
		if lanes != want || ops[0].Threads*lanes != 8 {
			t.Errorf("ordered %t: %d lanes of %d threads, want %d lanes", ordered, lanes, ops[0].Threads, want)
		}
	}
}

func TestOnlyALargeReplayTakesEveryThread(t *testing.T) {
	server := warehouse.Server{Cores: 8}
	got := []int{paceOf(server, 0).Threads(1_000), paceOf(server, 0).Threads(1_000_000), paceOf(server, 3).Threads(1_000_000)}
	if want := []int{1, 8, 3}; !slices.Equal(got, want) {
		t.Errorf("threads are %v, want %v", got, want)
	}
}

func TestMergesAreHeldOnlyWhereThatIsSafeAndHelps(t *testing.T) {
	model := func(name string, m schema.Model) *graph.Node {
		return &graph.Node{Relation: warehouse.Name{Name: name}, Model: &m}
	}
	cutover := &Cutover{Roots: []*Root{{Fills: []*graph.Node{
		model("plain", schema.Model{Engine: "SummingMergeTree(n)"}),
		model("in memory", schema.Model{Engine: "Memory"}),
		model("tuned", schema.Model{Engine: "MergeTree", Settings: []schema.Setting{{Name: "parts_to_throw_insert", Value: "10"}}}),
	}}}}
	for rows, want := range map[int64][]warehouse.Name{minHeldRows - 1: nil, minHeldRows: {{Name: "plain"}}, maxHeldRows + 1: nil} {
		if got := cutover.Unmerged(rows); !slices.Equal(got, want) {
			t.Errorf("for %d rows the merges of %v are held, want %v", rows, got, want)
		}
	}
}

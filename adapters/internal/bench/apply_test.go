package bench

import (
	"fmt"
	"testing"
)

func BenchmarkApplyOneMillion(b *testing.B) {
	s := newSite(b, tenModels())
	s.adopt(1_000_000, "")
	var digests []string
	seconds := race(s.apply(&digests), s.plainScript(&digests))
	report("apply, ten models, 1M rows", "the plain script", "s", seconds[0], seconds[1], 1)
}

func BenchmarkApplyTenMillion(b *testing.B) {
	s := newSite(b, tenModels())
	s.adopt(10_000_000, "")
	var digests []string
	seconds := race(s.apply(&digests), s.plainScript(&digests), s.threadedScript(&digests), s.partitionScript(&digests))
	report("apply, ten models, 10M rows", "the plain script", "s", seconds[0], seconds[1], 0.6)
	report("apply, ten models, 10M rows", "the best tuned script", "s", seconds[0], min(seconds[2], seconds[3]), 1)
}

func BenchmarkApplySmallModels(b *testing.B) {
	s := newSite(b, smallModels(200))
	s.adopt(1_000, "")
	var digests []string
	seconds := race(s.apply(&digests), s.plainScript(&digests))
	report("apply, 200 small models", "one statement at a time", "s", seconds[0], seconds[1], 1)
}

func BenchmarkApplyJSON(b *testing.B) {
	s := newSite(b, jsonModels())
	s.land(`source "file" "events" { paths = ["none"] }`, 5_000_000)
	var digests []string
	seconds := race(s.apply(&digests), s.plainScript(&digests))
	report("apply, five models, 5M JSON messages", "the plain script", "s", seconds[0], seconds[1], 0.7)
}

func BenchmarkApplyUnderAMemoryLimit(b *testing.B) {
	const rows = 100_000_000
	s := newSite(b, []model{{
		name: "visitors", engine: "AggregatingMergeTree", key: "day, region",
		sql: "SELECT toDate(at) AS day, region, uniqExactState(id) AS ids, countState() AS events FROM {input} GROUP BY day, region",
	}})
	s.adopt(rows, "settings = { max_memory_usage = 1073741824 }")
	result := s.result()
	if got := s.server.Value(b, "SELECT countMerge(events) FROM "+s.ours+".tbl__visitors"); got != fmt.Sprint(rows) {
		b.Fatalf("the model counts %s rows, want %d", got, rows)
	}
	fmt.Printf("\nuniqExactState over 100M rows within 1 GiB: %.1f s\n", result.Seconds)
}

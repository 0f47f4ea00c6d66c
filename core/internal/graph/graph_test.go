package graph

import (
	"testing"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/schema"
)

// Digests are stored in marks. If one changes, every live model looks edited.
func TestDigestsNeverChange(t *testing.T) {
	model := &Node{
		Query: sqltext.Query{{Text: "SELECT * FROM "}, {Relation: sqltext.Name{Database: "shop", Name: "raw__orders"}}},
		Model: &schema.Model{
			Engine: "SummingMergeTree", OrderBy: []string{"day", "region"}, PartitionBy: "toYYYYMM(day)", TTL: "day + INTERVAL 1 YEAR",
			Settings: []schema.Setting{{Name: "index_granularity", Value: "1024"}},
			Columns:  []schema.Column{{Name: "cents", Type: "UInt64", Codec: "ZSTD", Comment: "in cents"}},
			Indexes:  []schema.Index{{Name: "by_region", Expression: "region", Type: "set(8)", Granularity: 4}},
			// These shape no relation, so they are left out.
			Description: "Takings by day", ReplaySettings: []schema.Setting{{Name: "max_threads", Value: "1"}},
		},
	}
	for want, node := range map[string]*Node{
		"4a3dbe3e32518e9da3909850": model,
		"2804a7e877f4dbd10003ea13": {Query: sqltext.Text("SELECT 1"), Model: &schema.Model{IsView: true}},
		"a0883a88e4d9c9eaeaf29d34": {Source: &schema.Source{TTL: "_replay_landed_at + INTERVAL 30 DAY"}},
	} {
		if got := node.Digest(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDigestKeepsItsFieldsApart(t *testing.T) {
	if Digest("ab", "c") == Digest("a", "bc") {
		t.Error("moving text from one field to the next left the digest as it was")
	}
}

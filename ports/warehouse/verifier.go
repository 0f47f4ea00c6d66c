package warehouse

import (
	"context"

	"github.com/streambuild/stb/ports/sqltext"
)

// Verifier compares a model's table with what its query gives. It changes nothing.
type Verifier interface {
	// Compare reads the table first, and the source no earlier. It gives a
	// fault.Unsupported for an engine whose merges it cannot allow for.
	Compare(ctx context.Context, comparison Comparison) (Difference, error)
}

// Comparison says what a table should hold while rows keep arriving: all that
// comes of the source's rows on the old side of Cut, and perhaps some of what
// comes of the later ones. A message that landed twice counts once, and rows that
// the table's TTL deletes do not count.
type Comparison struct {
	Source Input
	Cut    Cut
	From   Frontier
	// Stages lead from the source to the table that is compared, which is the last one's.
	Stages []Stage
	// Lineage, if it has an Offset, is the table's. Its rows are then compared only
	// from their partition's entry in Retained onward.
	Lineage  Lineage
	Retained []Position
}

// Stage is one model of a chain. Its query is driven by the stage before it.
type Stage struct {
	Query sqltext.Query
	Table Table
}

// Difference counts rows, or for an engine that merges rows, sorting keys.
type Difference struct {
	Expected int64
	Missing  int64
	Extra    int64
	// Changed counts the keys that are there with other values.
	Changed int64
	// Unsettled counts the keys that differ while new rows of theirs are arriving,
	// which proves nothing.
	Unsettled int64
	// Ignored names the columns that cannot be compared, since merges make their values arbitrary.
	Ignored []string
	// Sample shows a few differences. Its first column says "expected" or "found".
	Sample Rows
}

// Proven reports whether the table differs in a way that new rows do not explain.
func (d Difference) Proven() bool { return d.Missing+d.Extra+d.Changed > 0 }

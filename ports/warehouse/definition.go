package warehouse

import (
	"context"
	"regexp"

	"github.com/streambuild/stb/ports/sqltext"
)

// Archivist reads definitions back. It changes nothing.
type Archivist interface {
	// Definitions returns those of a database's tables and views, by name.
	Definitions(ctx context.Context, database string) ([]Definition, error)
}

// Definition is a live relation in the terms in which one is created.
type Definition struct {
	// Table has only a name and columns, unless the relation stores rows. A
	// materialized view without a target does.
	Table Table
	// Defaults are the expressions of the columns that have one.
	Defaults []Default
	// Query is that of a view of either kind.
	Query sqltext.Query
	// Comment is what people wrote about it. A mark is no comment.
	Comment string
	// Omitted names, for people, the parts of the definition that have no place above.
	Omitted []string
}

// Default is the value that a column gets when an insert has none for it.
type Default struct {
	Column     string
	Expression string
}

var replicatedEngine = regexp.MustCompile(`^\s*Replicated(\w*MergeTree)\s*(?:(\()\s*(?:'(?:[^'\\]|\\.)*'\s*,?\s*){0,2})?`)

// Unreplicated returns the engine that treats rows as the given one does, on one server.
func Unreplicated(engine string) string { return replicatedEngine.ReplaceAllString(engine, "$1$2") }

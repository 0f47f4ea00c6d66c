package clickhouse

import (
	"encoding/json"
	"time"

	"github.com/streambuild/stb/ports/warehouse"
)

// storedMark is a mark as it stands in a relation's comment. Released fields
// keep their names and meanings; any other change needs a new format number.
type storedMark struct {
	Format      int            `json:"stb"`
	Project     string         `json:"project,omitempty"`
	Pipeline    string         `json:"pipeline,omitempty"`
	Subject     string         `json:"name,omitempty"`
	Role        warehouse.Role `json:"role,omitempty"`
	Filling     bool           `json:"filling,omitempty"`
	StartTime   time.Time      `json:"start_time,omitzero"`
	Declared    string         `json:"declared,omitempty"`
	Built       string         `json:"built,omitempty"`
	Description string         `json:"description,omitempty"`
	Stream      string         `json:"stream,omitempty"`
}

func markComment(mark warehouse.Mark) string {
	mark.StartTime = mark.StartTime.UTC()
	return comment(storedMark(mark))
}

// metadataComment versions one of stb's own tables.
func metadataComment() string { return comment(storedMark{Format: 1}) }

func comment[T storedMark | storedOwner](value T) string {
	encoded, _ := json.Marshal(value) // both hold only strings, numbers and times
	return "COMMENT " + literal(string(encoded))
}

// parseMark returns nil for a comment that stb did not write. Of a newer format
// it keeps what it can read, which includes the number.
func parseMark(comment string) *warehouse.Mark {
	var stored storedMark
	err := json.Unmarshal([]byte(comment), &stored)
	if stored.Format <= 0 || err != nil && stored.Format <= warehouse.MarkFormat {
		return nil
	}
	mark := warehouse.Mark(stored)
	return &mark
}

package memory

import (
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// ScriptColumns gives these columns to every query that contains fragment,
// in place of those of its first reference. The SQL is matched with full names
// spliced in. In each kind of script, the latest one that matches wins.
func (w *World) ScriptColumns(fragment string, columns ...warehouse.Column) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.columns.add(fragment, slices.Clone(columns))
}

// ScriptRejection has the warehouse refuse, with a fault.Rejected, every query,
// sorting key, partition key and TTL that contains fragment. An empty reason
// lifts the rejection.
func (w *World) ScriptRejection(fragment, reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rejections.add(fragment, reason)
}

// ScriptViolations sets the number of violations that an audit finds in every
// check whose name or SQL contains fragment. Other checks find none.
func (w *World) ScriptViolations(fragment string, violations int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.violations.add(fragment, violations)
}

// rejection returns the scripted refusal of sql, or nil.
func (w *World) rejection(sql string) *fault.Error {
	if reason := w.rejections.answer(sql); reason != "" {
		return fault.New(fault.Rejected, "%s", reason)
	}
	return nil
}

// script holds answers that a test has tied to fragments of SQL.
type script[T any] []cue[T]

type cue[T any] struct {
	fragment string
	answer   T
}

func (s *script[T]) add(fragment string, answer T) { *s = append(*s, cue[T]{fragment, answer}) }

// answer returns the latest answer whose fragment is in sql, or else zero.
func (s *script[T]) answer(sql string) (answer T) {
	for _, cue := range *s {
		if strings.Contains(sql, cue.fragment) {
			answer = cue.answer
		}
	}
	return answer
}

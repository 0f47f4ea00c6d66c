package view

import (
	"errors"

	"github.com/streambuild/stb/ports/warehouse"
)

// RowFormat is a way to write the result of a query.
type RowFormat string

// The ways to write rows. The zero value is a table on a terminal, and TSV elsewhere.
const (
	RowsTable RowFormat = "table"
	RowsTSV   RowFormat = "tsv"
	RowsCSV   RowFormat = "csv"
	RowsJSON  RowFormat = "json"
	RowsJSONL RowFormat = "jsonl"
)

// rowEncoder turns a result into text, a batch at a time.
type rowEncoder interface {
	encode(batch warehouse.Rows) (string, error)
	// finish returns what follows the last batch. failure is nil if the result is whole.
	finish(failure *Failure) (string, error)
}

// Rows streams the result of a query to standard output, in bounded memory.
type Rows struct {
	output  *Output
	encoder rowEncoder
	begun   bool
}

// Rows returns a writer of rows in the given format, unless the output is JSON.
func (o *Output) Rows(format RowFormat) *Rows {
	r := &Rows{output: o}
	switch {
	case o.JSON, format == RowsJSON:
		r.encoder = &jsonEncoder{}
	case format == RowsJSONL:
		r.encoder = jsonLinesEncoder{}
	case format == RowsCSV:
		r.encoder = &csvEncoder{}
	case format == RowsTable, format == "" && o.stdout.terminal:
		r.encoder = &tableEncoder{colour: o.stdout.colour}
	default:
		r.encoder = tsvEncoder{}
	}
	return r
}

// Write writes a batch.
func (r *Rows) Write(batch warehouse.Rows) error {
	r.begun = true
	r.output.documented.Store(true)
	return r.print(r.encoder.encode(batch))
}

// Close ends the result. It is given the query's error, which a JSON document
// that has begun must hold, and returns it with any of its own.
func (r *Rows) Close(err error, redact Redactor) error {
	if !r.begun {
		return err
	}
	if err == nil {
		return r.print(r.encoder.finish(nil))
	}
	failure := NewFailure(err, redact)
	return errors.Join(err, r.print(r.encoder.finish(&failure)))
}

// ErrReaderGone is the error of writing rows that nobody reads any more.
var ErrReaderGone = errors.New("standard output is closed")

func (r *Rows) print(text string, err error) error {
	if err != nil {
		return err
	}
	if _, laidOut := r.encoder.(*tableEncoder); !laidOut && r.output.stdout.terminal {
		text = printableBut(text, "\t\n")
	}
	if err = r.output.stdout.print(text); isClosedPipe(err) {
		return ErrReaderGone
	}
	return err
}

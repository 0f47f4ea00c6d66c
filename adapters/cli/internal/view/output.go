// Package view shows the results of commands. Each view has a form for people
// and a JSON form, and an Output chooses between them. Nothing here decides
// anything, and all text for people passes through a page, which keeps control
// characters away from the terminal.
package view

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/charmbracelet/x/ansi"
)

// View is something that a command shows.
type View interface {
	// write lays out the form for people.
	write(p *page)
	// document returns the value whose encoding is the JSON form.
	document() any
}

// Output is the standard output and error of one command.
type Output struct {
	// JSON chooses the JSON form of views.
	JSON bool

	stdout, stderr *stream
	documented     atomic.Bool // stdout has its one JSON document
}

// NewOutput returns an output that suits itself to the streams and the environment.
func NewOutput(stdout, stderr io.Writer, lookupEnv func(string) (string, bool)) *Output {
	return &Output{stdout: newStream(stdout, lookupEnv), stderr: newStream(stderr, lookupEnv)}
}

// Show writes a command's result to standard output. A reader that has gone is no error.
func (o *Output) Show(v View) error {
	var err error
	if o.JSON {
		err = o.showJSON(v)
	} else {
		err = o.stdout.show(v.write)
	}
	if err == nil || isClosedPipe(err) {
		return nil
	}
	return fmt.Errorf("write the result: %w", err)
}

func (o *Output) showJSON(v View) error {
	text, err := encodeJSON(v.document(), "  ")
	if err != nil || o.documented.Swap(true) {
		return err
	}
	return o.stdout.print(text + "\n")
}

// Refresh shows a view in place of the last one, or after it where the cursor cannot move.
func (o *Output) Refresh(v View) error {
	return o.stdout.show(func(p *page) {
		if o.stdout.movable {
			p.text.WriteString(ansi.CursorHomePosition + ansi.EraseEntireScreen)
		}
		v.write(p)
		p.line()
	})
}

// Preview shows people something that is not the command's result, and so
// stays off a standard output that is kept for JSON.
func (o *Output) Preview(v View) {
	if o.JSON {
		o.stderr.tell(v.write)
	} else {
		o.stdout.tell(v.write)
	}
}

// Fail reports a failure on standard error, and as the JSON document if there is none yet.
func (o *Output) Fail(f Failure) {
	if o.JSON {
		_ = o.showJSON(f) // The failure is told below as well.
	}
	o.stderr.tell(f.write)
}

// Notify writes news for people to standard error.
func (o *Output) Notify(news string) {
	o.stderr.tell(func(p *page) { p.block("", plain, news) })
}

// Ask writes a question to standard error, and leaves the cursor after it.
func (o *Output) Ask(question string) {
	o.stderr.tell(func(p *page) {
		p.line()
		p.add(strong(question))
	})
}

// Log returns a writer for whole log entries, which it redacts.
func (o *Output) Log(redact Redactor) io.Writer { return logWriter{o, redact} }

type logWriter struct {
	output *Output
	redact Redactor
}

func (w logWriter) Write(entry []byte) (int, error) {
	w.output.Notify(w.redact(strings.TrimSuffix(string(entry), "\n")))
	return len(entry), nil
}

// isClosedPipe reports whether err comes of writing to a reader that has gone.
func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

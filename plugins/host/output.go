package host

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/plugins/internal/redact"
)

const (
	// maxLineBytes is the longest line that is logged. A longer one is left out
	// whole, since a cut could leave half of a secret.
	maxLineBytes = 1 << 20
	// An error quotes this many lines, and this many characters of each.
	tailLines = 10
	tailWidth = 300
)

// output takes all that a plugin prints, logs it without secrets, and keeps the
// end for the error that reports its death.
type output struct {
	logger  hclog.Logger
	secrets *redact.Secrets

	mu       sync.Mutex
	tail     []string
	crashing bool
}

func newOutput(logger hclog.Logger, secrets *redact.Secrets) *output {
	return &output{logger: logger, secrets: secrets}
}

// writer returns a writer for one of the plugin's streams.
func (o *output) writer() io.WriteCloser { return &lineWriter{handle: o.line} }

func (o *output) line(line []byte) {
	var entry map[string]json.RawMessage
	if json.Unmarshal(line, &entry) != nil || entry["@message"] == nil {
		text := o.secrets.Redact(string(line))
		o.logger.Debug(text)
		o.keep(text)
		return
	}
	level := hclog.LevelFromString(jsonText(entry["@level"]))
	if level == hclog.NoLevel || level == hclog.Off {
		level = hclog.Debug
	}
	message := o.secrets.Redact(jsonText(entry["@message"]))
	summary := message
	var pairs []any
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		if !strings.HasPrefix(key, "@") {
			name, value := o.secrets.Redact(key), o.secrets.Redact(jsonText(entry[key]))
			pairs = append(pairs, name, value)
			summary += " " + name + "=" + value
		}
	}
	o.logger.Log(level, message, pairs...)
	if level >= hclog.Warn {
		o.keep(summary)
	}
}

// jsonText returns a string's content, and any other value as it was written.
func jsonText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// keep adds a line to the tail. Of the Go runtime's crash report it keeps the
// start, which has the reason.
func (o *output) keep(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.crashing && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")) {
		o.crashing, o.tail = true, nil
	}
	if len(o.tail) == tailLines {
		if o.crashing {
			return
		}
		o.tail = o.tail[1:]
	}
	o.tail = append(o.tail, fmt.Sprintf("%.*s", tailWidth, strings.Map(blankControl, line)))
}

func blankControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// lastWords returns the tail as the end of an error's message.
func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.tail) == 0 {
		return ""
	}
	return "\nits last output:\n  " + strings.Join(o.tail, "\n  ")
}

// lineWriter hands on whole lines that are not empty.
type lineWriter struct {
	handle  func(line []byte)
	pending []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if len(w.pending) <= maxLineBytes {
			w.pending = append(w.pending, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			w.flush()
		}
	}
	return len(data), nil
}

// Close hands on a last line that has no newline.
func (w *lineWriter) Close() error {
	w.flush()
	return nil
}

func (w *lineWriter) flush() {
	if len(w.pending) > maxLineBytes {
		w.handle([]byte("(a line of over 1 MiB is left out)"))
	} else if line := bytes.TrimRight(w.pending, "\r\n"); len(line) > 0 {
		w.handle(line)
	}
	w.pending = w.pending[:0]
}

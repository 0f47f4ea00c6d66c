package view

import (
	"io"
	"os"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const (
	eraseLine    = "\r" + ansi.EraseLineRight
	defaultWidth = 80
)

// stream is standard output or error. Several goroutines may write to it.
type stream struct {
	w        io.Writer
	terminal bool
	movable  bool // a line can be redrawn
	colour   bool

	mu   sync.Mutex
	live bool // the cursor is on a line that the next write replaces
}

func newStream(w io.Writer, lookupEnv func(string) (string, bool)) *stream {
	file, isFile := w.(*os.File)
	kind, _ := lookupEnv("TERM")
	noColor, _ := lookupEnv("NO_COLOR")
	s := &stream{w: w, terminal: isFile && IsTerminal(file)}
	s.movable = s.terminal && kind != "dumb"
	s.colour = s.movable && noColor == ""
	return s
}

// IsTerminal reports whether a person is at the other end of file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (s *stream) width() int {
	if file, ok := s.w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return defaultWidth
}

func (s *stream) show(write func(*page)) error {
	p := &page{colour: s.colour}
	write(p)
	return s.print(p.text.String())
}

// tell is show for what is not worth failing a command over.
func (s *stream) tell(write func(*page)) { _ = s.show(write) }

func (s *stream) print(text string) error { return s.put(text, false) }

// redraw replaces the live line. It must not wrap, or it could not be erased.
func (s *stream) redraw(text string) {
	_ = s.put(ansi.Truncate(printable(text), s.width()-1, "…"), text != "") // Progress is a courtesy.
}

func (s *stream) put(text string, live bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live {
		text = eraseLine + text
	}
	if s.live = live; text == "" {
		return nil
	}
	_, err := io.WriteString(s.w, text)
	return err
}

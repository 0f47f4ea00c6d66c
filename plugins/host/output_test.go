package host

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/plugins/internal/redact"
)

func TestLastWords(t *testing.T) {
	for name, test := range map[string]struct {
		writes []string
		want   string
	}{
		"the end of many lines":     {[]string{"old\n", strings.Repeat("new\n", tailLines)}, strings.Repeat("\n  new", tailLines)},
		"the start of a crash":      {[]string{"old\npanic: why\n", strings.Repeat("at\n", 99)}, "\n  panic: why" + strings.Repeat("\n  at", tailLines-1)},
		"a secret in two writes":    {[]string{"sword", "fish"}, "\n  [redacted]"},
		"an endless line":           {[]string{strings.Repeat("x", maxLineBytes), "swordfish", "\n"}, "\n  (a line of over 1 MiB is left out)"},
		"control characters":        {[]string{"a\x1b[2Jb\r\n"}, "\n  a [2Jb"},
		"a log entry of odd types":  {[]string{`{"@level":"warn","@message":7,"k":["swordfish"]}`}, "\n  7 k=[\"[redacted]\"]"},
		"warnings and nothing less": {[]string{`{"@level":"info","@message":"a"}` + "\n", `{"@level":"warn","@message":"b"}`}, "\n  b"},
	} {
		t.Run(name, func(t *testing.T) {
			var secrets redact.Secrets
			secrets.Add("swordfish")
			o := newOutput(hclog.NewNullLogger(), &secrets)
			w := o.writer()
			for _, text := range test.writes {
				fmt.Fprint(w, text)
			}
			if err := w.Close(); err != nil {
				t.Fatal(err)
			}
			if got := strings.TrimPrefix(o.lastWords(), "\nits last output:"); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

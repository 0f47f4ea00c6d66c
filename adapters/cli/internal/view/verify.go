package view

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/core"
)

// Verification is what `stb verify` found.
type Verification struct{ *core.Verification }

func (v Verification) document() any { return v.Verification }

func (v Verification) write(p *page) {
	const indent = "                  "
	var equal, different int
	for _, m := range v.Models {
		switch m.Status {
		case core.VerifiedEqual:
			equal++
			p.line(good("  equal           "), plain(m.Name), faint(" ("+humanize.Comma(m.Expected)+" compared)"))
		case core.VerifiedDifferent:
			different++
			p.line(bad("  different       "), plain(fmt.Sprintf("%s: %s missing, %s extra, %s changed, of %s",
				m.Name, humanize.Comma(m.Missing), humanize.Comma(m.Extra), humanize.Comma(m.Changed), humanize.Comma(m.Expected))))
			p.sample(indent, m.Columns, m.Sample)
		default:
			p.line(caution("  not comparable  "), plain(m.Name+": "+m.Reason))
		}
		if len(m.Ignored) > 0 {
			p.line(faint(indent + "left out, since merges keep any of their values: " + strings.Join(m.Ignored, ", ")))
		}
	}
	p.heading(fmt.Sprintf("%d equal, %d different, %d not comparable.", equal, different, len(v.Models)-equal-different))
	if different > 0 {
		p.line(plain("`stb apply --select NAME` rebuilds a model from its input."))
	}
}

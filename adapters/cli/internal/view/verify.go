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
	if len(v.Models) == 0 {
		p.line(plain("No model is selected, so nothing was compared. Views store no rows; select the models that they read."))
		return
	}
	var equal, partly, different int
	for _, m := range v.Models {
		switch m.Status {
		case core.VerifiedEqual:
			verdict := good("  equal           ")
			if equal++; len(m.Ignored) > 0 {
				verdict, partly = caution("  equal in part   "), partly+1
			}
			p.line(verdict, plain(m.Name), faint(" ("+humanize.Comma(m.Expected)+" compared)"))
		case core.VerifiedDifferent:
			different++
			p.line(bad("  different       "), plain(fmt.Sprintf("%s: %s missing, %s extra, %s changed, of %s",
				m.Name, humanize.Comma(m.Missing), humanize.Comma(m.Extra), humanize.Comma(m.Changed), humanize.Comma(m.Expected))))
			p.sample(indent, m.Columns, m.Sample)
		default:
			p.line(caution("  not comparable  "), plain(m.Name+": "+m.Reason))
		}
		if len(m.Ignored) > 0 {
			p.line(plain(indent + "not compared, since merges keep any of their values: " + strings.Join(m.Ignored, ", ")))
		}
	}
	var caveat string
	if partly > 0 {
		caveat = fmt.Sprintf(" (%d only in part)", partly)
	}
	p.heading(fmt.Sprintf("%d equal%s, %d different, %d not comparable.", equal, caveat, different, len(v.Models)-equal-different))
	if different > 0 {
		p.line(plain("`stb apply --select NAME` rebuilds a model from its input."))
	} else if !v.Passed {
		p.line(bad("Nothing was verified, since no model is live as the project declares it. `stb plan` shows what an apply would do."))
	}
}

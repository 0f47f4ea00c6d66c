package view

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// span is text in one style. The text may be anyone's.
type span struct {
	text       string
	style      *lipgloss.Style
	alignRight bool // in a table
}

// tone gives text a style.
type tone func(text string) span

func styled(style lipgloss.Style) tone {
	return func(text string) span { return span{text: text, style: &style} }
}

func plain(text string) span { return span{text: text} }

// The terminal's own colours, which suit its background.
var (
	strong  = styled(lipgloss.NewStyle().Bold(true))
	faint   = styled(lipgloss.NewStyle().Faint(true))
	good    = styled(lipgloss.NewStyle().Foreground(lipgloss.Green))
	bad     = styled(lipgloss.NewStyle().Foreground(lipgloss.Red))
	caution = styled(lipgloss.NewStyle().Foreground(lipgloss.Yellow))
	accent  = styled(lipgloss.NewStyle().Foreground(lipgloss.Cyan))
)

func (s span) width() int { return lipgloss.Width(printable(s.text)) }

// page collects text for people. All that is put on it is made printable.
type page struct {
	text   strings.Builder
	colour bool
}

func (p *page) add(spans ...span) {
	for _, s := range spans {
		text := printable(s.text)
		if p.colour && s.style != nil && text != "" {
			text = s.style.Render(text)
		}
		p.text.WriteString(text)
	}
}

func (p *page) line(spans ...span) {
	p.add(spans...)
	p.text.WriteByte('\n')
}

// block writes text that may have several lines.
func (p *page) block(indent string, t tone, text string) {
	for line := range strings.Lines(text) {
		p.line(plain(indent), t(expandTabs(strings.TrimSuffix(line, "\n"))))
	}
}

// gap sets what follows apart from what is there.
func (p *page) gap() {
	if p.text.Len() > 0 {
		p.line()
	}
}

func (p *page) heading(title string) {
	p.gap()
	p.line(strong(title))
}

// section writes a table under a title, or nothing if it has no rows.
func (p *page) section(title string, rows [][]span) {
	if len(rows) > 0 {
		p.heading(title)
		p.table("  ", rows)
	}
}

func (p *page) table(indent string, rows [][]span) {
	widths := columnWidths(rows)
	for _, row := range rows {
		p.row(indent, row, widths)
	}
}

// maxColumnWidth keeps one long cell from pushing every row apart. It is still shown whole.
const maxColumnWidth = 60

func columnWidths(rows [][]span) []int {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(cell.width(), maxColumnWidth))
		}
	}
	return widths
}

func (p *page) row(indent string, cells []span, widths []int) {
	owed := len(indent) // spaces are written only before text, so that no line ends in them
	for i, cell := range cells {
		slack := max(0, widths[i]-cell.width())
		if cell.alignRight {
			owed, slack = owed+slack, 0
		}
		if cell.text != "" {
			p.add(plain(strings.Repeat(" ", owed)), cell)
			owed = 0
		}
		owed += slack + 2
	}
	p.line()
}

// rule returns the row that underlines a table's header.
func rule(widths []int) []span {
	cells := make([]span, len(widths))
	for i, width := range widths {
		cells[i] = faint(strings.Repeat("─", width))
	}
	return cells
}

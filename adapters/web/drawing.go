package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streambuild/stb/core"
)

// drawing is the lineage, laid out from left to right.
type drawing struct {
	Width, Height int
	// Compact boxes have one line, so that a large project fits more of itself on a screen.
	Compact             bool
	BoxWidth, BoxHeight int
	Boxes               []*box
	Arrows              []arrow
}

type box struct {
	core.Node
	X, Y           int
	Label, Figures string
	Health         health

	column   int
	children []*box // that stand to its right
}

type arrow struct {
	Path string
	Kind core.EdgeKind
}

// health is a node's state in a word, and in a colour.
type health struct{ Word, Tone string }

const (
	compactAbove = 40 // nodes
	margin       = 12
	longestLabel = 32
	letterWidth  = 8
)

// draw puts each node to the right of all its inputs, in a band of rows under
// its driver. No two driving arrows then cross, however many nodes there are.
func draw(graph *core.Graph, status *core.Status, pipeline string) drawing {
	d := drawing{}
	boxes := make(map[string]*box)
	for _, node := range shown(graph, pipeline) {
		boxes[node.Name] = &box{Node: node, Health: health{"unknown", "idle"}}
		d.Boxes = append(d.Boxes, boxes[node.Name])
	}
	letters := 0
	for _, b := range d.Boxes {
		letters = min(max(letters, len(b.Name)), longestLabel)
	}
	columnGap, rowGap := 52, 18
	d.BoxWidth, d.BoxHeight = max(196, 24+letters*letterWidth), 66
	if d.Compact = len(d.Boxes) > compactAbove; d.Compact {
		d.BoxWidth, d.BoxHeight, columnGap, rowGap = 80+letters*letterWidth, 26, 30, 6
	}
	edges := slices.DeleteFunc(slices.Clone(graph.Edges), func(e core.Edge) bool { return boxes[e.From] == nil || boxes[e.To] == nil })
	parents := make(map[*box]*box)
	for _, e := range edges { // in the order of their ends, each after its inputs
		from, to := boxes[e.From], boxes[e.To]
		if to.column = max(to.column, from.column+1); parents[to] == nil || e.Kind == core.EdgeDriving {
			parents[to] = from
		}
	}
	for _, b := range d.Boxes {
		if parent := parents[b]; parent != nil {
			parent.children = append(parent.children, b)
		}
	}

	rows := 0
	var place func(*box)
	place = func(b *box) {
		b.X, b.Y, b.Label = margin+b.column*(d.BoxWidth+columnGap), margin+rows*(d.BoxHeight+rowGap), clip(b.Name, letters)
		d.Width, d.Height = max(d.Width, b.X+d.BoxWidth+margin), b.Y+d.BoxHeight+margin
		if len(b.children) == 0 {
			rows++
		}
		for _, child := range b.children {
			place(child)
		}
	}
	for _, b := range d.Boxes {
		if parents[b] == nil {
			place(b)
		}
	}
	for _, e := range edges {
		kind := e.Kind
		if boxes[e.To].Kind == core.KindView {
			kind = "read"
		}
		d.Arrows = append(d.Arrows, arrow{d.path(boxes[e.From], boxes[e.To], parents[boxes[e.To]] == boxes[e.From], columnGap), kind})
	}
	if status != nil {
		d.describe(boxes, status)
	}
	return d
}

// Ailing returns the boxes that need attention, which a large drawing may hold out of sight.
func (d drawing) Ailing() []*box {
	return slices.DeleteFunc(slices.Clone(d.Boxes), func(b *box) bool { return !d.Compact || b.Health.Tone == "good" || b.Health.Tone == "idle" })
}

// shown returns all nodes, or one pipeline's with what they read.
func shown(graph *core.Graph, pipeline string) []core.Node {
	wanted := make(map[string]bool)
	for _, node := range graph.Nodes {
		wanted[node.Name] = pipeline == "" || node.Pipeline == pipeline
	}
	read := make(map[string]bool)
	for _, e := range graph.Edges {
		read[e.From] = read[e.From] || wanted[e.To]
	}
	return slices.DeleteFunc(slices.Clone(graph.Nodes), func(n core.Node) bool { return !wanted[n.Name] && !read[n.Name] })
}

// path joins a parent to its children by a trunk, and any other input by a curve.
func (d *drawing) path(from, to *box, isParent bool, gap int) string {
	x1, y1, x2, y2 := from.X+d.BoxWidth, from.Y+d.BoxHeight/2, to.X, to.Y+d.BoxHeight/2
	const bend = 8
	switch {
	case !isParent:
		y2 += d.BoxHeight / 4 * cmp.Compare(y1, y2)
		return fmt.Sprintf("M%d %d C%d %[2]d %[4]d %d %d %[5]d", x1, y1, x1+gap, x2-gap, y2, x2)
	case y1 == y2:
		return fmt.Sprintf("M%d %d H%d", x1, y1, x2)
	default:
		return fmt.Sprintf("M%d %d H%d V%d q0 %d %[5]d %[5]d H%d", x1, y1, x1+gap/3, y2-bend, bend, x2)
	}
}

func (d *drawing) describe(boxes map[string]*box, status *core.Status) {
	figures := func(b *box, rows int64, more string) {
		switch {
		case b.Kind == core.KindView || b.Health.Word == core.StateMissing.Words():
		case d.Compact:
			b.Figures = cmp.Or(more, brief(rows))
		default:
			b.Figures = strings.TrimSuffix(count(rows, "row")+" · "+more, " · ")
		}
	}
	for _, s := range status.Sources {
		if b := boxes[s.Name]; b != nil {
			var lag string
			if b.Health = sourceHealth(&s); s.Lag != nil {
				lag = "lag " + brief(*s.Lag)
			}
			figures(b, s.Rows, lag)
		}
	}
	for _, m := range status.Models {
		if b := boxes[m.Name]; b != nil {
			b.Health = modelHealth(&m)
			figures(b, m.Rows, "")
		}
	}
}

func sourceHealth(s *core.SourceStatus) health {
	switch {
	case s.Paused:
		return health{"paused", "warn"}
	case s.State == core.StateLive && s.Drift != "":
		return health{"changed", "warn"}
	case s.State == core.StateLive && !s.Healthy:
		return health{"failing", "bad"}
	default:
		return health{s.State.Words(), tone(string(s.State))}
	}
}

func modelHealth(m *core.ModelStatus) health {
	switch {
	case m.Error != "":
		return health{"throws", "bad"}
	case m.State == core.StateLive && m.Drift != "":
		return health{"changed", "warn"}
	default:
		return health{m.State.Words(), tone(string(m.State))}
	}
}

package memory

import (
	"fmt"

	"github.com/streambuild/stb/ports/warehouse"
)

func render(ops []warehouse.Op) [][]string {
	statements := make([][]string, len(ops))
	for i, op := range ops {
		if _, waits := op.(warehouse.Drain); !waits {
			statements[i] = []string{summarize(op)}
		}
	}
	return statements
}

// summarize says in one line what op does.
func summarize(op warehouse.Op) string {
	switch op := op.(type) {
	case warehouse.CreateTable:
		return fmt.Sprintf("create table %s", op.Table.Name)
	case warehouse.Rehearse:
		return fmt.Sprintf("rehearse table %s as %s", op.Table.Name, op.Scratch)
	case warehouse.CreateFeed:
		return fmt.Sprintf("create feed %s to %s", op.Name, op.Target)
	case warehouse.CreateView:
		return fmt.Sprintf("create view %s", op.Name)
	case warehouse.CreateLanding:
		return fmt.Sprintf("create landing table %s", op.Name)
	case warehouse.CreateConsumer:
		return fmt.Sprintf("create consumer %s", op.Name)
	case warehouse.CreateLandingFeed:
		return fmt.Sprintf("create feed %s from %s to %s", op.Name, op.Consumer, op.Landing)
	case warehouse.SetMark:
		return fmt.Sprintf("mark %s", op.Name)
	case warehouse.Drop:
		return fmt.Sprintf("drop %s %s", op.Kind, op.Name)
	case warehouse.Truncate:
		return fmt.Sprintf("truncate %s", op.Name)
	case warehouse.HoldMerges:
		return fmt.Sprintf("hold the merges of %s: %t", op.Name, op.Hold)
	case warehouse.SetTTL:
		return fmt.Sprintf("set the TTL of %s to %q", op.Name, op.TTL)
	case warehouse.Pause:
		return fmt.Sprintf("pause %s", op.Consumer)
	case warehouse.Resume:
		return fmt.Sprintf("resume %s", op.Consumer)
	case warehouse.OpenBoundary:
		return fmt.Sprintf("open the boundary of %s", op.Boundary.Input.Table)
	case warehouse.SealBoundary:
		return fmt.Sprintf("seal the boundary of %s", op.Boundary.Input.Table)
	case warehouse.CaptureBoundary:
		return fmt.Sprintf("capture the boundary of %s", op.Boundary.Input.Table)
	case warehouse.CloseBoundary:
		return fmt.Sprintf("close the boundary of %s", op.Boundary.Input.Table)
	case warehouse.DiscardBoundary:
		return fmt.Sprintf("discard the boundary of %s", op.Boundary.Input.Table)
	case warehouse.Replay:
		return fmt.Sprintf("replay %s into %s", op.Boundary.Input.Table, op.Into)
	default:
		return fmt.Sprintf("%T", op)
	}
}

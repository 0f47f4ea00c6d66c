package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lint"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// obstacle says why what is live is not the project's model, or is "".
func (v *Verifier) obstacle(model *graph.Node) string {
	if v.live.Relation(model.Origin().Relation) == nil {
		return fmt.Sprintf("%s is missing", model.Origin())
	}
	for _, stage := range slices.Backward(model.Chain()) {
		if state := v.live.State(stage); state != catalog.Live && state != catalog.Stalled {
			return fmt.Sprintf("%s is %s", stage, state.Words())
		}
		if drift := v.live.Drift(stage); drift != "" {
			return fmt.Sprintf("%s: %s", stage, drift)
		}
	}
	return ""
}

// excuse says why a difference need not be a fault, or is "".
func (v *Verifier) excuse(model *graph.Node, mark *watermark, d warehouse.Difference) string {
	for _, stage := range model.Chain() {
		if found := v.linter.Finds(stage, lint.UnstableValue, lint.PerBlock, lint.Unsummable); found != "" {
			return found
		}
		if i := slices.IndexFunc(stage.Inputs, func(e graph.Edge) bool { return e.Use == schema.UseMutable }); i >= 0 {
			return fmt.Sprintf("%s joins the mutable %s, which may have changed", stage, stage.Inputs[i].From)
		}
		merges := strings.Contains(stage.Model.Engine, "Replacing") || strings.Contains(stage.Model.Engine, "Collapsing")
		if stage != model && (merges || v.linter.Aggregates(stage) && !v.linter.Aggregates(model)) {
			return fmt.Sprintf("the rows that %s passes on depend on how they were batched", stage)
		}
		if stage != model && stage.Model.TTL != "" && d.Extra == 0 {
			return fmt.Sprintf("%s has a TTL, so a replay from it may have lacked rows", stage)
		}
	}
	source := model.Origin()
	if strings.Contains(v.live.Relation(source.Relation).Engine, "ingMergeTree") {
		return fmt.Sprintf("%s merges its rows, so it no longer has them as they were inserted", source)
	}
	// The comparison leaves out expired rows, which is sure only if each is expired by itself.
	ttl := model.Model.TTL
	modelExpires := ttl != "" && strings.Contains(model.Model.Engine, "ingMergeTree") || strings.Contains(strings.ToUpper(ttl), "GROUP BY")
	sourceExpired := v.mayHaveLostRows(source, mark) && v.lineage(model, mark).Offset == ""
	switch {
	case d.Missing > 0 && !modelExpires, d.Extra > 0 && !sourceExpired:
		return ""
	case sourceExpired:
		return fmt.Sprintf("%s may have expired rows that the model still holds", source)
	case modelExpires:
		return "its TTL may have removed or combined rows"
	default:
		return ""
	}
}

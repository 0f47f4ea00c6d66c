package plan

import (
	"fmt"
	"slices"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// checkGroups keeps two consumers from dividing one stream's partitions between them.
func (d *draft) checkGroups() {
	for i, node := range d.closure.Sources {
		landing := d.landings[node]
		shared := CheckGroup(d.live, node, landing)
		for _, other := range d.closure.Sources[:i] {
			if theirs := d.landings[other].Consumer; shared == nil && theirs != nil && isRival(landing, theirs.Settings) {
				shared = append(shared, sharedGroup(node, other.String(), ""))
			}
		}
		for _, problem := range shared {
			if d.live.Relation(node.Feed) != nil { // this apply makes it no worse
				problem.Severity = schema.SeverityWarning
			}
			d.report(problem)
		}
	}
}

// CheckGroup finds fault with a source whose group another live consumer is in.
func CheckGroup(live *catalog.Catalog, node *graph.Node, landing source.Landing) (problems []finding.Finding) {
	for i := range live.Relations {
		r := &live.Relations[i]
		consumes := func(feed warehouse.Relation) bool { return feed.Trigger == r.Name }
		if r.Name != node.Consumer && isRival(landing, r.Settings) && slices.ContainsFunc(live.Relations, consumes) {
			problems = append(problems, sharedGroup(node, r.Name.String(), fmt.Sprintf(", or stop the other with DROP TABLE %s, which holds no rows", r.Name)))
		}
	}
	return problems
}

func isRival(landing source.Landing, theirs []warehouse.Setting) bool {
	return landing.Consumer != nil && landing.GroupSetting != "" && !slices.ContainsFunc(landing.Identity, func(name string) bool {
		return ValueOf(theirs, name) != ValueOf(landing.Consumer.Settings, name)
	})
}

func sharedGroup(node *graph.Node, rival, otherWay string) finding.Finding {
	return finding.Error(finding.SharedGroup, "%s reads its topic in the same consumer group as %s", node, rival).At(node.Locations().Block).
		Because("Each would get only some of the messages. Give it a consumer_group of its own%s.", otherWay)
}

package plan

import (
	"slices"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/ports/warehouse"
)

// CheckStuck finds fault with each stuck consumer that is one of the relations,
// or feeds one. A change to them would have to wait for its cycle to end.
func CheckStuck(live *catalog.Catalog, relations ...warehouse.Name) []finding.Finding {
	var findings []finding.Finding
	for _, r := range live.Relations {
		if r.Stuck && feedsAny(live, r.Name, relations) {
			findings = append(findings, finding.Error(finding.StuckConsumer, "the consumer %s lost its brokers in mid-cycle, and is stuck", live.Label(r.Name)).
				Because("The warehouse can neither pause nor drop it. Bring the brokers back, or restart the warehouse's server."))
		}
	}
	return findings
}

func feedsAny(live *catalog.Catalog, from warehouse.Name, relations []warehouse.Name) bool {
	reached := []warehouse.Name{from}
	for i := 0; i < len(reached); i++ {
		for _, feed := range live.Relations {
			if feed.Trigger == reached[i] && !slices.Contains(reached, feed.Target) && !feed.Target.IsZero() {
				reached = append(reached, feed.Target)
			}
		}
	}
	return slices.ContainsFunc(reached, func(name warehouse.Name) bool { return slices.Contains(relations, name) })
}

func (d *draft) checkStuck() {
	var drivers []warehouse.Name
	for _, model := range d.rebuiltModels() {
		drivers = append(drivers, model.Driver.Relation)
	}
	d.report(CheckStuck(d.live, drivers...)...)
}

package update

import (
	"context"
	"slices"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Plan is what an update changes.
type Plan struct {
	Source   string       `json:"source"`
	Database string       `json:"database"`
	Changes  []plan.Drift `json:"changes"`
	Rows     int64        `json:"rows"`
	// ExpiringRows counts those of them that the new TTL removes at once.
	ExpiringRows int64 `json:"expiring_rows"`
	// RestartsConsumer is true if the consumer is made anew, and CarriesOffsets
	// if it is first told how far the source has landed.
	RestartsConsumer bool               `json:"restarts_consumer"`
	CarriesOffsets   bool               `json:"carries_offsets"`
	Warnings         schema.Diagnostics `json:"warnings"`
	Applied          bool               `json:"applied"`

	live *catalog.Catalog
}

func (u *Updater) plan(ctx context.Context) (*Plan, error) {
	live, err := catalog.Read(ctx, u.Warehouse, u.Graph)
	if err != nil {
		return nil, err
	}
	if err := plan.CheckLayout(live, u.Graph); err != nil {
		return nil, err
	}
	node, table := u.Node, live.Relation(u.Node.Relation)
	if table == nil || table.Mark == nil {
		return nil, finding.Error(finding.UpstreamNotLive, "%s has no landing table that stb made", node).
			At(node.Locations().Block).Because("`stb apply` creates it.").Err()
	}
	p := &Plan{Source: node.Name, Database: u.Graph.Database(), Changes: []plan.Drift{}, Rows: table.Rows, live: live}
	var findings finding.List
	for _, drift := range plan.SourceDrift(live, node, u.landing) {
		switch {
		case drift.Fixed:
			findings.Add(drift.Finding(node))
		case drift.What == plan.DriftTTL:
			err = u.planTTL(ctx, p, &drift)
		case u.landing.Consumer != nil:
			p.RestartsConsumer, p.CarriesOffsets = true, p.CarriesOffsets || drift.Incompatible
		}
		p.Changes = append(p.Changes, drift)
	}
	if err := finding.Join(err, findings.Err()); err != nil {
		return nil, err
	}
	u.planConsumer(p)
	if p.RestartsConsumer {
		findings.Add(plan.CheckStuck(live, node.Consumer)...)
	}
	if p.CarriesOffsets {
		findings.Add(plan.CheckGroup(live, node, u.landing)...)
	}
	if p.RestartsConsumer || p.has(plan.DriftStream) {
		u.checkStream(ctx, p, &findings)
	}
	p.Warnings = append(schema.Diagnostics{}, findings.Diagnostics...)
	return p, findings.Err()
}

func (p *Plan) has(what string) bool {
	return slices.ContainsFunc(p.Changes, func(d plan.Drift) bool { return d.What == what })
}

func (u *Updater) planTTL(ctx context.Context, p *Plan, drift *plan.Drift) error {
	definitions, err := u.Warehouse.Definitions(ctx, p.Database)
	for _, d := range definitions {
		if d.Table.Name == u.Node.Relation {
			drift.Live = d.Table.TTL
		}
	}
	if err != nil || drift.Declared == "" {
		return err
	}
	table := warehouse.Table{Engine: "MergeTree", Columns: warehouse.LandingColumns(), TTL: drift.Declared}
	if err = u.Warehouse.Check(ctx, table, table.Columns, nil); err == nil {
		p.ExpiringRows, err = u.Warehouse.CountExpired(ctx, u.Node.Relation, drift.Declared)
	}
	if fault.CodeOf(err) == fault.Rejected {
		return finding.Error(finding.BadTable, "the warehouse rejects the ttl of %s", u.Node).At(u.Node.Locations().Of("ttl")).Because("%s", err).Err()
	}
	return err
}

// planConsumer adds what a comparison of settings cannot show.
func (u *Updater) planConsumer(p *Plan) {
	if u.landing.Consumer == nil {
		return
	}
	if p.live.Relation(u.Node.Consumer) == nil || p.live.Relation(u.Node.Feed) == nil {
		// An update that was cut short may have been about to change the group.
		p.Changes = append(p.Changes, plan.Drift{What: "consumer", Live: "stopped", Declared: "running"})
		p.RestartsConsumer, p.CarriesOffsets = true, true
	}
	for _, setting := range u.landing.Consumer.Settings {
		if setting.Secret {
			p.Changes = append(p.Changes, plan.Drift{What: setting.Name, Live: "(cannot be read)", Declared: "(set again)"})
			p.RestartsConsumer = true
		}
	}
}

func (u *Updater) checkStream(ctx context.Context, p *Plan, findings *finding.List) {
	err := u.Stream.Check(ctx)
	at := u.Node.Source.Plugin.Locations.Of(fault.AttributeOf(err))
	switch {
	case err == nil:
	case fault.CodeOf(err) == fault.Unreachable && p.RestartsConsumer && !p.CarriesOffsets:
		findings.Add(finding.Warning(finding.SourceFailed, "%s could not be checked: %s", u.Node, err).At(at).Because("The warehouse reads it, and may reach what stb cannot."))
	default:
		findings.Add(finding.Error(finding.SourceFailed, "%s: %s", u.Node, err).At(at).Because("Nothing was changed."))
	}
}

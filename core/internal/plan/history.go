package plan

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// checkHistory works out the replays, and whether retained history can serve them.
func (d *draft) checkHistory(ctx context.Context) error {
	d.addCutovers()
	if d.findings.HasErrors() {
		return nil
	}
	cutovers := slices.Concat(d.waves...)
	if err := each(ctx, concurrentChecks, cutovers, d.survey); err != nil {
		return err
	}
	for _, c := range cutovers {
		if !c.StartTime.IsZero() {
			d.checkStartTime(c)
		}
	}
	if names := d.live.Server.ReplayOnly; len(names) > 0 && len(cutovers) > 0 {
		d.report(finding.Warning(finding.ReplayOnlySetting, "the warehouse's settings have %s, so replayed rows may differ from live ones", strings.Join(names, ", ")).
			Because("A live row goes through a model with the settings of whoever inserted it. Say it in the model's SQL instead: name the zone, or add a SETTINGS clause."))
	}
	return each(ctx, concurrentChecks, d.rebuiltModels(), func(ctx context.Context, model *graph.Node) error {
		d.warnOfSemantics(d.firstCutover(model), model)
		return d.checkRetention(ctx, d.firstCutover(model), model)
	})
}

// firstCutover returns the cutover at which a model's history enters the closure.
func (d *draft) firstCutover(model *graph.Node) *Cutover {
	for d.closure.Has(model.Driver) {
		model = model.Driver
	}
	return d.cutoverOf[model]
}

func (d *draft) survey(ctx context.Context, c *Cutover) error {
	if d.closure.Has(c.From) || d.live.Relation(c.Input.Table) == nil {
		return nil
	}
	survey, err := d.measure(ctx, c.Input, c.StartTime)
	if err != nil {
		return fmt.Errorf("measure the history of %s: %w", c.From, err)
	}
	c.Survey = &survey
	return nil
}

// measure surveys a table, unless it is as it was when an earlier plan did.
func (d *draft) measure(ctx context.Context, input warehouse.Input, since time.Time) (warehouse.Survey, error) {
	table := d.live.Relation(input.Table)
	question := fmt.Sprint(table.Generation, table.Rows, table.Bytes, table.Parts, input.Lineage, since)
	if table.Rows == 0 { // not every engine counts its rows
		return d.Warehouse.Survey(ctx, input, since)
	}
	return d.surveys.get(question, func() (warehouse.Survey, error) { return d.Warehouse.Survey(ctx, input, since) })
}

func (d *draft) checkStartTime(c *Cutover) {
	refuse := func(problem string) finding.Finding {
		return finding.Error(finding.BadStartTime, "--start-time %s %s", spellTime(c.StartTime), problem).At(c.From.Locations().Block)
	}
	if c.Survey == nil {
		d.report(refuse(fmt.Sprintf("needs the history of %s, which does not exist yet", c.From)).Because("Run an ordinary apply first."))
		return
	}
	oldest, _ := TimeSpan(*c.Survey)
	fromTheStart := c.Input.Lineage.Offset != "" &&
		!slices.ContainsFunc(c.Survey.Partitions, func(p warehouse.Partition) bool { return p.Lowest != 0 })
	switch {
	case c.StartTime.After(c.Survey.Now):
		d.report(refuse("lies in the future").Because("By the warehouse's clock it is %s.", spellTime(c.Survey.Now)))
	case c.StartTime.Before(oldest) && !fromTheStart:
		d.report(refuse(fmt.Sprintf("lies before the oldest row that %s retains", c.From)).
			Because("The models would claim history that they do not have. The earliest start time that passes is %s.", spellTime(oldest)))
	case slices.ContainsFunc(c.Survey.Partitions, func(p warehouse.Partition) bool { return c.ByOffset && p.Frontier == math.MaxInt64 }):
		d.report(refuse(fmt.Sprintf("cannot be used with %s, whose offsets exceed 63 bits", c.From)).Because("Apply without it."))
	}
}

func spellTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// checkRetention refuses to trade a model's rows for a history that lacks some of them.
func (d *draft) checkRetention(ctx context.Context, c *Cutover, model *graph.Node) error {
	live := d.live.Relation(model.Relation)
	if !d.request.StartTime.IsZero() || live == nil || live.Kind != warehouse.KindTable || live.Rows == 0 {
		return nil
	}
	held := warehouse.Input{Table: live.Name, Columns: live.Columns, Lineage: ComparableLineage(live, c.From, c.Input)}
	if held.Lineage == (warehouse.Lineage{}) {
		d.warnOfUnknownLoss(c, model)
		return nil
	}
	loss, err := d.measureLoss(ctx, c, held)
	if err != nil {
		return fmt.Errorf("measure the history of %s: %w", model, err)
	}
	if loss == "" {
		return nil
	}
	problem := finding.Error(finding.HistoryLoss, "%s holds rows that %s no longer has: %s", model, c.From, loss).At(model.Locations().Block).
		Because("A rebuild would lose them for good. Add --allow-history-loss to accept that, or --start-time to choose where history begins.")
	if d.request.AllowHistoryLoss {
		problem = problem.Because("They will be lost, as --allow-history-loss permits.")
		problem.Severity = schema.SeverityWarning
	}
	d.report(problem)
	return nil
}

// measureLoss says which rows of a live model its replay input lacks.
func (d *draft) measureLoss(ctx context.Context, c *Cutover, model warehouse.Input) (string, error) {
	held, err := d.measure(ctx, model, time.Time{})
	if err != nil {
		return "", err
	}
	loss := lossByTime
	if model.Lineage.Offset != "" {
		loss = lossByOffset
	}
	if c.Survey == nil {
		return loss(held, warehouse.Survey{}), nil
	}
	if loss(held, *c.Survey) == "" {
		return "", nil
	}
	// The input was measured first, so it may have gained those rows since.
	retained, err := d.Warehouse.Survey(ctx, c.Input, time.Time{})
	return loss(held, retained), err
}

// ComparableLineage returns the lineage of a live model that its input has too.
func ComparableLineage(live *warehouse.Relation, from *graph.Node, input warehouse.Input) warehouse.Lineage {
	if combinesRows(live.Engine) {
		return warehouse.Lineage{} // its offsets may have been added up
	}
	theirs, ours := input.Lineage, projectedLineage(live.Columns, from.Origin())
	switch {
	case ours.Offset != "" && theirs.Offset != "" && (ours.Partition == "") == (theirs.Partition == ""):
		return warehouse.Lineage{Partition: ours.Partition, Offset: ours.Offset}
	case ours.Time != "" && (ours.Time == theirs.Time || from.Kind == graph.Adopted):
		return warehouse.Lineage{Time: ours.Time}
	default:
		return warehouse.Lineage{}
	}
}

func lossByOffset(held, retained warehouse.Survey) string {
	var losses []string
	for _, p := range held.Partitions {
		i := slices.IndexFunc(retained.Partitions, func(r warehouse.Partition) bool { return r.ID == p.ID })
		if i < 0 {
			losses = append(losses, fmt.Sprintf("partition %d, offsets %d to %d", p.ID, p.Lowest, p.Highest))
		} else if lowest := retained.Partitions[i].Lowest; p.Lowest < lowest {
			losses = append(losses, fmt.Sprintf("partition %d, offsets %d to %d", p.ID, p.Lowest, min(p.Highest, lowest-1)))
		}
	}
	const shown = 5
	if len(losses) > shown {
		losses = append(losses[:shown], fmt.Sprintf("and %d more partitions", len(losses)-shown))
	}
	return strings.Join(losses, "; ")
}

func lossByTime(held, retained warehouse.Survey) string {
	oldest, newest := TimeSpan(held)
	kept, _ := TimeSpan(retained)
	switch {
	case oldest.IsZero():
		return ""
	case kept.IsZero():
		return fmt.Sprintf("from %s to %s", spellTime(oldest), spellTime(newest))
	case oldest.Before(kept.Truncate(time.Second)): // the model may store whole seconds
		return fmt.Sprintf("from %s to %s", spellTime(oldest), spellTime(kept))
	default:
		return ""
	}
}

func (d *draft) warnOfUnknownLoss(c *Cutover, model *graph.Node) {
	input := d.live.Relation(c.Input.Table)
	emptied := c.Survey != nil && len(c.Survey.Partitions) == 0
	if input == nil || emptied || input.HasTTL || !d.live.StartTime(c.From).IsZero() {
		d.report(finding.Warning(finding.HistoryUnknown, "%s may hold rows that %s no longer has", model, c.From).At(model.Locations().Block).
			Because("The input does not keep all history, and the model has no lineage to compare with it. What has expired is lost by a rebuild."))
	}
}

// warnOfSemantics says where a replay cannot give what the live stream gave.
func (d *draft) warnOfSemantics(c *Cutover, model *graph.Node) {
	for _, edge := range model.Inputs {
		if edge.Use == schema.UseMutable {
			d.report(finding.Warning(finding.MutableSide, "%s joins the mutable %s", model, edge.From).At(model.Model.SQL.Location).
				Because("The replay sees today's rows of it, not those of the time when each row first came."))
		}
	}
	if keepsLastWritten(model.Model.Engine) {
		d.report(finding.Warning(finding.Unversioned, "the engine of %s keeps the row that was written last", model).At(model.Locations().Of("engine")).
			Because("A replayed row can override a newer one that arrives during the apply. An engine with a version column, " +
				"such as ReplacingMergeTree(updated_at), does not depend on the order."))
	}
	if c.Survey == nil {
		return
	}
	oldest, _ := TimeSpan(*c.Survey)
	if oldest.Before(c.StartTime) {
		oldest = c.StartTime
	}
	if life, ok := ttlLength(model.Model.TTL); ok && !oldest.IsZero() && c.Survey.Now.Sub(oldest) > life {
		d.report(finding.Warning(finding.ExpiredOnArrival, "the TTL of %s is shorter than the history of %s, which begins at %s", model, c.From, spellTime(oldest)).
			At(model.Locations().Of("ttl")).Because("The older rows will have expired when they are replayed."))
	}
}

var ttlInterval = regexp.MustCompile(`(?i)INTERVAL\s+'?(\d+)'?\s*([a-z]+?)s?\b|toInterval([a-z]+)\(\s*(\d+)`)

// ttlLength reads the first interval of a TTL.
func ttlLength(ttl string) (time.Duration, bool) {
	match := ttlInterval.FindStringSubmatch(ttl)
	if match == nil {
		return 0, false
	}
	const day = 24 * time.Hour
	unit, known := map[string]time.Duration{
		"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day,
		"week": 7 * day, "month": 30 * day, "quarter": 91 * day, "year": 365 * day,
	}[strings.ToLower(match[2]+match[3])]
	count, err := strconv.ParseInt(match[1]+match[4], 10, 64)
	return time.Duration(count) * unit, known && err == nil && count < math.MaxInt64/int64(unit)
}

package stbtest

import (
	"context"
	"errors"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Plan is what an apply would do. Its words are those of `stb plan --json`.
type Plan struct {
	Steps    []Step
	Warnings []Warning
}

// Step is one step of a plan, such as "drop" of "tbl__orders".
type Step struct {
	Action, Relation string
}

// Warning is a finding that does not stop an apply.
type Warning struct {
	Code, Summary string
}

// Result is what an apply did. Its words are those of `stb apply --json`.
type Result struct {
	Status   string
	Models   []Model
	Warnings []Warning
}

// Model is the outcome for one model or view.
type Model struct {
	Name, State, Delivery string
}

// Plan says what Apply would do with the same selectors.
func (p *Project) Plan(ctx context.Context, selectors ...string) (plan Plan, err error) {
	err = p.in(func(session *core.Session) error {
		planned, err := session.Plan(ctx, core.Request{Select: selectors})
		if err != nil {
			return err
		}
		for _, step := range planned.Steps {
			plan.Steps = append(plan.Steps, Step{string(step.Action), step.Relation})
		}
		plan.Warnings = warnings(planned.Warnings)
		return nil
	})
	return plan, err
}

// Apply rebuilds what the selectors name, or everything. If it fails after it
// has begun, the result says what is live. A failed audit shows only in Status.
func (p *Project) Apply(ctx context.Context, selectors ...string) (result Result, err error) {
	err = p.in(func(session *core.Session) error {
		applied, err := session.Apply(ctx, core.Request{Select: selectors}, func(*core.Plan) error { return nil }, func(core.Event) {})
		if applied != nil {
			result.Status, result.Warnings = string(applied.Status), warnings(applied.Warnings)
			for _, m := range applied.Models {
				result.Models = append(result.Models, Model{m.Name, string(m.State), string(m.Delivery)})
			}
		}
		return err
	})
	return result, err
}

func warnings(diagnostics schema.Diagnostics) (list []Warning) {
	for _, d := range diagnostics {
		list = append(list, Warning{d.Code, d.Summary})
	}
	return list
}

// Send lands messages of a "kafka" or "file" source, which must have been
// applied. When it returns, they have been through every model.
func (p *Project) Send(ctx context.Context, source string, messages ...string) error {
	p.inbox.add(source, messages)
	return p.Ingest(ctx, source)
}

// Ingest lands what the named sources, or all, hold now, as `stb ingest --once` does.
func (p *Project) Ingest(ctx context.Context, sources ...string) error {
	return p.in(func(session *core.Session) error {
		_, err := session.Ingest(ctx, sources, core.IngestOptions{Once: true}, func(core.IngestProgress) {})
		return err
	})
}

// Exec runs any statement on the embedded ClickHouse, for example to create and
// fill an adopted table. It selects no database. In memory, use World instead.
func (p *Project) Exec(ctx context.Context, sql string) error {
	if !p.options.Embedded {
		return errors.New("the in-memory warehouse evaluates no SQL; set Options.Embedded, or use World.Add and World.Insert")
	}
	status, err := p.engine.Start(ctx)
	if err != nil {
		return err
	}
	conn, err := ch.Open(&ch.Options{
		Addr: []string{status.Address}, Auth: ch.Auth{Username: status.Username, Password: status.Password}, Settings: ch.Settings{"async_insert": 0},
	})
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, sql), conn.Close())
}

// Query returns the rows of a read-only statement as text, with NULL as `\N`. In
// memory, it can only be `SELECT * FROM relation` or `SELECT count() FROM relation`.
func (p *Project) Query(ctx context.Context, sql string) (table [][]string, err error) {
	err = p.in(func(session *core.Session) error {
		return session.Query(ctx, sql, func(rows warehouse.Rows) error {
			for _, cells := range rows.Values {
				row := make([]string, len(cells))
				for i, cell := range cells {
					if row[i] = cell.Text; cell.Null {
						row[i] = `\N`
					}
				}
				table = append(table, row)
			}
			return nil
		})
	})
	return table, err
}

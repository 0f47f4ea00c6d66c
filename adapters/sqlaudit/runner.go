package sqlaudit

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/sqltext"
)

// runner is one configured audit.
type runner struct {
	checks []audit.Check
}

func (runner) Close() error { return nil }

func (r runner) Checks(context.Context) ([]audit.Check, error) { return slices.Clone(r.checks), nil }

func (r runner) Run(ctx context.Context, reader audit.Reader) ([]audit.Finding, error) {
	findings := make([]audit.Finding, 0, len(r.checks))
	for _, check := range r.checks {
		finding, err := run(ctx, reader, check)
		if err != nil {
			return nil, fmt.Errorf("check %s: %w", check.Name, err)
		}
		hclog.FromContext(ctx).Debug("ran a check", "check", check.Name, "violations", finding.Violations)
		findings = append(findings, finding)
	}
	return findings, nil
}

// run counts on the server and fetches only a sample, since a check may be
// violated by every row of a large table.
func run(ctx context.Context, reader audit.Reader, check audit.Check) (audit.Finding, error) {
	violations, err := count(ctx, reader, check.Query)
	if err != nil || violations == 0 {
		return audit.Finding{Check: check.Name}, err
	}
	sample, err := reader.Read(ctx, surround("SELECT * FROM (", check.Query, ") LIMIT "+strconv.Itoa(audit.SampleRows)))
	return audit.Finding{Check: check.Name, Violations: violations, Sample: sample}, err
}

func count(ctx context.Context, reader audit.Reader, query sqltext.Query) (int64, error) {
	rows, err := reader.Read(ctx, surround("SELECT count() FROM (", query, ")"))
	if err != nil {
		return 0, err
	}
	if len(rows.Values) != 1 || len(rows.Values[0]) != 1 {
		return 0, fmt.Errorf("counting the violations gave %d rows instead of one number", len(rows.Values))
	}
	return strconv.ParseInt(rows.Values[0][0].Text, 10, 64)
}

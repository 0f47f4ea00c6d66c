package core_test

import (
	"fmt"
	"testing"

	"github.com/streambuild/stb/core"
)

func auditedShop(t *testing.T) *site {
	s := newShop(t)
	s.write("audits",
		block(`audit "sql" "sound"`, "model = model.revenue", `not_null = ["message"]`),
		block(`audit "sql" "tidy"`, "model = model.placed", `unique = ["message"]`, `severity = "warning"`),
		block(`audit "sql" "balanced"`, `sql = "SELECT * FROM ${model.revenue}, ${model.paid}"`),
	)
	return s
}

func verdicts(results []core.AuditResult) []string {
	var lines []string
	for _, result := range results {
		lines = append(lines, fmt.Sprint(result.Name, " ", result.Status, " ", result.Violations))
	}
	return lines
}

func TestAnApplyRunsTheAuditsWhoseModelsAreAllRebuilt(t *testing.T) {
	s := auditedShop(t)
	same(t, "of everything", verdicts(s.apply(everything).Audits), []string{"sound passed 0", "tidy passed 0", "balanced passed 0"})
	same(t, "of revenue", verdicts(s.apply(selecting("revenue")).Audits), []string{"sound passed 0"})
	same(t, "of paid", verdicts(s.apply(selecting("paid")).Audits), nil)
}

func TestOnlyAnErrorFailsTheApplyAndNothingIsUndone(t *testing.T) {
	s := auditedShop(t)
	s.ScriptViolations("unique", 2)
	same(t, "the status after a warning", s.apply(everything).Status, core.Succeeded)
	s.ScriptViolations("not_null", 3)
	result := s.apply(everything)
	same(t, "the status after an error", result.Status, core.AuditFailed)
	same(t, "verdicts", verdicts(result.Audits), []string{"sound failed 3", "tidy warned 2", "balanced passed 0"})
	same(t, "sample rows", len(result.Audits[0].Checks[0].Sample), 3)
	s.holds("tbl__revenue", allOrders...)
	s.isTidy()
}

func TestAnAuditWithBadSQLFailsBeforeTheFirstDrop(t *testing.T) {
	s := auditedShop(t)
	s.ScriptRejection("IS NULL", "no such column")
	s.refuses(everything, "bad-sql", `audit "sound"`, "no such column")
}

func TestAuditsRunAloneOnlyOnLiveModels(t *testing.T) {
	s := auditedShop(t)
	_, err := s.open().Audit(t.Context(), nil)
	says(t, messageOf(t, err), "which is missing", "stb apply")
	s.apply(everything)
	s.ScriptViolations("tbl__paid", 1)
	report, err := s.open().Audit(t.Context(), []string{"tidy", "paid"})
	s.must(err)
	same(t, "verdicts", verdicts(report.Audits), []string{"tidy passed 0", "balanced failed 1"})
	same(t, "passed", report.Passed, false)
}

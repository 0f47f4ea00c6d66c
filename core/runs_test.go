package core_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

func (s *site) history() (lines []string) {
	runs, err := s.open().Runs(s.t.Context(), 10)
	s.must(err)
	for _, run := range runs {
		lines = append(lines, fmt.Sprint(run.Command, " ", run.Status))
	}
	return lines
}

func TestAppliesAndAuditsAreRecorded(t *testing.T) {
	s := newShop(t)
	s.write("audits", block(`audit "sql" "never"`, `sql = "SELECT * FROM ${model.paid}"`))
	result := s.apply(everything)
	s.ScriptViolations("tbl__paid", 2)
	_, err := s.open().Audit(t.Context(), nil)
	s.must(err)
	same(t, "the runs", s.history(), []string{"audit audit_failed", "apply succeeded"})

	run, err := s.open().Run(t.Context(), result.ID)
	s.must(err)
	same(t, "the models", run.Apply.Models, result.Models)
	same(t, "the number of steps", len(run.Apply.Steps), len(result.Steps))
	if slices.ContainsFunc(s.Calls(), calls("Ownerships")) {
		t.Error("an apply consulted the record of ownership")
	}
}

func TestARunWhoseProcessDiedIsShownSo(t *testing.T) {
	s := newShop(t)
	s.crash(everything, is[warehouse.Replay])
	same(t, "while it may be alive", s.history(), []string{"apply running"})
	s.gone = true
	same(t, "with its process gone", s.history(), []string{"apply died"})
	s.gone = false
	s.SetNow(s.Now().Add(time.Minute))
	same(t, "after a silence", s.history(), []string{"apply died"})
}

func TestAnUnreachableStoreOnlyWarnsAnApply(t *testing.T) {
	s := administeredShop(t)
	plan := s.reviewed(reset)
	s.fail(func(call memory.Call) bool { return call.Port == plugin.KindStore }, memory.Before)
	s.rejects(plan, errBroken.Error())
	result := s.apply(everything)
	same(t, "the status", result.Status, core.Succeeded)
	finds(t, result.Warnings, "bookkeeping-failed", "not recorded")
}

func TestOnlyAnAdminManagesAccounts(t *testing.T) {
	s := builtShop(t)
	_, err := s.open().Freeze(t.Context(), reset)
	says(t, fmt.Sprint(err), "stb admin user add operator --role admin")
	_, err = s.accounts().Add(t.Context(), "first", store.Admin, "")
	s.must(err)
	_, err = s.accounts().Add(t.Context(), "operator", store.Admin, "")
	says(t, fmt.Sprint(err), "operator has no account")

	s.user = "first"
	_, err = s.accounts().SetRole(t.Context(), "first", store.Viewer)
	says(t, fmt.Sprint(err), "last active admin")
	_, err = s.accounts().Add(t.Context(), "a\nb", store.Viewer, "")
	says(t, fmt.Sprint(err), "cannot name an account")
}

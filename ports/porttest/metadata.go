package porttest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func (s *site) holder() *warehouse.Owner {
	s.t.Helper()
	holder, err := s.port.Holder(s.t.Context(), s.database)
	must(s.t, "Holder", err)
	return holder
}

func lock(s *site) {
	t, ctx := s.t, s.t.Context()
	first := warehouse.Owner{ID: s.owner + "a", Command: "apply --select 'it''s'", User: `corp\user`, Host: "build-1", PID: 42, Since: at(0)}
	second := warehouse.Owner{ID: s.owner + "b"}
	wantFault(t, "Release without a database", s.port.Release(ctx, s.database, first.ID), fault.Conflict)

	must(t, "Claim", s.port.Claim(ctx, s.database, first))
	equal(t, "DatabaseExists", s.snapshot().DatabaseExists, true)
	s.holdsOnlyMetadata()
	held := s.holder()
	if held == nil || !held.Since.After(first.Since) {
		t.Fatalf("the holder is %+v, want one whose Since the server has set", held)
	}
	first.Since = held.Since
	equal(t, "the holder", held, &first)

	wantFault(t, "another's Claim", s.port.Claim(ctx, s.database, second), fault.Conflict)
	wantFault(t, "another's Release", s.port.Release(ctx, s.database, second.ID), fault.Conflict)
	must(t, "Halt with nothing running", s.port.Halt(ctx, first.ID))
	equal(t, "the holder after all that", s.holder(), held)

	must(t, "Release", s.port.Release(ctx, s.database, first.ID))
	equal(t, "the holder of a free lock", s.holder(), nil)
	wantFault(t, "Release of a free lock", s.port.Release(ctx, s.database, first.ID), fault.Conflict)
	must(t, "Claim after Release", s.port.Claim(ctx, s.database, second))
}

func lockHasOneWinner(s *site) {
	id := func(i int) string { return s.owner + "n" + strconv.Itoa(i) }
	errs := make([]error, 8)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { errs[i] = s.port.Claim(s.t.Context(), s.database, warehouse.Owner{ID: id(i)}) })
	}
	group.Wait()

	var winners []string
	for i, err := range errs {
		if err == nil {
			winners = append(winners, id(i))
		} else {
			wantFault(s.t, "a losing Claim", err, fault.Conflict)
		}
	}
	holder := s.holder()
	if holder == nil {
		s.t.Fatalf("the lock is free, though %q won it", winners)
	}
	equal(s.t, "winners", winners, []string{holder.ID})
}

func journal(s *site) {
	t, ctx := s.t, s.t.Context()
	s.claim()
	old, newer := warehouse.AppliedSQL{Model: "a", SQL: "SELECT 2"}, warehouse.AppliedSQL{Model: "a", SQL: "SELECT 1"}
	odd := warehouse.AppliedSQL{Model: "b", SQL: "SELECT 'it''s', x ? '\\' : `y`\n-- {z:String} $1"}
	recall := func() []warehouse.AppliedSQL {
		entries, err := s.port.Recall(ctx, s.database)
		must(t, "Recall", err)
		return slices.SortedFunc(slices.Values(entries), func(a, b warehouse.AppliedSQL) int { return cmp.Compare(a.Model, b.Model) })
	}
	equal(t, "entries without a journal", recall(), nil)
	must(t, "Remember", s.port.Remember(ctx, s.database, []warehouse.AppliedSQL{old, odd}))
	must(t, "Remember again", s.port.Remember(ctx, s.database, []warehouse.AppliedSQL{newer}))
	equal(t, "the newest entries", recall(), []warehouse.AppliedSQL{newer, odd})
	s.holdsOnlyMetadata()
}

func (s *site) holdsOnlyMetadata() {
	s.t.Helper()
	for _, name := range s.names() {
		if !strings.HasPrefix(name, warehouse.MetadataPrefix) {
			s.t.Errorf("%q lacks the prefix of metadata", name)
		}
	}
}

package core_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

func TestAnyApplyUnderTrafficMatchesTheOracle(t *testing.T) {
	var exact, all int
	rapid.Check(t, func(t *rapid.T) {
		sc := scenarios.Draw(t, "scenario")
		tr := newTrial(t, sc)
		result, _ := tr.play(mishap{})
		tr.judge()
		// A time alone identifies no row, so such a source promises less.
		if slices.ContainsFunc(sc.Sources, func(s sourceSpec) bool { return !s.Managed && s.Mode == schema.ReplayTimestamp }) {
			return
		}
		for _, model := range result.Models {
			if all++; model.Delivery == core.Exact {
				exact++
			}
		}
	})
	t.Logf("%d of %d models were reported exact", exact, all)
	if exact*10 <= all*9 {
		t.Errorf("only %d of %d models were reported exact, so the oracle has checked too little", exact, all)
	}
}

func TestAnyApplyConvergesAfterAFault(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sc := scenarios.Draw(t, "scenario")
		_, made := newTrial(t, sc).play(mishap{})
		// A permutation spreads the faults evenly, where an index would favour the first calls.
		for _, m := range rapid.Permutation(mishaps(made)).Draw(t, "mishaps")[:3] {
			t.Logf("%+v", m)
			tr := newTrial(t, sc)
			tr.play(m)
			tr.judge()
		}
	})
}

// mishaps lists every way in which one of the calls can fail.
func mishaps(made []memory.Call) []mishap {
	var all []mishap
	for i, call := range made {
		moments := []memory.Moment{memory.Before}
		if slices.Contains([]string{"Execute", "Claim", "Release", "Remember"}, call.Method) {
			moments = append(moments, memory.After)
		}
		if is[warehouse.Replay](call) {
			moments = append(moments, memory.Midway)
		}
		for _, when := range moments {
			all = append(all, mishap{Call: i + 1, When: when}, mishap{Call: i + 1, When: when, Crash: true})
		}
	}
	return all
}

// diamond has a chain, a fan-out, a side input from another source, and one
// that is derived from the model's own driver.
func diamond() scenario {
	return scenario{
		Sources: []sourceSpec{{"s0", true, schema.ReplayOffsets}, {"s1", false, schema.ReplayCursor}},
		Models: []modelSpec{
			{"m0", "source.s0", nil},
			{"m1", "model.m0", nil},
			{"m2", "source.s1", nil},
			{"m3", "model.m0", []string{"model.m1", "model.m2"}},
		},
		Request: core.Request{Parallelism: 1}, Busy: 5,
	}
}

func TestAFaultAtEachCallInTurnIsRecovered(t *testing.T) {
	first, again, bounded := diamond(), diamond(), diamond()
	first.CanPause = true
	again.Built = true
	bounded.Built, bounded.CanPause = true, true
	bounded.Request.Select, bounded.Request.StartTime = []string{"m1"}, minute(2)
	for name, sc := range map[string]scenario{"first apply": first, "rebuild with no pause": again, "bounded rebuild": bounded} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, made := newTrial(t, sc).play(mishap{})
			for _, m := range mishaps(made) {
				tr := newTrial(t, sc)
				tr.play(m)
				if tr.judge(); t.Failed() {
					t.Fatalf("after %+v at %s %T", m, made[m.Call-1].Method, made[m.Call-1].Op)
				}
			}
		})
	}
}

func TestTheOracleNoticesABrokenBoundary(t *testing.T) {
	// Each sabotage alters the boundary's temporary relations just before a replay.
	for symptom, suffixes := range map[string][]string{"missed": {"_tail"}, "doubled": {"_sealed", "_traced0"}} {
		t.Run(symptom, func(t *testing.T) {
			// Only some traffic puts a row on both sides of a boundary.
			var found string
			for traffic := range uint64(8) {
				sc := diamond()
				sc.Built, sc.Busy, sc.Traffic, sc.Request.Parallelism = true, 10, traffic, 1
				tr := newTrial(t, sc)
				tr.sabotage = func(call memory.Call) {
					if replay, ok := call.Op.(warehouse.Replay); ok {
						for _, suffix := range suffixes {
							tr.DeleteRows(named(replay.Boundary.Scratch.Name+suffix), func(memory.Row) bool { return true })
						}
					}
				}
				tr.play(mishap{})
				found += fmt.Sprint(tr.violations())
			}
			if !strings.Contains(found, symptom) {
				t.Errorf("the oracle found %s, want a row that was %s", found, symptom)
			}
		})
	}
}

package core_test

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
)

// mishap is a fault at one call of an apply.
type mishap struct {
	Call int // counted from 1; 0 is none
	When memory.Moment
	// Crash fails every later call of the session too.
	Crash bool
}

// promise is what the apply that last filled a model said of it.
type promise struct {
	exact bool
	input string // the nearest driver that was not rebuilt with it
	since time.Time
}

// trial plays a scenario and judges what comes of it.
type trial struct {
	*site
	sc       scenario
	writers  *writers
	promises map[string]promise
	// sabotage, if set, runs before each call.
	sabotage func(memory.Call)
}

func newTrial(t tester, sc scenario) *trial {
	s := newSite(t)
	s.SetServer(warehouse.Server{Cores: 2, CanPause: sc.CanPause})
	sc.declare(s)
	tr := &trial{site: s, sc: sc, writers: newWriters(s, sc), promises: make(map[string]promise)}
	if sc.Built {
		tr.record(s.apply(everything))
	}
	return tr
}

// live runs work with the writers acting between its calls, and returns those calls.
func (tr *trial) live(m mishap, work func()) []memory.Call {
	var mu sync.Mutex
	var made []memory.Call
	tr.Intercept(func(call memory.Call) memory.Failure {
		mu.Lock()
		defer mu.Unlock()
		made = append(made, call)
		if tr.sabotage != nil {
			tr.sabotage(call)
		}
		tr.writers.act()
		switch {
		case len(made) == m.Call:
			return memory.Failure{Err: errBroken, When: m.When}
		case len(made) > m.Call && m.Crash:
			return memory.Failure{Err: errBroken}
		default:
			return memory.Failure{}
		}
	})
	defer tr.Intercept(nil)
	work()
	return made
}

// play applies with a mishap and, if that fails, unlocks and applies again. It
// returns the last result and the calls of the first apply.
func (tr *trial) play(m mishap) (result *core.Result, made []memory.Call) {
	var err error
	made = tr.live(m, func() { result, err = tr.try(tr.sc.Request) })
	if err != nil {
		if m.Call == 0 || m.Call > len(made) {
			tr.t.Fatalf("the apply failed without a fault: %v", err)
		}
		tr.judgeFailure(m, result)
		lock := tr.lock()
		tr.live(mishap{}, func() {
			if lock.Locked {
				tr.unlock(lock.Owner)
			}
			result = tr.apply(tr.sc.Request)
		})
	}
	tr.record(result)
	tr.writers.flush()
	return result, made
}

// judgeFailure checks what a failed apply left, and what it called live.
func (tr *trial) judgeFailure(m mishap, result *core.Result) {
	if !m.Crash {
		tr.isTidy()
	}
	if result == nil {
		return
	}
	for _, model := range result.Models {
		if missed := tr.missed(model.Name, tr.sc.Request.StartTime); model.State == core.StateLive && len(missed) > 0 {
			tr.t.Errorf("the failed apply calls %s live, though %v", model.Name, missed)
		}
	}
}

func (tr *trial) record(result *core.Result) {
	filled := outcomes(result)
	for name, model := range filled {
		input := name
		for filled[input].Name != "" {
			input = tr.sc.driver(input)
		}
		tr.promises[name] = promise{exact: model.Delivery == core.Exact, input: input, since: result.Plan.StartTime}
	}
}

// judge holds the sources against what was sent, and the models against the sources.
func (tr *trial) judge() {
	tr.isTidy()
	for _, source := range tr.sc.Sources {
		if got, want := spell(tr.Rows(named(source.table()))), spell(tr.writers.sent[source.Name]); !slices.Equal(got, want) {
			tr.t.Errorf("the source %s holds %v, and was sent %v", source.Name, got, want)
		}
	}
	for _, violation := range tr.violations() {
		tr.t.Errorf("%s", violation)
	}
}

func spell(rows []memory.Row) []string {
	var spelled []string
	for _, row := range rows {
		spelled = append(spelled, fmt.Sprint(row.Message, " ", row.Partition, row.Offset, row.Time.UnixMilli()))
	}
	slices.Sort(spelled)
	return spelled
}

func (tr *trial) violations() []string {
	var found []string
	for _, m := range tr.sc.Models {
		p := tr.promises[m.Name]
		found = append(found, tr.missed(m.Name, p.since)...)
		held, given := tr.count(m.Name), tr.count(cmp.Or(p.input, m.Name))
		for _, row := range tr.Rows(named(tr.sc.table(m.Name))) {
			switch {
			case p.exact && held[row.Message] > given[row.Message]:
				found = append(found, fmt.Sprintf("%s doubled %s and is called exact", m.Name, row.Message))
			case row.PartialJoin:
				found = append(found, fmt.Sprintf("%s joined %s with a part-filled side", m.Name, row.Message))
			case row.Time.Before(p.since):
				found = append(found, fmt.Sprintf("%s holds %s from before its start time", m.Name, row.Message))
			}
		}
	}
	return found
}

func (tr *trial) missed(model string, since time.Time) []string {
	var found []string
	held := tr.count(model)
	for _, row := range tr.Rows(named(tr.sc.origin(model).table())) {
		if held[row.Message] == 0 && !row.Time.Before(since) {
			found = append(found, fmt.Sprintf("%s missed %s", model, row.Message))
		}
	}
	return found
}

func (tr *trial) count(name string) map[string]int {
	counts := make(map[string]int)
	for _, row := range tr.Rows(named(tr.sc.table(name))) {
		counts[row.Message]++
	}
	return counts
}

package core_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/schema"
)

const partitions = 3

// writers send a scenario's traffic, and remember all that they sent.
type writers struct {
	site    *site
	sc      scenario
	random  *rand.Rand
	sent    map[string][]memory.Row // by source
	running []*memory.Insert
}

func newWriters(s *site, sc scenario) *writers {
	w := &writers{site: s, sc: sc, random: rand.New(rand.NewPCG(sc.Traffic, 0)), sent: make(map[string][]memory.Row)}
	for _, source := range sc.Sources {
		for n := range seededMinutes + 1 {
			// The last partition stays empty until the live traffic finds it.
			w.send(source, minute(n), partitions-1)
			w.finishAll()
		}
	}
	return w
}

// act may do what writers can between two calls of the core.
func (w *writers) act() {
	if w.random.IntN(10) >= w.sc.Busy {
		return
	}
	source := w.sc.Sources[w.random.IntN(len(w.sc.Sources))]
	switch choice := w.random.IntN(10); {
	case choice < 4 && len(w.running) > 0:
		i := w.random.IntN(len(w.running))
		_ = w.running[i].Finish() // the world keeps the failures
		w.running = slices.Delete(w.running, i, i+1)
	case choice < 6 && source.Managed:
		w.running = append(w.running, w.site.BeginCycle(named("kafka__"+source.Name)))
	default:
		w.send(source, w.site.Now(), partitions)
	}
}

// send produces a message, or begins an insert that ends whenever it is finished.
func (w *writers) send(source sourceSpec, at time.Time, among int) {
	n := len(w.sent[source.Name])
	row := memory.Row{Message: fmt.Sprint(source.Name, "-", n), Offset: int64(n), Time: at}
	if source.Managed || source.Mode == schema.ReplayOffsets {
		row.Partition = w.random.Int64N(int64(among))
	}
	if source.Managed {
		if at.Before(minute(seededMinutes + 1)) {
			row.Arrival = at
		}
		row = w.site.Produce(source.Name, row)[0]
	} else {
		insert := w.site.BeginInsert(named(source.Name), row)
		if w.random.IntN(4) == 0 {
			insert.Anonymous()
		}
		w.running = append(w.running, insert)
	}
	w.sent[source.Name] = append(w.sent[source.Name], row)
}

func (w *writers) finishAll() {
	for _, insert := range w.running {
		_ = insert.Finish() // the world keeps the failures
	}
	w.running = nil
}

// flush ends all inserts and sends one more row a source, which lands only if
// its consumer is running.
func (w *writers) flush() {
	w.finishAll()
	for _, source := range w.sc.Sources {
		w.send(source, w.site.Now(), partitions)
	}
	w.finishAll()
}

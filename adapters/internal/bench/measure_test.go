package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

var rounds = flag.Int("rounds", 5, "how often each contender runs")

func TestMain(m *testing.M) { testbed.Main(m) }

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// contender is one way to do a piece of work. Only run is timed.
type contender struct {
	before, run, after func()
}

// race runs the contenders in turn, round after round, and returns the median seconds of each.
func race(contenders ...contender) []float64 {
	seconds := make([][]float64, len(contenders))
	for range *rounds {
		for i, c := range contenders {
			if c.before != nil {
				c.before()
			}
			began := time.Now()
			c.run()
			seconds[i] = append(seconds[i], time.Since(began).Seconds())
			if c.after != nil {
				c.after()
			}
		}
	}
	medians := make([]float64, len(contenders))
	for i := range seconds {
		medians[i] = median(seconds[i])
	}
	return medians
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// report prints one comparison. A missed target is a result, not a failure.
func report(work, baseline, unit string, ours, theirs, target float64) {
	verdict := "met"
	if ours/theirs > target {
		verdict = "MISSED"
	}
	fmt.Printf("\n%-38s %7.2f %-3s | %-24s %7.2f %-3s | ratio %5.2f, target %.1f: %s\n",
		work, ours, unit, baseline, theirs, unit, ours/theirs, target, verdict)
}

// medianOf takes a measurement once a round.
func medianOf(measure func() float64) float64 {
	values := make([]float64, *rounds)
	for i := range values {
		values[i] = measure()
	}
	return median(values)
}

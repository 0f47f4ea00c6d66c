package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peak runs stb, and adds up the highest resident MiB of it and of each of its plugins.
func (s *site) peak(args ...string) (total float64) {
	cmd := s.command(args...)
	must(s.b, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	peaks := make(map[string]float64)
	for ticks := time.Tick(20 * time.Millisecond); len(ended) == 0; <-ticks {
		// A process that has just ended has nothing left to read.
		processes := []string{fmt.Sprint(cmd.Process.Pid)}
		lists, _ := filepath.Glob("/proc/" + processes[0] + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			processes = append(processes, strings.Fields(string(children))...)
		}
		for _, pid := range processes {
			status, _ := os.ReadFile("/proc/" + pid + "/status")
			if match := highWaterMark.FindSubmatch(status); match != nil {
				peaks[pid], _ = strconv.ParseFloat(string(match[1]), 64)
			}
		}
	}
	must(s.b, <-ended)
	if len(peaks) < 2 {
		s.b.Fatal("no plugin was seen; the kernel does not list children in /proc")
	}
	for _, kib := range peaks {
		total += kib / 1024
	}
	return total
}

func BenchmarkMemoryOfApply(b *testing.B) {
	apply := func(rows int) float64 {
		s := newSite(b, tenModels())
		s.adopt(rows, "")
		defer s.dropDatabase()
		return medianOf(func() float64 { return s.peak("apply", "--auto-approve") })
	}
	report("peak memory of apply, 10M rows", "a tenth of the rows", "MiB", apply(10_000_000), apply(1_000_000), 1.2)
}

func BenchmarkMemoryOfIngest(b *testing.B) {
	ingest := func(count int) float64 {
		s := newSite(b, nil)
		s.write(topic(b, count, `ingest = "stb"`)(0), "")
		return medianOf(func() float64 {
			s.stb("apply", "--auto-approve")
			defer s.dropDatabase()
			return s.peak("ingest", "--once")
		})
	}
	report("peak memory of ingest, 2M messages", "a tenth of the rows", "MiB", ingest(2_000_000), ingest(200_000), 1.2)
}

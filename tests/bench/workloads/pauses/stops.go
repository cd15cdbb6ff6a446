// Go's two pauses, by the runtime's own metric. tests/bench/turns.py has the protocol.
//
// MemStats.PauseNs adds the two up, and ends the second before the world restarts. The metric has
// each whole, but does not name it, so the program reads it in the middle of a cycle too.
package main

import (
	"encoding/json"
	"math/rand"
	"os"
	"runtime/metrics"
	"syscall"
	"time"
)

var (
	samples = []metrics.Sample{{Name: "/sched/pauses/total/gc:seconds"}, {Name: "/gc/cycles/total:gc-cycles"}}
	seen    = map[int]uint64{}
	garbage []byte
	// Enough to mark that the allocation which starts a cycle does not also finish it.
	live = make([]*int, 40000)
)

// The pauses since the last call. Each is drawn from its bucket, which interpolates their median.
func newPauses() (pauses []int64) {
	metrics.Read(samples)
	histogram := samples[0].Value.Float64Histogram()
	for i, count := range histogram.Counts {
		for ; count > 0 && seen[i] < count; seen[i]++ {
			low, high := histogram.Buckets[i], histogram.Buckets[i+1]
			pauses = append(pauses, int64((low+rand.Float64()*(high-low))*1e9))
		}
	}
	return pauses
}

func cycle(pauses map[string][]int64) {
	some := newPauses()
	cycles := samples[1].Value.Uint64()
	for len(some) == 0 {
		garbage = make([]byte, 32<<10)
		some = newPauses()
	}
	for samples[1].Value.Uint64() == cycles {
		time.Sleep(200 * time.Microsecond)
		some = append(some, newPauses()...)
	}
	// The cycle may have ended between the readings of the two metrics.
	some = append(some, newPauses()...)
	pauses["sweep_termination"] = append(pauses["sweep_termination"], some[0])
	pauses["mark_termination"] = append(pauses["mark_termination"], some[1:]...)
}

func cpuNs() int64 {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		panic(err)
	}
	return used.Utime.Nano() + used.Stime.Nano()
}

func main() {
	for i := range live {
		live[i] = new(int)
	}
	for {
		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			return
		}
		start, pauses := cpuNs(), map[string][]int64{}
		cycle(pauses)
		report := map[string]any{"cpu_ns": cpuNs() - start, "pauses": pauses}
		if err := json.NewEncoder(os.Stdout).Encode(report); err != nil {
			return
		}
	}
}

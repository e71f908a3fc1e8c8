package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// eagerFrom is the size near which garbage is collected at once. Only runaway input gets there, on its way to a refusal.
const eagerFrom = 640 << 20

// collectLazily makes garbage collections rarer while the heap is small. A usual
// run is over in milliseconds, and would otherwise spend a third of them collecting.
func collectLazily() {
	const firstPercent, lazyPercent, usualPercent, smallHeap = 400, 250, 100, 16 << 20
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetMemoryLimit(eagerFrom)
	debug.SetGCPercent(firstPercent)
	afterEachCollection(func() bool {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		if metrics.Read(live); live[0].Value.Uint64() < smallHeap {
			debug.SetGCPercent(lazyPercent)
			return true
		}
		debug.SetGCPercent(usualPercent)
		return false
	})
}

// afterEachCollection calls again for as long as it returns true.
func afterEachCollection(again func() bool) {
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		if again() {
			afterEachCollection(again)
		}
	}, struct{}{})
}

package cli

import (
	"os"
	"runtime/debug"
)

// The jobs of an export occupy up to the export's size in memory, and the default GOGC allows as much garbage again.
const (
	largeInputBytes     = 64 << 20 // bytes
	largeInputGCPercent = 60
)

// userDataGCPercent is for verify, whose interpreter keeps all source rows in memory.
const userDataGCPercent = 30

// tuneGarbageCollector trades CPU time for memory if inputBytes is large.
func tuneGarbageCollector(inputBytes int64) {
	if inputBytes >= largeInputBytes {
		setGCPercent(largeInputGCPercent)
	}
}

// setGCPercent does nothing if GOGC is set.
func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

const (
	defaultGCPercent    = 100
	smallInputGCPercent = 400 // the compiler allocates many times what it retains
)

// relaxGarbageCollector trades memory for CPU time until restore is called, unless GOGC is set or the input is large.
func relaxGarbageCollector() (restore func()) {
	previous := debug.SetGCPercent(smallInputGCPercent)
	if restore = func() { debug.SetGCPercent(previous) }; previous != defaultGCPercent || os.Getenv("GOGC") != "" {
		restore()
	}
	return restore
}

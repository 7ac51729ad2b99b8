package compiler_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects"
	"mapsql/internal/model"
	"mapsql/internal/testutil/bigexport"
)

func writeExport(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "big.xml"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func loadExport(t *testing.T, path string) *model.Set {
	t.Helper()
	set, err := compiler.Load([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// readMemStats covers the entire process, so the tests that call it cannot run in parallel.
func readMemStats() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

// measureAllocations returns the bytes allocated to load and compile an export, as a proxy for the time.
func measureAllocations(t *testing.T, write func(io.Writer) error) float64 {
	t.Helper()
	dialect, err := dialects.Lookup("postgres")
	if err != nil {
		t.Fatal(err)
	}
	path, before := writeExport(t, write), readMemStats()
	for _, job := range loadExport(t, path).Jobs {
		if _, err := compiler.Compile(job, compiler.Options{Dialect: dialect}); err != nil {
			t.Fatal(err)
		}
	}
	return float64(readMemStats().TotalAlloc - before.TotalAlloc)
}

// Four times the size takes four times the work if that is linear, and sixteen times if it is quadratic.
func TestAllocationsGrowLinearly(t *testing.T) {
	skipIfShort(t)
	const factor, maxGrowth = 4, 7
	writers := map[string]func(w io.Writer, part int) error{
		"repository": func(w io.Writer, part int) error { return bigexport.WriteRepository(w, 8e6/int64(part)) },
	}
	for _, shape := range bigexport.Shapes {
		writers[shape.Name] = func(w io.Writer, part int) error { return shape.Write(w, shape.Size/2/part) }
	}
	for name, write := range writers {
		small := measureAllocations(t, func(w io.Writer) error { return write(w, factor) })
		large := measureAllocations(t, func(w io.Writer) error { return write(w, 1) })
		if large/small > maxGrowth {
			t.Errorf("%s: %d times the size allocates %.1f times as much", name, factor, large/small)
		}
	}
}

func TestLoadedJobsAreSmallerThanTheirExport(t *testing.T) {
	const size, maxRatio = 8e6, 0.75
	path := writeExport(t, func(w io.Writer) error { return bigexport.WriteRepository(w, size) })
	before := readMemStats()
	set := loadExport(t, path)
	if share := (float64(readMemStats().HeapAlloc) - float64(before.HeapAlloc)) / size; share > maxRatio {
		t.Errorf("%d jobs hold %.2f bytes for each of their export", len(set.Jobs), share)
	}
	runtime.KeepAlive(set)
}

// measureScriptSize returns the length of the SQL of one script of shape.
func measureScriptSize(t *testing.T, shape bigexport.Shape, size int, options compiler.Options) float64 {
	t.Helper()
	set := loadExport(t, writeExport(t, func(w io.Writer) error { return shape.Write(w, size) }))
	compiled, err := compiler.Compile(set.Jobs[0], options)
	if err != nil {
		t.Fatal(err)
	}
	return float64(len(compiled.String()))
}

// In these shapes, each SELECT passes on the results of all earlier ones.
func TestScriptSizeGrowsLinearly(t *testing.T) {
	skipIfShort(t)
	const size, factor, maxGrowth = 120, 4, 5
	for _, shape := range bigexport.Shapes {
		if !shape.AccumulatesColumns {
			continue
		}
		for _, name := range dialects.Names() {
			dialect, err := dialects.Lookup(name)
			if err != nil {
				t.Fatal(err)
			}
			for _, primary := range []bool{true, false} {
				options := compiler.Options{Dialect: dialect, Primary: primary}
				if growth := measureScriptSize(t, shape, size*factor, options) / measureScriptSize(t, shape, size, options); growth > maxGrowth {
					t.Errorf("%s, %s, primary=%t: %d times the size gives %.1f times the SQL", shape.Name, name, primary, factor, growth)
				}
			}
		}
	}
}

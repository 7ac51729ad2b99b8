package randomtest_test

import (
	"fmt"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects"
	"mapsql/internal/diag"
	"mapsql/internal/testutil/randommap"
)

const pinnedSeedCount = 100

func TestNoDialectRefusesTheFirstMappings(t *testing.T) {
	refusals := map[string][]string{}
	for seed := uint64(1); seed <= pinnedSeedCount; seed++ {
		set, err := yaml.Parse("random.yaml", []byte(randommap.GenerateMapping(seed)))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, dialect := range dialects.All() {
			_, err := compiler.CompileScripts(set.Jobs[0], compiler.Options{Dialect: dialect}, compiler.Compile)
			if err == nil {
				continue
			}
			reason := diag.FromError(err, diag.Location{})[0]
			if reason.Kind != diag.Unsupported {
				t.Errorf("seed %d on %s: expected a script or an unsupported feature, got %v", seed, dialect.Name, err)
			}
			refusals[dialect.Name] = append(refusals[dialect.Name], fmt.Sprintf("seed %d: %s", seed, reason.Message))
		}
	}
	for _, dialect := range dialects.All() {
		if actual := refusals[dialect.Name]; len(actual) > 0 {
			t.Errorf("%s refuses %d mappings, expected 0:\n%s", dialect.Name, len(actual), strings.Join(actual, "\n"))
		}
	}
}

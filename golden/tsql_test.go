package golden_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sqlc-dev/teesql/ast"
	"github.com/sqlc-dev/teesql/parser"

	"mapsql/compiler"
	"mapsql/dialects/sqlserver"
	"mapsql/golden"
	"mapsql/internal/params"
	"mapsql/internal/script"
)

// TestTransactSQLParses compares the statements of each golden file with the compiler's steps. The parser accepts much invalid SQL, but
// then finds more statements, or other ones.
func TestTransactSQLParses(t *testing.T) {
	files, err := filepath.Glob("testdata/sql/*/sqlserver/*.sql")
	if err != nil || len(files) == 0 {
		t.Fatalf("no golden files: %v", err)
	}
	for _, file := range files {
		name := filepath.Base(filepath.Dir(filepath.Dir(file)))
		t.Run(name+"/"+filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			t.Chdir(filepath.Join("testdata/cases", name))
			compiled, expected := compileCase(t, filepath.Base(file)), []string{"BeginTransaction"}
			if count := len(compiled.Helpers); count > 0 {
				expected = slices.Concat(expected, slices.Repeat([]string{"If Execute of CreateProcedure"}, count), []string{"CommitTransaction", "BeginTransaction"})
			}
			for _, step := range compiled.Steps {
				expected = append(expected, listStatementKinds(step)...)
			}
			if actual, expected := classifyScript(t, string(text)), append(expected, "CommitTransaction"); !slices.Equal(actual, expected) {
				t.Errorf("the parser finds\n%q\nand the steps are\n%q", actual, expected)
			}
		})
	}
}

func TestForeignSQLIsNotOneStatement(t *testing.T) {
	for _, text := range []string{"SELECT a FROM t ORDER BY a NULLS LAST", "SELECT a FROM t MINUS SELECT a FROM u"} {
		if parsed, err := parser.Parse(t.Context(), strings.NewReader(text)); err == nil && len(parsed.Batches[0].Statements) == 1 {
			t.Errorf("%s passes", text)
		}
	}
}

// compileCase compiles the job of a golden file, in the case's directory, with the parameters of its first run.
func compileCase(t *testing.T, file string) *script.Script {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile("case.json")
	must(err)
	var described struct{ Runs []struct{ Args []string } }
	must(json.Unmarshal(text, &described))
	flags, args := map[string][]string{}, described.Runs[0].Args
	for i := 1; i < len(args); i++ {
		flags[args[i-1]] = append(flags[args[i-1]], args[i])
	}
	overrides, err := params.NewOverrides(flags["--param"], flags["--param-file"])
	must(err)
	set, err := compiler.Load([]string{"export.xml"})
	must(err)
	var paths []string
	for _, job := range set.Jobs {
		paths = append(paths, job.Path())
	}
	at := slices.IndexFunc(golden.BuildFileNames(paths), func(name string) bool { return name == file || golden.BuildFallbackName(name) == file })
	if at < 0 {
		t.Fatalf("the jobs are %q", paths)
	}
	scripts, err := compiler.CompileScripts(set.Jobs[at], compiler.Options{Dialect: sqlserver.Dialect(), Params: overrides}, compiler.Compile)
	must(err)
	if file == golden.BuildFileNames(paths)[at] {
		return scripts.Primary()
	}
	return scripts.Fallback()
}

// listStatementKinds returns the expected kind of each statement of step.
func listStatementKinds(step script.Step) []string {
	if kind := classifyStep(step); kind != "Select, If Throw" {
		return []string{kind}
	}
	return []string{"Select", "If Throw"}
}

// classifyStep returns the expected statement kind, from the step's action or else from the first keyword of its SQL.
func classifyStep(step script.Step) string {
	switch action := step.Action.(type) {
	case *script.Write:
		if action.Counts {
			return "Select"
		}
		return [...]string{script.Inserted: "Insert", script.Updated: "Update", script.Deleted: "Delete"}[action.Operation]
	case *script.Materialize:
		return "Select into"
	case *script.LoadFile:
		return "CreateTable"
	case *script.Reject, *script.WriteFile, *script.ClientEval, *script.Transfer:
		return "Select"
	case *script.Abort, *script.Assert:
		switch {
		case strings.HasPrefix(step.SQL, "EXEC"):
			return "Execute of DeclareVariable, Select, If Throw"
		case strings.HasPrefix(step.SQL, "WITH"):
			return "Select, If Throw"
		}
		return "If Throw"
	}
	for line := range strings.Lines(step.SQL) { // a CTE's own lines are indented
		word, _, _ := strings.Cut(line, " ")
		if kind := kindsByWord[word]; kind == "Insert" && strings.Contains(step.SQL, "\nEXEC (") {
			return "Insert of Select"
		} else if kind != "" {
			return kind
		}
	}
	return "unknown: " + step.SQL
}

var kindsByWord = map[string]string{
	"SET": "PredicateSet", "IF": "If CreateTable", "CREATE": "CreateTable", "DROP": "DropTable", "TRUNCATE": "TruncateTable",
	"INSERT": "Insert", "UPDATE": "Update", "DELETE": "Delete", "EXEC": "Execute", "DECLARE": "DeclareVariable", "SELECT": "Select",
}

// collation is removed, because the parser accepts none after a column name.
var collation = regexp.MustCompile(` COLLATE Latin1_General_100_BIN2(_UTF8)?\b`)

func classifyScript(t *testing.T, text string) (kinds []string) {
	t.Helper()
	parsed, err := parser.Parse(t.Context(), strings.NewReader(collation.ReplaceAllString(text, "")))
	if err != nil || len(parsed.Batches) != 1 {
		t.Fatalf("not one batch: %v", err)
	}
	for _, statement := range parsed.Batches[0].Statements {
		kinds = append(kinds, classifyStatement(t, statement))
	}
	return kinds
}

func classifyStatement(t *testing.T, statement ast.Statement) string {
	t.Helper()
	kind := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%T", statement), "*ast."), "Statement")
	var executed *ast.ExecuteSpecification
	switch s := statement.(type) {
	case *ast.SelectStatement:
		if s.Into != nil {
			return kind + " into"
		}
	case *ast.IfStatement:
		return kind + " " + classifyStatement(t, s.ThenStatement)
	case *ast.ExecuteStatement:
		executed = s.ExecuteSpecification
	case *ast.InsertStatement:
		if source, ok := s.InsertSpecification.InsertSource.(*ast.ExecuteInsertSource); ok {
			executed = source.Execute
		}
	}
	if executed != nil {
		if list, ok := executed.ExecutableEntity.(*ast.ExecutableStringList); ok {
			return kind + " of " + strings.Join(classifyScript(t, list.Strings[0].(*ast.StringLiteral).Value), ", ")
		}
	}
	return kind
}

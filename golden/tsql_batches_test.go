package golden_test

import (
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects/sqlserver"
	"mapsql/internal/catalog"
	"mapsql/internal/value"
)

const latinCollation = "SQL_Latin1_General_CP1_CI_AS"

// constrainedTable is a catalog in which every name is one SQL Server table.
type constrainedTable struct{}

func (constrainedTable) Table(catalog.Name) (*catalog.Table, error) {
	varchar := func(name string) catalog.Column {
		return catalog.Column{Name: name, Type: value.StringType(5), NativeType: "varchar(5)", Collation: latinCollation, Substitutes: true, Validates: true}
	}
	return &catalog.Table{
		Name: catalog.Name{Table: "T"}, ResolvedSchema: "dbo", PrimaryKey: []string{"K"}, UniqueKeys: [][]string{{"K"}},
		Columns: []catalog.Column{varchar("K"), varchar("N"), {Name: "Q", Type: value.IntegerType, NativeType: "int"}},
		Constraints: catalog.Constraints{
			Checks:        []catalog.Check{{Name: "positive", Predicate: "([Q]>(0))"}},
			UniqueIndexes: []catalog.UniqueIndex{{Name: "filtered", Parts: []string{"[N]"}, Predicate: "([N] IS NOT NULL)"}},
			ForeignKeys:   []catalog.ForeignKey{{Name: "to_parent", Columns: []string{"Q"}, Other: catalog.Name{Schema: "dbo", Table: "P"}, OtherColumns: []string{"Q"}}},
			ReferencedBy:  []catalog.ForeignKey{{Name: "from_child", Columns: []string{"K"}, Other: catalog.Name{Schema: "dbo", Table: "C"}, OtherColumns: []string{"K"}}},
		},
	}, nil
}

// A primary script must fail where SQL Server would store a question mark, and the fallback script must reject the row.
func TestConstrainedTargetOnSQLServer(t *testing.T) {
	set, err := yaml.Parse("m.yaml", []byte(`mapsql: 1
settings: {treat_rows_as: data_driven}
sources: {S: {file: in.csv, columns: {OP: integer, K: string(9), N: string(9), Q: integer}}}
steps: [{update_strategy: U, operation: OP}]
targets: {T: {key: K, defined_for: sqlserver, on_update: update_else_insert, columns: {K: string(9), N: string(9), Q: integer}}}`))
	if err != nil {
		t.Fatal(err)
	}
	const cause = "N: the value has a character that the code page"
	for isPrimary, expected := range map[bool]string{true: "N'mapsql: ', N'" + cause, false: "THEN N'" + cause} {
		compiled, err := compiler.Compile(set.Jobs[0], compiler.Options{Dialect: sqlserver.Dialect(), Catalog: constrainedTable{}, Primary: isPrimary})
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range compiled.Steps {
			if kinds := classifyScript(t, strings.ReplaceAll(step.SQL, " COLLATE "+latinCollation, "")); len(kinds) != len(listStatementKinds(step)) {
				t.Errorf("the parser finds %q in\n%s", kinds, step.SQL)
			}
		}
		if !strings.Contains(strings.Join(strings.Fields(compiled.String()), " "), expected) {
			t.Errorf("the script lacks %q:\n%s", expected, compiled)
		}
	}
}

package plan

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/diag"
	"mapsql/internal/scalar"
)

// ApplyRows applies the rows to a table in the order of their numbers, and rejects each row that the table refuses.
// The step's columns are those that the ApplyColumn constants index, and then pair with Keys and with Columns.
type ApplyRows struct {
	Table      Table
	Keys       []TableColumn // by which updates and deletes match; empty if there are only inserts
	Comparands Comparands
	Columns    []catalog.Column
	Instances  []TargetInstance
	// Related has the table at the other end of each foreign key, by the name in the key.
	Related map[catalog.Name]*catalog.Table
	// ValidateOnly applies nothing, and fails if the table would refuse the values of a row.
	ValidateOnly bool
}

// The indexes of the leading columns of an ApplyRows step.
const (
	ApplyColumnNumber    = iota // increases from 1
	ApplyColumnInstance         // the index in Instances
	ApplyColumnOperation        // a RowOperation
	ApplyColumnPrevious         // the number of the previous row with the same key, or NULL
	ApplyColumnCount
)

// RowOperation is what ApplyRows does with a row.
type RowOperation int64

// The operations.
const (
	RowInsert RowOperation = iota + 1
	RowUpdate
	RowUpsert
	RowDelete
	RowRejected // the runner sets it
)

// TargetInstance is a target instance whose rows are in an ApplyRows step.
type TargetInstance struct {
	Location   diag.Location
	Columns    []int // indexes of its linked columns in ApplyRows.Columns
	Operations []RowOperation
}

// MayApply reports whether a row of the instance may have one of operations.
func (i TargetInstance) MayApply(operations ...RowOperation) bool {
	return slices.ContainsFunc(i.Operations, func(op RowOperation) bool { return slices.Contains(operations, op) })
}

// MayApply reports whether a row of any instance may have one of operations.
func (a *ApplyRows) MayApply(operations ...RowOperation) bool {
	return slices.ContainsFunc(a.Instances, func(instance TargetInstance) bool { return instance.MayApply(operations...) })
}

// CountRows adds the number in its one row to the summary of the step's target instance.
type CountRows struct {
	Table    Table
	Matched  bool // they are updates that find a row; otherwise updates and deletes that find none
	Inserted bool // they are upserts that find no row
	// IncludesChanged is set if the number includes the rows that the instance has updated or deleted, which are subtracted. With
	// Matched, it includes the inserted rows.
	IncludesChanged bool
}

func (*ApplyRows) isEffect() {}
func (*CountRows) isEffect() {}

// Comparands maps the ID of a table's key column to the expression over it that is compared instead.
type Comparands map[ID]scalar.Expr

// DefineCollatedKey defines a collated key with the value of the string column id.
func (p *Plan) DefineCollatedKey(id ID, collation *Collation) Projection {
	def := p.NewProjection(p.Column(id).Name+"_key", p.Ref(id))
	p.columns[def.ID-1].Collation, def.Collated = collation, true
	return def
}

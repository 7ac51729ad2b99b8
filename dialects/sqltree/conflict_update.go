package sqltree

// ConflictUpdate is the ON CONFLICT clause of an Insert. The statement then returns the number of rows that it inserted, because its
// row count includes those that it updated.
type ConflictUpdate struct {
	Key     []Ident // the columns of a unique index
	Columns []Ident // set to the values of the row that could not be inserted
	// SkipsUnchanged leaves a row as it is if Columns already have the same bytes.
	SkipsUnchanged bool
}

var existingAlias, excludedAlias = Ident{Name: "existing"}, Ident{Name: "excluded"}

// printCountedUpsert prints an Insert with a ConflictUpdate. An updated row has a nonzero xmax, since the statement locked it first.
func (p *printer) printCountedUpsert(st *Insert) {
	conflict := st.OnConflict
	p.write("WITH written AS ")
	p.printBlock("(", ")", func() {
		p.printInsert(st)
		p.printNewline()
		p.write("ON CONFLICT")
		p.printNameList(conflict.Key)
		p.write(" DO UPDATE")
		p.printAssignments("SET", mapSlice(conflict.Columns, func(name Ident) Assignment {
			return Assignment{Column: name, Value: &Column{Table: excludedAlias, Name: name}}
		}), Ident{})
		if conflict.SkipsUnchanged {
			p.printNewline()
			p.write("-- *<> compares the stored bytes, so that an unchanged row is not rewritten")
			p.printRecord("WHERE ", existingAlias, conflict.Columns)
			p.printRecord("  *<> ", excludedAlias, conflict.Columns)
		}
		p.printNewline()
		p.write("RETURNING xmax = 0 AS is_inserted")
	})
	p.printNewline()
	p.write("SELECT COUNT(*) AS row_count FROM written WHERE is_inserted")
}

// printRecord prints prefix and columns as one composite value, on a new line. Two ROWs without a cast are compared column by column.
func (p *printer) printRecord(prefix string, table Ident, columns []Ident) {
	p.printNewline()
	p.write(prefix, "CAST(ROW")
	p.printParenthesized(func() {
		printSeparated(p, columns, isAlwaysShort, func(name Ident) { p.printExpr(&Column{Table: table, Name: name}, 0) })
	})
	p.write(" AS record)")
}

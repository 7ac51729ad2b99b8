package sqltree

// LockForReading keeps other transactions from truncating or altering tables until the transaction ends.
type LockForReading struct{ Tables []Table }

func (*LockForReading) isStatement() {}

func (p *printer) printLockForReading(st *LockForReading) {
	p.printGroup(func() {
		p.printClause("LOCK TABLE", func() { printSeparated(p, st.Tables, isAlwaysShort, func(t Table) { p.write(p.FormatTableName(t)) }) })
		p.printNewline()
		p.write("IN ACCESS SHARE MODE")
	})
}

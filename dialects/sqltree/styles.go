package sqltree

// The zero value of each style is valid on PostgreSQL and DuckDB.

// LimitStyle is the syntax that limits the number of rows of a query.
type LimitStyle uint8

// The limit styles.
const (
	LimitByClause LimitStyle = iota // LIMIT n
	LimitByTop                      // SELECT TOP (n), which is also the optimization barrier
)

// UpdateJoinStyle is the syntax of an UPDATE that reads another relation.
type UpdateJoinStyle uint8

// The update styles.
const (
	UpdateWithFrom   UpdateJoinStyle = iota // UPDATE t SET ... FROM s
	UpdateMultiTable                        // UPDATE t, s SET t.c = ...
	UpdateByMerge                           // MERGE INTO t USING s ... THEN UPDATE
)

// DeleteStyle is the syntax of a DELETE that reads another relation.
type DeleteStyle uint8

// The delete styles.
const (
	DeleteWithExists DeleteStyle = iota // DELETE FROM t WHERE EXISTS (SELECT 1 FROM s ...)
	DeleteByMerge                       // MERGE INTO t USING s ... THEN DELETE
)

// CreateAsStyle is the syntax that creates a table from a query.
type CreateAsStyle uint8

// The create styles.
const (
	CreateAsSelect     CreateAsStyle = iota // CREATE TABLE t AS SELECT ...
	CreateBySelectInto                      // SELECT ... INTO t
)

// IfMissingStyle is the syntax that creates a table unless it exists.
type IfMissingStyle uint8

// The conditional create styles.
const (
	IfNotExistsClause IfMissingStyle = iota // CREATE TABLE IF NOT EXISTS t
	IfObjectIDIsNull                        // IF OBJECT_ID('t') IS NULL CREATE TABLE t
)

// BooleanStyle is the syntax that converts a predicate to an integer.
type BooleanStyle uint8

// The boolean styles.
const (
	BooleanByCast    BooleanStyle = iota // a predicate is a boolean value
	BooleanIsInteger                     // a predicate is an integer
	BooleanByCase                        // a predicate is not a value
)

// NullOrderStyle is the syntax that overrides where NULL sorts.
type NullOrderStyle uint8

// The NULL order styles.
const (
	NullOrderByClause NullOrderStyle = iota // NULLS FIRST or NULLS LAST
	NullOrderByKey                          // a preceding sort key that tests for NULL
)

// ConcatStyle is the syntax of OpConcat.
type ConcatStyle uint8

// The concatenation styles.
const (
	ConcatByOperator ConcatStyle = iota // a || b
	ConcatByFunction                    // CONCAT(a, b)
)

// LateralStyle is the syntax of a lateral join.
type LateralStyle uint8

// The lateral styles.
const (
	LateralByKeyword LateralStyle = iota // CROSS JOIN LATERAL
	LateralByApply                       // CROSS APPLY
)

// AbortStyle is the syntax that raises an error from a query.
type AbortStyle uint8

// The abort styles.
const (
	AbortByFunction AbortStyle = iota // SELECT of Syntax.AbortCall
	AbortInBlock                      // RAISE EXCEPTION in a DO block
	AbortByThrow                      // THROW in a dynamic batch
)

// WindowStyle specifies which windows are defined in a WINDOW clause.
type WindowStyle uint8

// The window styles.
const (
	InlineWindows WindowStyle = iota // none
	NamedWindows                     // those that several calls have
	MergedWindows                    // also compatible ones, because the engine makes a pass for each OVER unless they refer to the same named window
)

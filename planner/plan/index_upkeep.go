package plan

// DropIndexes drops the indexes of a table that the job has truncated, until the next RebuildIndexes. The engine keeps each one that
// it could not restore exactly.
type DropIndexes struct {
	Table Table
	// MayReject includes the indexes that can reject a row: unique ones, and those that evaluate an expression.
	MayReject bool
}

// DropForeignKeys is DropIndexes for the foreign keys from a table. It locks the referenced tables until the transaction ends, and
// keeps each key for whose lock it would have to wait.
type DropForeignKeys struct{ Table Table }

// RebuildIndexes restores what DropIndexes and DropForeignKeys have dropped. It fails if a row violates one of them.
type RebuildIndexes struct{ Table Table }

func (*DropIndexes) isEffect()     {}
func (*DropForeignKeys) isEffect() {}
func (*RebuildIndexes) isEffect()  {}

package plan

// Features are the properties of an engine that the optimizer's rules depend on.
type Features struct {
	HasMedian  bool // it has an exact median aggregate
	NoFullJoin bool
	// HasWindowMedian is set if it has a median only as a window function.
	HasWindowMedian bool
	// NoSnapshot is set if each statement sees what others have committed by then, so that two reads of a table may differ.
	NoSnapshot bool
	// HoldsReadLocks is set if an engine without a snapshot can lock the rows that a scan reads until the transaction ends.
	HoldsReadLocks bool
	// SortsNullLowOnly is set if NULL sorts high only with an additional sort key.
	SortsNullLowOnly bool
	// NoBooleanValues is set if a predicate becomes a value only through CASE.
	NoBooleanValues bool
	// SeesOwnInserts is set if a later branch of a UNION ALL reads the rows that an INSERT has added from an earlier one.
	SeesOwnInserts bool
	// ChecksInsertedNumbers is set if an INSERT of a number that is too large for its column fails, and its transaction can roll back.
	ChecksInsertedNumbers bool
	// ProjectsAfterFilters is set if the select list of a statement is evaluated only for the rows that pass its filters.
	ProjectsAfterFilters bool
	// SerialInserts is set if the query of an INSERT runs on one worker, unlike that of CREATE TABLE AS.
	SerialInserts bool
	// RebuildsIndexes is set if a transaction can drop and create indexes, and building one is faster than maintaining it row by row.
	RebuildsIndexes bool
	// HasOnConflict is set if an INSERT supports ON CONFLICT DO UPDATE, and can return whether it inserted a row.
	HasOnConflict bool
	// EvaluatesDictionaries is set if simple calls on a compressed column are already evaluated once for each of its values.
	EvaluatesDictionaries bool
	// Distributed is set if the rows of a relation are on several machines.
	Distributed bool
	// GroupsFasterThanSorts is set if finding each group's greatest key and joining back is faster than numbering the rows.
	GroupsFasterThanSorts bool
	// SlowWindowSorts is set if that is faster even for groups of a few rows.
	SlowWindowSorts bool
	// HasGroupedTopN is set if the first rows of each partition are found without a sort, but only for an order of one key.
	HasGroupedTopN bool
	// HasFastJoins is set if joining a row costs less than adding it to one of many groups.
	HasFastJoins bool
	// HashesNotDistinct is set if a hash join supports the comparison for which NULL equals NULL.
	HashesNotDistinct bool
	// PrefersIndexJoins is set if the engine hashes a join only when it has no index for it.
	PrefersIndexJoins bool
	// HasSlowOperators is set if a scan, a grouping and a join cost several times as much as on other engines, relative to a function call.
	HasSlowOperators bool
	// HasMemoryTables is set if a staging table can be in memory, with rows of a fixed width.
	HasMemoryTables bool
	// SortsGroupsOnHint is set if the engine finds groups in a temporary table, unless a hint makes it sort the rows.
	SortsGroupsOnHint bool
}

// Intersect returns the features of a plan that runs partly on f's engine and partly on remote's. Features that only
// choose between plans which both engines can run remain those of f.
func (f Features) Intersect(remote Features) Features {
	f.HasMedian = f.HasMedian && remote.HasMedian
	f.HasWindowMedian = f.HasWindowMedian && remote.HasWindowMedian
	f.SerialInserts = f.SerialInserts && remote.SerialInserts
	f.ProjectsAfterFilters = f.ProjectsAfterFilters && remote.ProjectsAfterFilters
	f.HasOnConflict = f.HasOnConflict && remote.HasOnConflict
	f.NoFullJoin = f.NoFullJoin || remote.NoFullJoin
	f.HoldsReadLocks = (f.HoldsReadLocks || !f.NoSnapshot) && (remote.HoldsReadLocks || !remote.NoSnapshot)
	f.NoSnapshot = f.NoSnapshot || remote.NoSnapshot
	f.SeesOwnInserts = f.SeesOwnInserts || remote.SeesOwnInserts
	f.ChecksInsertedNumbers = false // another database may have been written by then
	f.Distributed = false           // a PartitionedRowNumber is valid only on the engine that computed it
	return f
}

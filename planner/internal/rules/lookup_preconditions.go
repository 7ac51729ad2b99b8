package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// ExpectKeysRule names SpeculateNonNullKeys. If it is disabled, no other rule asserts that a lookup has no NULL key either.
const ExpectKeysRule = "expect-keys"

// lookupSearch is the join of a Lookup transformation, with the aggregate that chooses among its matches.
type lookupSearch struct {
	*asserter
	original plan.Node // the join before the rule
	join     *plan.Join
	rename   *plan.Rename
	markers  []plan.Projection // between rename and choice
	choice   *plan.Aggregate
	staged   map[plan.Node]plan.Node // the staging table of each relation that cannot be read twice
}

// AssertUniqueLookups joins a lookup's rows directly, after asserting that no input can match two of them.
//
//	t LOOKUP (last row's x BY k (d))  ->  t LOOKUP d, unless d has a k twice
func AssertUniqueLookups(p *plan.Plan, options Options) bool {
	return rewriteSearches(p, options, (*lookupSearch).joinUniqueKeys)
}

// rewriteSearches replaces the join of each lookup that chooses among its matches by the result of rewrite, unless that is nil.
func rewriteSearches(p *plan.Plan, options Options, rewrite func(*lookupSearch) *plan.Join) bool {
	if !options.Primary {
		return false
	}
	a, staged := newAsserter(p, options), map[plan.Node]plan.Node{}
	var matchCounts plan.ColumnSet
	changed := p.RewriteNodes(func(old, node plan.Node) plan.Node {
		n, ok := node.(*plan.Join)
		if !ok || n.Matches < plan.MatchesOrdered {
			return node
		}
		s := &lookupSearch{asserter: a, original: old, join: n, staged: staged}
		if s.rename, ok = n.Right.(*plan.Rename); !ok {
			return node
		}
		var base plan.Node
		s.markers, base = splitProjections(s.rename.Input)
		// Without a call, the lookup only tests whether a row exists, and duplicates are ordinary.
		if s.choice, ok = base.(*plan.Aggregate); !ok || len(s.choice.Calls) == 0 || !s.choice.ChoosesMatch {
			return node
		}
		joined := rewrite(s)
		if joined == nil {
			return node
		}
		for _, pair := range s.rename.Pairs {
			if slices.ContainsFunc(s.choice.Calls, func(m plan.AggregateCall) bool { return m.ID == pair.Old && m.Fn == fn.Count }) {
				matchCounts.Add(pair.New)
			}
		}
		return joined
	})
	a.emitAssertions()
	dropMultipleMatchErrors(p, matchCounts)
	return changed
}

// searchedRows are the rows of a lookup that its equalities can match.
type searchedRows struct {
	rows     plan.Node
	joined   plan.Node // what the join reads, of which rows is a subset
	keys     []plan.ID
	notNull  []plan.ID // the keys that the assertion must show not to be NULL
	nullSafe []bool    // of each equality, after the assertion
	fixed    []plan.ID // the keys that are compared with a constant
}

// readSearchedRows returns the rows that equalities can match, for an assertion that also reads the columns others. The left column of
// each equality is an input of the lookup, and the right one a column of rows. It returns nil if the rows are too expensive to read.
func (s *lookupSearch) readSearchedRows(rows plan.Node, equalities []plan.JoinKey, others ...plan.ID) *searchedRows {
	r := &searchedRows{joined: rows, keys: plan.DedupColumns(lists.Map(equalities, func(key plan.JoinKey) plan.ID { return key.Right }))}
	var cond scalar.Expr
	for _, key := range equalities {
		isNullable, constant := !s.IsNotNull(key.Right), s.findConstant(key.Left)
		nullSafe := key.NullSafe && isNullable && !s.IsNotNull(key.Left)
		switch {
		case s.Column(key.Right).Collation != nil: // no expression may read it
			if constant != nil {
				return nil
			}
		case constant != nil: // such as a flag that marks the current row, and is not unique among the others
			matches := scalar.Equal(s.Ref(key.Right), constant)
			if nullSafe {
				matches = scalar.Or(matches, scalar.IsNull(s.Ref(key.Right)))
			}
			cond, r.fixed = scalar.And(cond, matches), append(r.fixed, key.Right)
		case nullSafe && !s.hasSampledNull(rows, key.Right) && !slices.Contains(s.options.Disabled, ExpectKeysRule):
			r.notNull, nullSafe = append(r.notNull, key.Right), false
		case isNullable && !nullSafe:
			cond = scalar.And(cond, scalar.IsNotNull(s.Ref(key.Right)))
		}
		r.nullSafe = append(r.nullSafe, nullSafe)
	}
	r.notNull = plan.DedupColumns(r.notNull)
	if r.rows = s.copyRows(rows, plan.NewColumnSet(slices.Concat(r.keys, others)...)); r.rows == nil {
		if plan.IsLarge(rows) || containsNode[*plan.WorkTable](rows) {
			return nil
		}
		if s.staged[rows] == nil {
			s.staged[rows] = &plan.Materialize{Origin: s.join.Origin, Input: rows, Reason: "a precondition and the lookup must read the same rows"}
		}
		r.rows, r.joined = s.staged[rows], s.staged[rows]
	}
	if cond != nil {
		r.rows = &plan.Filter{Origin: s.join.Origin, Input: r.rows, Cond: cond}
	}
	return r
}

func containsNode[N plan.Node](root plan.Node) bool {
	return slices.ContainsFunc(plan.PostOrder(root), func(node plan.Node) bool {
		_, matches := node.(N)
		return matches
	})
}

// joinRows returns the join with rows in place of the chosen matches. pairs replaces the pairs of its Rename.
func (s *lookupSearch) joinRows(rows plan.Node, pairs []plan.RenamePair) *plan.Join {
	values := lists.Map(s.choice.Calls, func(m plan.AggregateCall) plan.Projection {
		if m.Fn == fn.Count {
			return plan.Projection{ID: m.ID, Expr: scalar.Widen(scalar.Int(1), plan.RowCountType)}
		}
		return plan.Projection{ID: m.ID, Expr: s.Ref(m.Arg)}
	})
	joined := *s.join
	joined.Right = &plan.Rename{
		Origin: s.rename.Origin, Pairs: pairs,
		Input: &plan.Project{Origin: s.choice.Origin, Input: rows, Projections: append(values, s.markers...)},
	}
	return &joined
}

func (s *lookupSearch) joinUniqueKeys() *plan.Join {
	if s.join.Matches == plan.MatchesInRange {
		return nil
	}
	rows := s.choice.Input
	if props.NewDependencyAnalyzer().GetDependencies(rows).IsUniqueKey(s.choice.Keys) {
		return s.joinRows(rows, s.rename.Pairs)
	}
	equalities := lists.Map(s.join.Keys, func(key plan.JoinKey) plan.JoinKey {
		key.Right = props.FindCopySource(s.rename, key.Right)
		return key
	})
	r := s.readSearchedRows(rows, equalities)
	if r == nil {
		return nil
	}
	// A policy that orders the matches hints at duplicates, and a large job is not worth a run of the fallback script.
	variable := lists.Filter(r.keys, func(id plan.ID) bool { return !slices.Contains(r.fixed, id) })
	sampled := rows
	if len(r.fixed) > 0 {
		sampled = r.rows
	}
	if mayBeUnique, isConfirmed := s.estimateUniqueness(sampled, variable); !mayBeUnique ||
		!isConfirmed && s.join.Matches == plan.MatchesOrdered && s.isLargeJob {
		return nil
	}
	name := s.join.Location.Transformation
	description := name + " has one row for each " + s.formatKey(r.keys)
	if len(r.fixed) > 0 {
		description += " that it can look up"
	}
	description += s.describeNotNull(r.keys, r.notNull)
	s.addPrecondition(s.original, name+"_unique", description, s.findKeyViolations(s.join.Origin, r.rows, r.keys, r.notNull))
	joined := s.joinRows(r.joined, s.rename.Pairs)
	joined.Keys = slices.Clone(joined.Keys)
	for i, nullSafe := range r.nullSafe {
		joined.Keys[i].NullSafe = nullSafe
	}
	return joined
}

// dropMultipleMatchErrors folds the tests of counts, each of which is the number of matches of a lookup that has at most one.
func dropMultipleMatchErrors(p *plan.Plan, counts plan.ColumnSet) {
	var folded plan.ColumnSet
	p.RewriteNodes(func(_, node plan.Node) plan.Node {
		if n, ok := node.(*plan.Check); ok && slices.ContainsFunc(n.Columns, folded.Has) {
			return &plan.Check{Origin: n.Origin, Input: n.Input, Columns: lists.Filter(n.Columns, func(id plan.ID) bool { return !folded.Has(id) })}
		}
		return mapExpressions(node, func(id plan.ID, e scalar.Expr) scalar.Expr {
			if !counts.IsReferencedBy(e) {
				return e
			}
			e = scalar.Fold(scalar.Substitute(e, func(c *scalar.Column) scalar.Expr {
				if counts.Has(c.ID) {
					return scalar.Int(1)
				}
				return nil
			}))
			if !scalar.CanFail(e) {
				folded.Add(id)
			}
			return e
		})
	})
}

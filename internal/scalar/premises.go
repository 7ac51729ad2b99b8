package scalar

import (
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// premise is what an enclosing condition implies of one expression.
type premise struct {
	subject  Expr
	facts    value.Facts
	excluded value.Value // a value that subject does not have; NULL for none
	outer    *premise
}

// Assume returns a prover for the rows where cond is true.
func (p Prover) Assume(cond Expr) Prover { return p.assumeTruth(cond, true, false) }

func (p Prover) addPremise(added premise) Prover {
	added.outer, p.premises = p.premises, &added
	return p
}

// applyPremises returns facts, the facts of e in every row, with what the premises add.
func (p Prover) applyPremises(e Expr, facts value.Facts) value.Facts {
	for at, count := p.premises, 0; at != nil && count < maxPremises; at, count = at.outer, count+1 {
		if IsSame(at.subject, e) {
			if facts = facts.Intersect(at.facts); !at.excluded.IsNull() {
				facts = facts.Exclude(at.excluded)
			}
		}
	}
	return facts
}

// assumeTruth returns a prover for the rows where cond has the value truth or, with orNull, is NULL.
func (p Prover) assumeTruth(cond Expr, truth, orNull bool) Prover {
	facts := value.Facts{NonZero: true}
	if !truth {
		facts = value.NewConstantFacts(value.Int(0)).ConvertTo(cond.Type())
	}
	call, isCall := cond.(*Call)
	if facts.NotNull = false; !isCall {
		facts.NotNull = !orNull
		return p.addPremise(premise{subject: cond, facts: facts})
	}
	switch {
	case call.Fn == fn.Not:
		return p.assumeTruth(call.Args[0], !truth, orNull)
	case call.Fn == fn.And && truth || call.Fn == fn.Or && !truth:
		for _, operand := range call.Args {
			p = p.assumeTruth(operand, truth, orNull)
		}
		return p
	case call.Fn == fn.IsNull && truth:
		return p.addPremise(premise{subject: call.Args[0], facts: value.Facts{OnlyNull: true}})
	case call.Fn == fn.IsNull:
		return p.assumeNotNull(call.Args[0])
	case truth && (call.Fn == fn.Or || call.Fn == fn.In):
		if subject, constants := matchMembership(call); subject != nil {
			members := value.NewConstantFacts(constants...).ConvertTo(subject.Type())
			members.NotNull = !orNull
			p = p.addPremise(premise{subject: subject, facts: members})
		}
	case fn.Negated[call.Fn] != nil:
		p = p.assumeComparison(call, truth)
	}
	if !orNull {
		p = p.assumeNotNull(cond)
	}
	return p.addPremise(premise{subject: cond, facts: facts})
}

// assumeNotNull returns a prover for the rows where e is not NULL, and neither is any argument whose NULL would propagate to it.
func (p Prover) assumeNotNull(e Expr) Prover {
	switch e := e.(type) {
	case *Const:
		return p
	case *Call:
		for i, arg := range e.Args {
			if e.Fn.Nulls == fn.NullIfAny || e.Fn.Nulls == fn.NullIfFirst && i == 0 {
				p = p.assumeNotNull(arg)
			}
		}
	}
	return p.addPremise(premise{subject: e, facts: value.Facts{NotNull: true}})
}

// matchConstantComparison returns call as `subject comparison constant`, if one operand is a constant other than NULL.
func matchConstantComparison(call *Call) (subject Expr, comparison *fn.Function, constant *Const) {
	if fn.Mirrored[call.Fn] == nil {
		return nil, nil, nil
	}
	if right, ok := call.Args[1].(*Const); ok && !right.Value.IsNull() {
		return call.Args[0], call.Fn, right
	}
	if left, ok := call.Args[0].(*Const); ok && !left.Value.IsNull() {
		return call.Args[1], fn.Mirrored[call.Fn], left
	}
	return nil, nil, nil
}

// mayRoundToCompare reports whether comparing subject with constant may round one of them beyond what value.Facts.ConvertTo allows for.
func mayRoundToCompare(subject Expr, constant *Const) bool {
	common, _ := value.CommonType(subject.Type(), constant.T)
	return constant.T.IsNumber() && !common.IsBounded() && (subject.Type().IsBounded() || !constant.T.IsBounded())
}

// matchMembership returns the operands of call if it is IN(subject, constants...), or equalities of that meaning joined by OR.
func matchMembership(call *Call) (subject Expr, constants []value.Value) {
	for _, alternative := range SplitOperands(fn.Or, call) {
		test, ok := alternative.(*Call)
		if !ok || test.Fn != fn.Equal && test.Fn != fn.In || subject != nil && !IsSame(subject, test.Args[0]) {
			return nil, nil
		}
		subject = test.Args[0]
		for _, candidate := range test.Args[1:] {
			constant, ok := candidate.(*Const)
			if !ok || mayRoundToCompare(subject, constant) {
				return nil, nil
			}
			constants = append(constants, constant.Value)
		}
	}
	return subject, constants
}

// assumeComparison bounds the operand that call compares with a constant, for the rows where call has the value truth or is NULL.
func (p Prover) assumeComparison(call *Call, truth bool) Prover {
	subject, comparison, constant := matchConstantComparison(call)
	if subject == nil || mayRoundToCompare(subject, constant) {
		return p
	}
	if !truth {
		comparison = fn.Negated[comparison]
	}
	implied := premise{subject: subject}
	bounds := value.NewConstantFacts(constant.Value).ConvertTo(subject.Type())
	switch comparison {
	case fn.Equal:
		implied.facts, implied.facts.NotNull = bounds, false
	case fn.Less, fn.LessOrEqual:
		implied.facts.Max = bounds.Max
	case fn.Greater, fn.GreaterOrEqual:
		implied.facts.Min = bounds.Min
	}
	if comparison == fn.NotEqual || comparison == fn.Less || comparison == fn.Greater {
		implied.excluded = constant.Value
	}
	return p.addPremise(implied)
}

package plan

import (
	"slices"
	"strconv"
	"strings"
)

// Assert fails the primary script if its input has a row, which violates a precondition. It consumes no column.
type Assert struct {
	Name        string // unique in the plan
	Description string // what is true if the input is empty
}

func (*Assert) isEffect() {}

// NewAssertion returns a step that asserts that violations is empty. A number is appended to name if an earlier assertion has it.
func (p *Plan) NewAssertion(name, description string, violations Node) *Step {
	unique := name
	for i := 2; slices.ContainsFunc(p.assertionNames, func(taken string) bool { return strings.EqualFold(taken, unique) }); i++ {
		unique = name + "_" + strconv.Itoa(i)
	}
	p.assertionNames = append(p.assertionNames, unique)
	return &Step{Location: violations.SourceLocation(), Input: violations, Effect: &Assert{Name: unique, Description: description}}
}

// Package bigexport writes PowerCenter exports of any size, to measure how compiling grows. The same size gives the same bytes.
package bigexport

import (
	"fmt"
	"io"
	"slices"

	"mapsql/internal/lists"
)

// Shape is a kind of large mapping.
type Shape struct {
	Name string
	Unit string // what its size counts
	Size int    // the size that mapsql is meant for
	// AccumulatesColumns is set if each step adds a column that the target reads.
	AccumulatesColumns bool
	add                func(x *export, size int)
}

// Shapes are the ways in which one mapping grows.
var Shapes = []Shape{
	{"chain", "steps", 1000, false, addChain},
	{"fan", "steps", 1000, false, addFanOut},
	{"ports", "ports", 2000, false, addWideExpression},
	{"variables", "ports", 2000, false, addVariablePorts},
	{"quotients", "ports", 2000, false, addQuotientChain},
	{"quotient-outputs", "ports", 1000, true, addQuotientOutputs},
	{"lookups", "lookups", 400, true, addLookups},
	{"aggregates", "ports", 2000, false, addWideAggregator},
}

// Write writes an export of one mapping.
func (s Shape) Write(w io.Writer, size int) error {
	return writeExport(w, func(x *export) {
		s.add(x, size)
		x.writeMapping(s.Name)
	})
}

// WriteRepository writes an export of ordinary mappings, about 150 kB each, until it has a number of bytes.
func WriteRepository(w io.Writer, bytes int64) error {
	return writeExport(w, func(x *export) {
		for i := 0; x.written < bytes; i++ {
			name := fmt.Sprint(i)
			fields := newColumns("C"+name+"_", 20+i%30)
			x.addBranch(x.addSteps(x.addSource("IN_"+name, fields), name, fields, 6+i%5), name, fields)
			x.writeMapping(name)
		}
	})
}

// newColumns returns a key, an amount, a label, and more of their types.
func newColumns(prefix string, n int) []port {
	fields := make([]port, n)
	for i := range fields {
		fields[i] = port{name: fmt.Sprint(prefix, i), datatype: []string{integer, decimal, text}[i%3]}
	}
	return fields
}

// newDerivedPort is an output that is computed from a field. That of an amount can fail.
func newDerivedPort(field port, n int) port {
	formula := map[string]string{
		integer: "IIF(ISNULL(%s), %d, MOD(%[1]s, 1000))",
		decimal: "IIF(%s > %d, ROUND(1000 / %[1]s, 2), %[1]s)",
		text:    "DECODE(%s, 'none', 'n%d', UPPER(LTRIM(%[1]s)))",
	}[field.datatype]
	return port{name: field.name + "_OUT", datatype: field.datatype, kind: "OUTPUT", expression: fmt.Sprintf(formula, field.name, n)}
}

// outputGroup is a node whose outputs are the fields, some of them under other names.
type outputGroup struct {
	node
	renamed map[string]string
}

func (x *export) linkFields(from outputGroup, to node, fields []port) {
	for _, field := range fields {
		output, renamed := from.renamed[field.name]
		if !renamed {
			output = field.name
		}
		x.addLink(from.node, output, to, field.name)
	}
}

// addSteps adds transformations in a row. Every fifth is a Filter, and each of the others changes one field.
func (x *export) addSteps(start node, name string, fields []port, n int) outputGroup {
	last := outputGroup{node: start}
	for i := range n {
		field, next := fields[i%len(fields)], outputGroup{}
		if i%5 == 4 {
			next.node = x.addTransformation("Filter", fmt.Sprintf("FIL_%s_%d", name, i), fields,
				formatProperty("Filter Condition", fmt.Sprintf("%s != %d", fields[0].name, -i)))
		} else {
			output := newDerivedPort(field, i)
			next.node = x.addTransformation("Expression", fmt.Sprintf("EXP_%s_%d", name, i), append(slices.Clip(fields), output), "")
			next.renamed = map[string]string{field.name: output.name}
		}
		x.linkFields(last, next.node, fields)
		last = next
	}
	return last
}

// branchSize is the number of transformations in a branch.
const branchSize = 5

// addBranch adds an Expression, a Lookup and a Router with two targets.
func (x *export) addBranch(from outputGroup, name string, fields []port) {
	key, amount := fields[0], newDerivedPort(fields[1], len(name))
	expression := x.addTransformation("Expression", "EXP_"+name, append(slices.Clip(fields), amount), "")
	x.linkFields(from, expression, fields)
	lookup := x.addLookup(expression, key, name)

	routed := append(slices.Clip(fields), port{name: "LABEL", datatype: text})
	var copies []port
	for _, field := range routed {
		copies = append(copies, port{name: field.name, datatype: field.datatype, kind: "INPUT", extra: `GROUP ="IN"`})
	}
	groups := []string{"_KNOWN", "_OTHER"}
	for _, group := range groups {
		for _, field := range routed {
			copies = append(copies, port{name: field.name + group, datatype: field.datatype, kind: "OUTPUT", extra: fmt.Sprintf(`GROUP ="%s" REF_FIELD ="%s"`, group, field.name)})
		}
	}
	router := x.addTransformation("Router", "RTR_"+name, copies, `            <GROUP NAME ="IN" ORDER ="1" TYPE ="INPUT"/>
            <GROUP EXPRESSION ="NOT ISNULL(LABEL)" NAME ="_KNOWN" ORDER ="2" TYPE ="OUTPUT"/>
            <GROUP NAME ="_OTHER" ORDER ="3" TYPE ="OUTPUT/DEFAULT"/>
`)
	x.linkFields(outputGroup{expression, map[string]string{fields[1].name: amount.name}}, router, fields)
	x.addLink(lookup, "LABEL", router, "LABEL")
	for _, group := range groups {
		x.linkAll(router, group, x.addTarget("OUT_"+name+group, routed), routed)
	}
}

// addLookup adds a Lookup of key, whose output is LABEL.
func (x *export) addLookup(from node, key port, name string) node {
	lookup := x.addTransformation("Lookup Procedure", "LKP_"+name, []port{
		{name: "IN_CODE", datatype: integer, kind: "INPUT"},
		{name: "CODE", datatype: integer, kind: "LOOKUP/OUTPUT"},
		{name: "LABEL", datatype: text, kind: "LOOKUP/OUTPUT"},
	}, formatProperty("Lookup table name", "CODES_"+name)+formatProperty("Lookup condition", "CODE = IN_CODE")+
		formatProperty("Lookup policy on multiple match", "Use First Value"))
	x.addLink(from, key.name, lookup, "IN_CODE")
	return lookup
}

func addChain(x *export, size int) {
	fields := newColumns("C", 12)
	x.linkFields(x.addSteps(x.addSource("INPUT_ROWS", fields), "STEP", fields, size), x.addTarget("OUTPUT_ROWS", fields), fields)
}

func addFanOut(x *export, size int) {
	fields := newColumns("C", 12)
	source := x.addSource("INPUT_ROWS", fields)
	for i := range size / branchSize {
		x.addBranch(outputGroup{node: source}, fmt.Sprint(i), fields)
	}
}

// addSingleStepMapping adds a source, one transformation with the inputs and the computed ports, and a target of those that are outputs.
func (x *export) addSingleStepMapping(class string, inputs, computed []port) {
	wide := x.addTransformation(class, "WIDE", slices.Concat(inputs, computed), "")
	x.linkAll(x.addSource("INPUT_ROWS", inputs), "", wide, inputs)
	outputs := lists.Filter(computed, func(p port) bool { return p.kind == "OUTPUT" })
	x.linkAll(wide, "", x.addTarget("OUTPUT_ROWS", outputs), outputs)
}

// addWideExpression has as many inputs as outputs.
func addWideExpression(x *export, size int) {
	inputs := newColumns("C", size/2)
	var outputs []port
	for i, input := range inputs {
		outputs = append(outputs, newDerivedPort(input, i))
	}
	x.addSingleStepMapping("Expression", inputs, outputs)
}

// addVariablePorts has runs of ten variable ports. Each reads the one before it, and the first of a run its own last value too.
func addVariablePorts(x *export, size int) {
	var computed []port
	for i := range size {
		name := fmt.Sprint("V", i)
		formula := fmt.Sprintf("IIF(C0 > %d, V%d, C1)", i, i-1)
		if i%10 == 0 {
			formula = fmt.Sprintf("%s + IIF(C0 > %d, 1, 0)", name, i)
		}
		computed = append(computed, port{name: name, datatype: decimal, kind: "LOCAL VARIABLE", expression: formula})
		if i%10 == 9 {
			computed = append(computed, port{name: name + "_OUT", datatype: decimal, kind: "OUTPUT", expression: name})
		}
	}
	x.addSingleStepMapping("Expression", newColumns("C", 3), computed)
}

// newQuotientChain returns a chain of variable ports. Each reads the one before it, and can fail.
func newQuotientChain(length int) (variables []port) {
	last := "C1"
	for i := range length {
		formula := fmt.Sprintf("IIF(C0 > %d, ROUND(1000 / %s, 2), %[2]s)", i, last)
		last = fmt.Sprint("V", i)
		variables = append(variables, port{name: last, datatype: decimal, kind: "LOCAL VARIABLE", expression: formula})
	}
	return variables
}

// addQuotientChain has one output, which reads the last variable port.
func addQuotientChain(x *export, size int) {
	variables := newQuotientChain(size)
	x.addSingleStepMapping("Expression", newColumns("C", 3), append(variables, port{name: "RESULT", datatype: decimal, kind: "OUTPUT", expression: variables[size-1].name}))
}

// addQuotientOutputs has an output for each variable port.
func addQuotientOutputs(x *export, size int) {
	variables := newQuotientChain(size / 2)
	outputs := lists.Map(variables, func(variable port) port {
		return port{name: variable.name + "_OUT", datatype: decimal, kind: "OUTPUT", expression: variable.name}
	})
	x.addSingleStepMapping("Expression", newColumns("C", 3), append(variables, outputs...))
}

// addLookups has one target, with a column from each of size lookups.
func addLookups(x *export, size int) {
	fields := newColumns("C", 3)
	source, labels := x.addSource("INPUT_ROWS", fields), make([]port, size)
	for i := range labels {
		labels[i] = port{name: fmt.Sprint("LABEL_", i), datatype: text}
	}
	target := x.addTarget("OUTPUT_ROWS", slices.Concat(fields, labels))
	x.linkAll(source, "", target, fields)
	for i, label := range labels {
		x.addLink(x.addLookup(source, fields[0], fmt.Sprint(i)), "LABEL", target, label.name)
	}
}

func addWideAggregator(x *export, size int) {
	inputs := newColumns("C", 3)
	inputs[2].extra = `EXPRESSIONTYPE ="GROUPBY"`
	var outputs []port
	for i := range size {
		function := []string{"SUM", "MAX", "COUNT", "AVG", "MIN"}[i%5]
		outputs = append(outputs, port{name: fmt.Sprint("A", i), datatype: decimal, kind: "OUTPUT", expression: fmt.Sprintf("%s(C1, C0 > %d)", function, i)})
	}
	x.addSingleStepMapping("Aggregator", inputs, outputs)
}

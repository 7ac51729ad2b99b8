package lower

import (
	"slices"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// Helper is a named SQL template. With Context.HasHelpers it is defined as a function and called; otherwise it is expanded.
//
// Name must determine the definition: Build may capture nothing of a job that Name does not state.
type Helper struct {
	Name       string // without sqltree.HelperPrefix
	Comment    string
	Parameters []Parameter
	// Result is the type of the value. A helper of type Boolean is defined as a predicate.
	Result value.Type
	// Build returns the template for c.Args, which are the parameters in a definition and the arguments in an expansion.
	Build Func
}

// Parameter is a parameter of a Helper.
type Parameter struct {
	Name string
	Type value.Type
}

// The parameters that several helpers have.
var (
	StringParameter = Parameter{"string", value.AnyString}
	dateParameter   = Parameter{"date_time", value.DateTimeType}
	doubleParameter = Parameter{"x", value.DoubleType}
)

// anyExactNumber is the type of a parameter whose template is correct for every integer and decimal type.
var anyExactNumber = value.DecimalType(value.MaxDigits, 10)

// CallHelper returns a call of h, or its expansion if the script cannot define helpers.
func (c *Call) CallHelper(h *Helper, args ...sql.Expr) sql.Expr {
	if c.HasHelpers {
		return c.buildHelperCall(h, args)
	}
	return c.expandHelper(h, args)
}

func (c *Call) expandHelper(h *Helper, args []sql.Expr) sql.Expr {
	inner := *c
	inner.Args = make([]Arg, len(args))
	for i, arg := range args {
		if literal, ok := arg.(*sql.Literal); ok && !literal.Value.IsNull() {
			inner.Args[i] = NewConstantArg(literal.Value)
		} else {
			inner.Args[i] = NewComputedArg(sql.ShareAs(h.Parameters[i].Name, arg), h.Parameters[i].Type)
		}
	}
	return h.Build(&inner)
}

func (c *Call) buildHelperCall(h *Helper, args []sql.Expr) sql.Expr {
	shared := make([]sql.Expr, len(args))
	for i, arg := range args {
		shared[i] = sql.ShareAs(h.Parameters[i].Name, arg)
	}
	call := c.defineHelper(h).Call(shared...)
	if h.Result.Kind == value.Boolean {
		return &sql.BoolToInt{Predicate: call}
	}
	return call
}

// defineHelper builds the definition of h in a context that has nothing of the job.
func (ctx *Context) defineHelper(h *Helper) *sql.Helper {
	if ctx.helpers == nil {
		ctx.helpers = map[string]*sql.Helper{}
	}
	if known := ctx.helpers[h.Name]; known != nil {
		return known
	}
	definition := &sql.Helper{Name: sql.HelperPrefix + h.Name, Comment: h.Comment, Volatility: "STABLE"}
	c := &Call{Context: &Context{FunctionLowerings: ctx.FunctionLowerings, HasHelpers: true, helpers: ctx.helpers}, Type: h.Result}
	for _, parameter := range h.Parameters {
		declared, reference := sql.HelperParameter{Name: parameter.Name}, sql.Expr(sql.ColumnNamed(parameter.Name))
		if ctx.FormatHelperType != nil {
			declared.Type = ctx.FormatHelperType(parameter.Type)
		} else if parameter.Type.Kind == value.Double { // a macro does not convert its arguments
			reference = sql.CastTo(reference, parameter.Type)
		}
		definition.Parameters, c.Args = append(definition.Parameters, declared), append(c.Args, NewComputedArg(reference, parameter.Type))
	}
	if definition.Body = h.Build(c); h.Result.Kind == value.Boolean {
		definition.Body, definition.Result = &sql.IntToBool{X: definition.Body}, "boolean"
	} else if ctx.FormatHelperType != nil {
		definition.Result = ctx.FormatHelperType(h.Result)
	}
	for i, arg := range c.Args {
		definition.Parameters[i].Repeated = countEvaluations(definition.Body, arg.SQL) > 1
	}
	ctx.helpers[h.Name] = definition
	return definition
}

// countEvaluations returns how often root evaluates part, up to 2.
func countEvaluations(root, part sql.Expr) (count int) {
	if root == part {
		return 1
	}
	sql.VisitEvaluations(root, func(child sql.Expr) {
		if count < 2 {
			count += countEvaluations(child, part)
		}
	})
	return count
}

// maxTemplateSize is the size, in nodes, of the longest template that is not replaced by a call. A string literal counts as one node
// for every literalBytesPerNode bytes; one with an escape sequence is always long.
const maxTemplateSize, literalBytesPerNode = 8, 4

// isLong reports whether template, apart from args, exceeds maxTemplateSize or repeats an argument that is not a literal.
func isLong(template sql.Expr, args []sql.Expr) bool {
	size, uses := 0, map[sql.Expr]int{}
	var visit func(sql.Expr)
	visit = func(e sql.Expr) {
		e = sql.Unwrap(e)
		isArgument := slices.ContainsFunc(args, func(arg sql.Expr) bool { return sql.Unwrap(arg) == e })
		switch e := e.(type) {
		case *sql.BoolToInt, *sql.IntToBool:
			size--
		case *sql.Literal:
			if size++; !isArgument && e.Value.Kind() == value.String {
				size += len(e.Value.Text())/literalBytesPerNode + maxTemplateSize*strings.Count(e.Value.Text(), `\`)
			}
			return
		}
		if !isArgument {
			if size++; size <= maxTemplateSize {
				sql.VisitChildren(e, visit)
			}
		} else if uses[e]++; uses[e] > 1 {
			size += maxTemplateSize + 1
		}
	}
	visit(template)
	return size > maxTemplateSize
}

// functionHelper describes the helper whose template is the lowering of a function.
type functionHelper struct {
	name, comment string
	// arguments has an entry for each argument of the function.
	arguments []helperArgument
}

// helperArgument is a parameter with the value for it or, without a name, a constant that the helper's name states.
type helperArgument struct {
	Parameter
	Arg
}

// replaceByHelper returns a call of the helper for c if it has one and template, its lowering, is long. raises is set if template raises
// the row error instead of returning NULL.
func (c *Call) replaceByHelper(template sql.Expr, raises bool) sql.Expr {
	describe := functionHelpers[c.Fn]
	if !c.HasHelpers || describe == nil || slices.ContainsFunc(c.Args, func(arg Arg) bool { return c.Text.isUnrepresentable(arg.Value) }) {
		return template
	}
	var original []sql.Expr
	for _, arg := range c.Args {
		original = append(original, arg.SQL)
	}
	if !isLong(template, original) {
		return template
	}
	described := describe(c, raises)
	if described == nil {
		return template
	}
	h, args := described.newHelper(c, raises || !c.CanFail)
	return c.buildHelperCall(h, args)
}

// newHelper returns the helper for the function of c, and the arguments to call it with.
func (f *functionHelper) newHelper(c *Call, raises bool) (h *Helper, args []sql.Expr) {
	h = &Helper{Name: f.name, Comment: f.comment}
	var generic []Arg
	for _, argument := range f.arguments {
		if argument.Name == "" {
			generic = append(generic, argument.Arg)
			continue
		}
		h.Parameters, args = append(h.Parameters, argument.Parameter), append(args, argument.SQL)
		generic = append(generic, NewComputedArg(nil, argument.Type))
	}
	typed, err := c.newCall(c.Fn, fn.Settings{}, generic)
	if err != nil {
		panic("lower: the parameters of helper " + f.name + " do not fit its function: " + err.Error())
	}
	if h.Result, raises = typed.Type, raises && typed.CanFail; typed.CanFail && !raises {
		h.Name, h.Comment = "try_"+h.Name, h.Comment+", or NULL for a row error"
	}
	h.Build = func(definition *Call) sql.Expr {
		typed.Context = definition.Context
		parameters := definition.Args
		for i, argument := range f.arguments {
			if argument.Name != "" {
				typed.Args[i], parameters = parameters[0], parameters[1:]
			}
		}
		if raises {
			return typed.expandRaising()
		}
		return typed.expandLowering()
	}
	return h, args
}

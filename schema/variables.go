package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

const variableEnvPrefix = "STB_VAR_"

// variable is a variable block with the values that files give it.
type variable struct {
	name     string
	kind     cty.Type
	location Location
	written  []*attribute // weakest first
}

func (l *loader) defineVariables(blocks, overrides []block) {
	variables := make(map[string]*variable)
	for _, b := range distinct(blocks, &l.diags) {
		v := readVariable(l.open(b, l.program.newCheckScope(nil)))
		variables[v.name] = v
	}
	names := slices.Sorted(maps.Keys(variables))
	for _, b := range distinct(overrides, &l.diags) {
		if v, ok := variables[b.label(0)]; ok {
			v.readOverride(l.open(b, nil))
		} else {
			l.report(mistake(b.location(), fmt.Sprintf("Unknown variable %q", b.label(0)),
				sentences(localFile+" can only set variables that the project declares.", Suggest(b.label(0), names))))
		}
	}
	for name := range l.options.Variables {
		if variables[name] == nil {
			l.report(mistake(Location{}, fmt.Sprintf("Unknown variable %q in --var", name), choices(name, names)))
		}
	}
	for _, name := range names {
		l.program.definitions["var."+name] = l.defineVariable(variables[name])
	}
}

func readVariable(b *body) *variable {
	v := &variable{name: b.name(b.diags), kind: cty.DynamicPseudoType, location: b.location()}
	if written := b.attribute("type"); written != nil {
		kind, problems := typeexpr.TypeConstraint(written.Expr)
		b.report(b.doc.explain(problems))
		v.kind = kind
	}
	if written := b.attribute("default"); written != nil {
		v.written = append(v.written, written)
	}
	b.text("description")
	b.finish()
	return v
}

func (v *variable) readOverride(b *body) {
	if b.has("value") {
		b.refuse("default", "Write either value or default.")
	}
	for _, name := range []string{"default", "value"} {
		if written := b.attribute(name); written != nil {
			v.written = append(v.written, written)
		}
	}
	b.finish()
}

// defineVariable chooses the strongest value, and checks the weaker ones too.
func (l *loader) defineVariable(v *variable) definition {
	define := v.unset
	for _, written := range v.written {
		define = func(s *scope) *result { return v.fromFile(s, written) }
		l.report(define(l.program.newCheckScope(nil)).diags)
	}
	origin := "--var"
	text, given := l.options.Variables[v.name]
	if !given {
		origin = variableEnvPrefix + v.name
		text, given = l.options.Env(origin)
	}
	if !given {
		origin = variableEnvPrefix + strings.ToUpper(v.name)
		text, given = l.options.Env(origin)
	}
	if given {
		r := v.fromText(text, origin)
		return func(*scope) *result { return r }
	}
	return define
}

func (v *variable) unset(s *scope) *result {
	if s.checkOnly {
		return failed(nil)
	}
	return failed(mistake(v.location, fmt.Sprintf("Variable %q has no value", v.name),
		fmt.Sprintf("Give it a default, or set it with --var %s=VALUE, %s%[1]s or %[3]s.", v.name, variableEnvPrefix, localFile)))
}

func (v *variable) fromFile(s *scope, written *attribute) *result {
	r := v.evaluate(s, written)
	if soundsSecret(v.name) {
		r.diags = written.conceal(r.diags)
	}
	return r
}

func (v *variable) evaluate(s *scope, written *attribute) *result {
	if names := written.Expr.Variables(); len(names) > 0 {
		return failed(written.invalid("A variable's value cannot use other values. Put text in quotes, or use a local."))
	}
	r := written.evaluate(s)
	value, err := convert.Convert(r.value, v.kind)
	if err != nil {
		return failed(written.invalid(fmt.Sprintf("Variable %q has the type %s.", v.name, typeexpr.TypeString(v.kind))))
	}
	r.value = value
	return r
}

// fromText reads a value from the command line or the environment. No message
// shows it, since it may be a secret.
func (v *variable) fromText(text, origin string) *result {
	if v.kind == cty.String || v.kind == cty.DynamicPseudoType {
		return constant(text)(nil)
	}
	if expression, diags := newDocument(origin, text).parseExpression(); diags == nil {
		value, problems := expression.Value(nil)
		if value, err := convert.Convert(value, v.kind); err == nil && !problems.HasErrors() {
			return &result{value: value}
		}
	}
	return failed(mistake(v.location, fmt.Sprintf("Invalid value for variable %q in %s", v.name, origin),
		fmt.Sprintf(`Expected a %s, written as in a project file, such as 3, true or ["a", "b"].`, typeexpr.TypeString(v.kind))))
}

func (l *loader) defineLocals(blocks []block) {
	for _, written := range blocks {
		b := l.open(written, nil)
		for name, syntax := range b.Body.Attributes {
			key, local := "local."+name, &attribute{Attribute: syntax, doc: b.doc}
			if earlier, seen := l.program.locals[key]; seen {
				l.report(duplicate(fmt.Sprintf("local %q", name), local.location(), earlier.location()))
				continue
			}
			l.program.locals[key] = local
			l.program.definitions[key] = local.evaluateLocal
		}
		for _, child := range b.Body.Blocks {
			l.report(mistake(b.doc.locate(child.TypeRange), "A locals block holds only attributes", fmt.Sprintf("Write %s = ...", child.Type)))
		}
	}
}

func (a *attribute) evaluateLocal(s *scope) *result {
	r := a.evaluate(s)
	if spend(maxLocalSize, r.value) < 0 {
		return failed(a.invalid(fmt.Sprintf("A local may hold at most %d MiB.", maxLocalSize>>20)))
	}
	return r
}

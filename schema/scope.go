package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// maxSuggestions bounds the searches for a near name, each of which reads all names.
const maxSuggestions = 100

// program is what a project's expressions can name. Once loaded it never changes.
type program struct {
	functions       *hcl.EvalContext
	definitions     map[string]definition // by "var.x" or "local.x"
	locals          map[string]*attribute // by "local.x"
	relations       []*relation
	relationsByName map[string]*relation
}

// definition computes a named value.
type definition func(*scope) *result

// result is an evaluated expression. Its value is unknown if it has a mistake
// or needs an environment that the scope does not read.
type result struct {
	value  cty.Value
	diags  Diagnostics
	sites  []site
	inputs []*result // the named values that it uses
}

func failed(diags Diagnostics) *result { return &result{value: cty.DynamicVal, diags: diags} }

func constant(text string) definition {
	return func(*scope) *result { return &result{value: cty.StringVal(shield(text))} }
}

// scope evaluates expressions for one target. Named values are computed when
// first used, so an env() that only a plugin needs is never read by the loader.
// It is not safe for concurrent use.
type scope struct {
	program *program
	target  map[string]definition // by "target.x"
	env     func(name string) (string, bool)
	// checkOnly scopes look for mistakes in what is not used, and need no variable's value.
	checkOnly bool

	functions   *hcl.EvalContext
	results     map[string]*result
	pending     []string // the named values being computed, outermost first
	kinds       map[string]cty.Value
	hasReadEnv  bool
	suggestions int
}

func (p *program) newScope(target map[string]definition, env func(string) (string, bool)) *scope {
	s := &scope{
		program: p, target: target, env: env,
		functions: p.functions.NewChild(),
		results:   make(map[string]*result),
		kinds:     make(map[string]cty.Value),
	}
	s.functions.Functions = map[string]function.Function{"env": s.envFunction()}
	return s
}

func (p *program) newCheckScope(target map[string]definition) *scope {
	s := p.newScope(target, nil)
	s.checkOnly = true
	return s
}

// evaluate gives the expression a context of just the names that it uses, so its
// cost does not grow with the project.
func (s *scope) evaluate(doc *document, expression hclsyntax.Expression) *result {
	r := &result{value: cty.DynamicVal}
	context := s.functions.NewChild()
	context.Variables = s.bind(doc, expression, r)
	value, problems := expression.Value(context)
	r.diags = append(r.diags, s.explain(doc, problems)...)
	if len(r.diags) == 0 {
		r.value = value
	}
	// An input's failure matters only if it reaches the value, which one in the
	// other branch of a conditional does not.
	if !r.value.IsWhollyKnown() {
		for _, input := range r.inputs {
			r.diags = append(r.diags, input.diags...)
		}
		r.diags = r.diags.Sorted()
	}
	return r
}

// bind resolves the names in an expression, and notes them and their mistakes in r.
func (s *scope) bind(doc *document, expression hclsyntax.Expression, r *result) map[string]cty.Value {
	variables := make(map[string]cty.Value)
	members := make(map[string]map[string]cty.Value)
	for _, traversal := range expression.Variables() {
		root, name, span := traversal.RootName(), memberName(traversal), traversal.SourceRange()
		var member *result
		switch root {
		case kindSource, kindModel, kindView:
			at := doc.locateSQL(span.Start.Byte, span.End.Byte)
			r.sites = append(r.sites, site{name: name, location: at})
			if name == "" {
				variables[root] = s.allOfKind(root)
				continue
			}
			member = s.reference(root, name, doc.locate(span))
			r.diags = append(r.diags, member.diags...)
		case "var", "local", "target":
			member = s.use(root, name, doc.locate(span), r)
		default:
			continue // HCL reports it
		}
		if members[root] == nil {
			members[root] = make(map[string]cty.Value)
		}
		members[root][name] = member.value
	}
	for root, values := range members {
		if _, unnamed := values[""]; unnamed {
			variables[root] = cty.DynamicVal
		} else if _, whole := variables[root]; !whole {
			variables[root] = cty.ObjectVal(values)
		}
	}
	return variables
}

// memberName returns the x of root.x or root["x"], or "".
func memberName(traversal hcl.Traversal) string {
	if len(traversal) > 1 {
		switch step := traversal[1].(type) {
		case hcl.TraverseAttr:
			return step.Name
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString()
			}
		}
	}
	return ""
}

// use returns the named value root.name, and makes it an input of user.
func (s *scope) use(root, name string, at Location, user *result) *result {
	key := root + "." + name
	r, done := s.results[key]
	if !done {
		if diags := s.checkUse(root, name, at); diags != nil {
			user.diags = append(user.diags, diags...)
			return failed(diags)
		}
		r = s.named(key)
	}
	user.inputs = append(user.inputs, r)
	return r
}

func (s *scope) checkUse(root, name string, at Location) Diagnostics {
	key := root + "." + name
	if name == "" {
		return mistake(at, fmt.Sprintf("%s needs a name", root), fmt.Sprintf("Write %s.NAME.", root))
	}
	if root == "target" && s.target == nil {
		return mistake(at, "No target is chosen yet", "What chooses the target cannot depend on it.")
	}
	if s.definition(key) == nil {
		return mistake(at, fmt.Sprintf("Unknown value %s", key), s.suggestName(root, name))
	}
	if start := slices.Index(s.pending, key); start >= 0 {
		return s.cycle(s.pending[start:], at)
	}
	if len(s.pending) >= maxLocalChain {
		return mistake(at, "Chain of locals is too long", fmt.Sprintf("At most %d locals may each use the next.", maxLocalChain))
	}
	return nil
}

// cycle starts the path at its first name in the alphabet, so that it is the same
// finding wherever it was entered.
func (s *scope) cycle(path []string, at Location) Diagnostics {
	first := slices.Index(path, slices.Min(path))
	path = slices.Concat(path[first:], path[:first+1])
	if local, ok := s.program.locals[path[0]]; ok {
		at = local.location()
	}
	return mistake(at, "Cycle: "+strings.Join(path, " → "), "A value cannot depend on itself.")
}

func (s *scope) definition(key string) definition {
	if define, ok := s.target[key]; ok {
		return define
	}
	return s.program.definitions[key]
}

// named computes a defined value once.
func (s *scope) named(key string) *result {
	if _, done := s.results[key]; !done {
		s.pending = append(s.pending, key)
		s.results[key] = s.definition(key)(s)
		s.pending = s.pending[:len(s.pending)-1]
	}
	return s.results[key]
}

func (s *scope) suggestName(root, name string) string {
	if !s.maySuggest() {
		return ""
	}
	var names []string
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(s.target)), maps.Keys(s.program.definitions)) {
		if known, ok := strings.CutPrefix(key, root+"."); ok {
			names = append(names, known)
		}
	}
	return Suggest(name, names)
}

func (s *scope) maySuggest() bool {
	s.suggestions++
	return s.suggestions <= maxSuggestions
}

// explain words the mistakes of an evaluation, without what env() has read.
func (s *scope) explain(doc *document, problems hcl.Diagnostics) Diagnostics {
	diags := doc.explain(problems)
	for i := range diags {
		call, isCall := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](problems[i])
		unknown, isUnknown := hcl.DiagnosticExtra[hclsyntax.FunctionCallUnknownDiagExtra](problems[i])
		var unset unsetEnvError
		switch {
		case isCall && errors.As(call.FunctionCallError(), &unset):
			diags[i].Summary, diags[i].Detail = unset.Error(), "Set it, or give env a default as its second argument."
		case isUnknown && !isMasked(diags[i].Location):
			name := unknown.CalledFunctionName()
			known := append(slices.Collect(maps.Keys(s.program.functions.Functions)), "env")
			diags[i].Summary, diags[i].Detail = fmt.Sprintf("Unknown function %q", name), Suggest(name, known)
		case s.hasReadEnv && problems[i].Summary != "Unknown variable":
			diags[i].Detail = maskQuoted(diags[i].Detail)
		}
	}
	return diags
}

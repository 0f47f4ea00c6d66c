package schema

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// targetDeclaration is a target as written, with the local override applied.
type targetDeclaration struct {
	name       string
	location   Location
	production bool
	database   *attribute
	warehouse  *block
	store      *block
}

func (l *loader) declareTargets(committed, overrides []block) []*targetDeclaration {
	var targets []*targetDeclaration
	byName := make(map[string]*targetDeclaration)
	for _, written := range slices.Concat(distinct(committed, &l.diags), distinct(overrides, &l.diags)) {
		b := l.open(written, nil)
		t, exists := byName[b.label(0)]
		if !exists {
			t = &targetDeclaration{name: b.name(b.diags), location: b.location()}
			targets, byName[t.name] = append(targets, t), t
		}
		t.read(b)
	}
	for _, t := range targets {
		if t.database == nil {
			l.report(mistake(t.location, `Missing attribute "database"`, "This target block needs it."))
		}
	}
	return targets
}

// read takes what the block writes, and keeps the rest.
func (t *targetDeclaration) read(b *body) {
	if database := b.attribute("database"); database != nil {
		t.database = database
	}
	if warehouse, ok := b.single("warehouse", "KIND"); ok {
		t.warehouse = &warehouse
	}
	if store, ok := b.single("store", "KIND"); ok {
		t.store = &store
	}
	if b.doc.path == localFile {
		b.refuse("production", "Only committed files say whether a target is production.")
	} else if written := b.attribute("production"); written != nil {
		literal, ok := written.Expr.(*hclsyntax.LiteralValueExpr)
		if !ok || literal.Val.Type() != cty.Bool {
			b.report(written.invalid("Write true or false, so that no variable can change it."))
		}
		t.production = !ok || !literal.Val.RawEquals(cty.False)
	}
	b.finish()
}

// definitions returns what expressions see as target.
func (t *targetDeclaration) definitions() map[string]definition {
	return map[string]definition{"target.name": constant(t.name), "target.database": t.evaluateDatabase}
}

func (t *targetDeclaration) evaluateDatabase(s *scope) *result {
	if t.database == nil {
		return failed(nil)
	}
	r := t.database.evaluate(s)
	if !r.value.IsWhollyKnown() {
		return failed(r.diags)
	}
	name, problem := toWord(r.value)
	if problem != "" {
		return failed(t.database.invalid(problem))
	}
	return constant(name)(s)
}

// targetChoice is the name of a target, and where that was written.
type targetChoice struct {
	name     string
	location Location
}

func (c *targetChoice) read(b *body) {
	if name := b.word("default_target"); name != "" {
		*c = targetChoice{name: name, location: b.locations().Of("default_target")}
	}
}

func (l *loader) selectTarget(targets []*targetDeclaration, byDefault targetChoice) *targetDeclaration {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.name
	}
	var selected *targetDeclaration
	for _, choice := range []targetChoice{byDefault, {name: l.options.Target}} {
		if i := slices.Index(names, choice.name); choice.name != "" && i >= 0 {
			selected = targets[i]
		} else if choice.name != "" {
			selected = nil
			l.report(mistake(choice.location, fmt.Sprintf("Unknown target %q", choice.name), choices(choice.name, names)))
		}
	}
	switch {
	case byDefault.name != "" || l.options.Target != "":
		return selected
	case len(targets) == 1:
		return targets[0]
	case len(targets) == 0:
		l.report(mistake(startOf(RootFile), "The project has no target", `Add one, such as target "dev" { database = "dev" }.`))
	default:
		l.report(mistake(startOf(RootFile), "No target is chosen",
			sentences("Pass --target, or set default_target in the project block.", choices("", names))))
	}
	return nil
}

// readTarget evaluates the selected target, and returns the scope of the rest of the project.
func (l *loader) readTarget(t *targetDeclaration) (Target, *scope) {
	target := Target{Name: t.name, Production: t.production, Location: t.location}
	s := l.program.newScope(t.definitions(), l.options.Env)
	database := s.named("target.database")
	l.report(database.diags)
	if database.value.IsKnown() {
		target.Database = unshield(database.value.AsString())
	}
	// From here on it is settled, also for a plugin's block that is decoded offline.
	s.target["target.database"] = func(*scope) *result { return database }
	if t.warehouse != nil {
		target.Warehouse = l.open(*t.warehouse, s).delegate()
	}
	if t.store != nil {
		target.Store = l.open(*t.store, s).delegate()
	}
	return target, s
}

// checkTarget finds the mistakes of a target that is not selected.
func (l *loader) checkTarget(t *targetDeclaration) {
	s := l.program.newCheckScope(t.definitions())
	l.report(s.named("target.database").diags)
	for _, written := range []*block{t.warehouse, t.store} {
		if written != nil {
			l.checkExpressions(*written, s)
		}
	}
}

func (l *loader) checkExpressions(b block, s *scope) {
	for _, syntax := range b.Body.Attributes {
		written := &attribute{Attribute: syntax, doc: b.doc}
		diags := written.evaluate(s).diags
		if soundsSecret(written.Name) {
			diags = written.conceal(diags)
		}
		l.report(diags)
	}
	for _, child := range b.Body.Blocks {
		l.checkExpressions(block{child, b.doc}, s)
	}
}

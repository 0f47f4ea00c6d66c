package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Options is what a project's meaning depends on beside its files.
type Options struct {
	// Target overrides the default target.
	Target string
	// Variables holds the values of --var, by name.
	Variables map[string]string
	// Env serves env() and STB_VAR_NAME. Nil is an empty environment.
	Env func(name string) (string, bool)
}

// Load reads the project at the root of files, and returns all its mistakes at
// once, sorted. Despite mistakes it returns what it could read; the project is
// nil only if a file does not parse or no target can be chosen.
func Load(files fs.FS, options Options) (*Project, Diagnostics) {
	if options.Env == nil {
		options.Env = func(string) (string, bool) { return "", false }
	}
	documents, diags := parseProject(files)
	if diags.HasErrors() {
		return nil, diags.Sorted()
	}
	l := &loader{files: files, options: options, program: &program{
		functions:       &hcl.EvalContext{Functions: pureFunctions()},
		definitions:     make(map[string]definition),
		locals:          make(map[string]*attribute),
		relationsByName: make(map[string]*relation),
	}}
	project := l.load(l.outline(documents))
	if project != nil {
		project.Fingerprint = fingerprint(documents)
	}
	return project, l.diags.Sorted()
}

func fingerprint(files []block) string {
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintf(hash, "%q %q\n", file.doc.path, file.doc.text)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// parseProject returns each file as a block without a type.
func parseProject(files fs.FS) ([]block, Diagnostics) {
	paths, diags := projectPaths(files)
	var parsed []block
	for _, path := range paths {
		content, problems := readText(files, path)
		doc := newDocument(path, content)
		body, syntaxErrors := doc.parseConfig()
		diags = append(append(diags, problems...), syntaxErrors...)
		parsed = append(parsed, block{&hclsyntax.Block{Body: body}, doc})
	}
	return parsed, diags
}

// loader holds the state of one Load.
type loader struct {
	files   fs.FS
	options Options
	program *program
	diags   Diagnostics
}

func (l *loader) open(b block, s *scope) *body { return &body{block: b, scope: s, diags: &l.diags} }

func (l *loader) report(diags Diagnostics) { l.diags = append(l.diags, diags...) }

// outline is the top-level blocks of all files, by type.
type outline struct {
	projects, variables, locals, targets, sources, pipelines, audits, tests []block

	override struct{ projects, variables, targets []block }
}

func (l *loader) outline(files []block) *outline {
	var o outline
	for _, file := range files {
		if file.doc.path == localFile {
			l.outlineOverride(file, &o)
			continue
		}
		top := l.open(file, nil)
		o.projects = append(o.projects, top.blocks("project", "NAME")...)
		o.variables = append(o.variables, top.blocks("variable", "NAME")...)
		o.locals = append(o.locals, top.blocks("locals")...)
		o.targets = append(o.targets, top.blocks("target", "NAME")...)
		o.sources = append(o.sources, top.blocks(kindSource, "KIND", "NAME")...)
		o.pipelines = append(o.pipelines, top.blocks("pipeline", "NAME")...)
		o.audits = append(o.audits, top.blocks("audit", "KIND", "NAME")...)
		o.tests = append(o.tests, top.blocks("test", "NAME")...)
		top.misplaced("It belongs inside a pipeline block.", kindModel, kindView)
		top.finish()
	}
	return &o
}

func (l *loader) outlineOverride(file block, o *outline) {
	top := l.open(file, nil)
	for _, child := range file.Body.Blocks {
		if child.Type == "project" && len(child.Labels) == 0 {
			child.Labels, child.LabelRanges = []string{""}, []hcl.Range{child.TypeRange} // the name is optional here
		}
	}
	o.override.projects = top.blocks("project", "NAME")
	o.override.variables = top.blocks("variable", "NAME")
	o.override.targets = top.blocks("target", "NAME")
	top.misplaced(localFile+" may only set variables, choose the default target, and add or change targets.",
		"locals", kindSource, "pipeline", "audit", "test", kindModel, kindView)
	top.finish()
}

// misplaced reports nested blocks of types that belong elsewhere.
func (b *body) misplaced(reason string, types ...string) {
	for _, child := range b.Body.Blocks {
		if slices.Contains(types, child.Type) {
			b.blockTypes = append(b.blockTypes, child.Type)
			b.report(mistake(b.doc.locate(child.TypeRange), fmt.Sprintf("%s is not allowed here", child.Type), reason))
		}
	}
}

func (l *loader) load(o *outline) *Project {
	l.defineVariables(o.variables, o.override.variables)
	l.defineLocals(o.locals)
	pipelines := l.declareRelations(o)

	project := &Project{}
	targets := l.declareTargets(o.targets, o.override.targets)
	selected := l.selectTarget(targets, l.readProject(o, project))
	for _, t := range targets {
		project.Targets = append(project.Targets, t.name)
		if t != selected {
			l.checkTarget(t)
		}
	}
	if selected == nil {
		return nil
	}
	var s *scope
	project.Target, s = l.readTarget(selected)
	l.checkDefinitions(s.target)

	for _, b := range o.sources {
		project.Sources = append(project.Sources, readSource(l.open(b, s), project.Target.Database))
	}
	l.readPipelines(pipelines, s, project)
	for _, b := range distinct(o.audits, &l.diags) {
		project.Audits = append(project.Audits, readAudit(l.open(b, s)))
	}
	for _, b := range distinct(o.tests, &l.diags) {
		project.Tests = append(project.Tests, l.readTest(l.open(b, s)))
	}
	return project
}

// checkDefinitions finds the mistakes of variables and locals, used or not.
func (l *loader) checkDefinitions(target map[string]definition) {
	s := l.program.newCheckScope(target)
	for _, key := range slices.Sorted(maps.Keys(l.program.definitions)) {
		l.report(s.named(key).diags)
	}
}

// readProject names the project, and returns its default target.
func (l *loader) readProject(o *outline, project *Project) (choice targetChoice) {
	s := l.program.newScope(nil, l.options.Env)
	if written, ok := only(o.projects, &l.diags); ok {
		b := l.open(written, s)
		if project.Name = b.label(0); project.Name == "" {
			l.report(mistake(b.location(), "The project's name is empty", `Write project "NAME" { ... }.`))
		}
		choice.read(b)
		b.checkMode()
		b.finish()
	} else {
		l.report(mistake(startOf(RootFile), "Missing project block", `Name the project with project "NAME" {}.`))
	}
	if written, ok := only(o.override.projects, &l.diags); ok {
		b := l.open(written, s)
		if name := b.label(0); name != "" && name != project.Name {
			l.report(mistake(b.location(), fmt.Sprintf("The project is named %q, not %q", project.Name, name),
				localFile+" cannot rename it."))
		}
		choice.read(b)
		b.finish()
	}
	return choice
}

func (b *body) checkMode() {
	read(b, "mode", func(value cty.Value) (mode, problem string) {
		if mode, problem = toText(value); problem == "" && mode != "direct" {
			problem = `The only mode is "direct", which rebuilds models in place. stb has no virtual environments.`
		}
		return mode, problem
	})
}

func readAudit(b *body) *Audit {
	audit := &Audit{Name: b.name(b.diags), Description: b.text("description"), Severity: SeverityError, Location: b.location()}
	if severity, ok := read(b, "severity", toOneOf(SeverityError, SeverityWarning)); ok {
		audit.Severity = severity
	}
	audit.Every, _ = read(b, "every", toPeriod)
	audit.Plugin = b.delegate()
	return audit
}

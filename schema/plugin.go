package schema

import (
	"slices"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
)

// PluginBlock is a block whose body a plugin describes. It stays unevaluated
// until Decode, so loading a project reads none of its secrets.
type PluginBlock struct {
	Name      string // the first label
	Locations Locations

	block          block
	hostAttributes []string // those that stb itself has read
	hostBlocks     []string
	program        *program
	target         map[string]definition
	env            func(name string) (string, bool)
}

// DecodeOptions says how to evaluate a plugin's block.
type DecodeOptions struct {
	// Offline leaves the environment unread, and out whatever depends on it.
	Offline bool
	// Resolve is called for each reference in a plugin.TypeQuery value.
	Resolve func(Reference) sqltext.Name
}

// delegate leaves all that has not been read from the body to its plugin.
func (b *body) delegate() *PluginBlock {
	return &PluginBlock{
		Name:           b.label(0),
		Locations:      b.locations(),
		block:          b.block,
		hostAttributes: b.attributeNames,
		hostBlocks:     b.blockTypes,
		program:        b.scope.program,
		target:         b.scope.target,
		env:            b.scope.env,
	}
}

// Decode evaluates the block against its plugin's schema. The configuration is
// complete unless there is an error or Offline has left an attribute out. Its
// Dir is the caller's to set. Decode is safe for concurrent use.
func (b *PluginBlock) Decode(schema plugin.Schema, options DecodeOptions) (config plugin.Config, complete bool, diags Diagnostics) {
	env := b.env
	if options.Offline {
		env = nil
	}
	root := &body{
		block:          b.block,
		scope:          b.program.newScope(b.target, env),
		diags:          &diags,
		attributeNames: slices.Clone(b.hostAttributes),
		blockTypes:     slices.Clone(b.hostBlocks),
	}
	d := decoder{resolve: options.Resolve}
	config = d.config(root, schema)
	for _, secret := range d.secrets {
		diags = secret.conceal(diags)
	}
	return config, !d.hasUnknown && !diags.HasErrors(), diags.Sorted()
}

// decoder gathers what one Decode learns in all nested blocks.
type decoder struct {
	resolve    func(Reference) sqltext.Name
	secrets    []*attribute
	hasUnknown bool
}

func (d *decoder) config(b *body, schema plugin.Schema) plugin.Config {
	config := plugin.Config{Values: make(map[string]plugin.Value), Blocks: make(map[string][]plugin.Config)}
	for _, described := range schema.Attributes {
		if described.Required {
			b.require(described.Name)
		}
		if described.Secret {
			d.noteSecret(b, described.Name)
		}
		if value, ok := d.value(b, described); ok {
			config.Values[described.Name] = value
		}
	}
	for _, described := range schema.Blocks {
		blocks := b.blocks(described.Name)
		if !described.Repeatable {
			only(blocks, b.diags)
		}
		for _, nested := range blocks {
			config.Blocks[described.Name] = append(config.Blocks[described.Name], d.config(b.open(nested), described.Schema))
		}
	}
	b.finish()
	d.hasUnknown = d.hasUnknown || b.hasUnknown
	return config
}

func (d *decoder) noteSecret(b *body, name string) {
	b.secrets = append(b.secrets, name)
	if b.has(name) {
		d.secrets = append(d.secrets, &attribute{Attribute: b.Body.Attributes[name], doc: b.doc})
	}
}

func (d *decoder) value(b *body, described plugin.Attribute) (plugin.Value, bool) {
	switch name := described.Name; described.Type {
	case plugin.TypeString:
		to := toText
		if len(described.OneOf) > 0 {
			to = toOneOf(described.OneOf...)
		}
		value, ok := read(b, name, to)
		return plugin.String(value), ok
	case plugin.TypeInt:
		value, ok := read(b, name, toInt)
		return plugin.Int(value), ok
	case plugin.TypeBool:
		value, ok := read(b, name, toBool)
		return plugin.Bool(value), ok
	case plugin.TypeStrings:
		value, ok := read(b, name, toList(toText))
		return plugin.Strings(value), ok
	case plugin.TypeStringMap:
		value, ok := read(b, name, toMap(toText))
		return plugin.StringMap(value), ok
	case plugin.TypeStringLists:
		value, ok := read(b, name, toMap(toList(toText)))
		return plugin.StringLists(value), ok
	case plugin.TypeQuery:
		return d.query(b, name)
	default:
		if written := b.attribute(name); written != nil {
			b.report(written.invalid("The plugin gives it a type that this version of stb does not know."))
		}
		return nil, false
	}
}

func (d *decoder) query(b *body, name string) (plugin.Query, bool) {
	var query plugin.Query
	for _, part := range b.query(name).Parts {
		switch {
		case part.Reference == nil:
			query = append(query, sqltext.Part{Text: part.Text})
		case d.resolve == nil:
			b.report(mistake(part.Reference.Location, "This block cannot refer to a source, model or view", ""))
			return nil, false
		default:
			query = append(query, sqltext.Part{Relation: d.resolve(*part.Reference)})
		}
	}
	return query, query != nil
}

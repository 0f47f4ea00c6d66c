package schema

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// block is a block as written.
type block struct {
	*hclsyntax.Block
	doc *document
}

func (b block) location() Location { return b.doc.locate(b.DefRange()) }

func (b block) label(i int) string { return unshield(b.Labels[i]) }

// locations returns the places of the block and its attributes. Those of nested
// blocks without labels are named like "sasl" and "sasl.password".
func (b block) locations() Locations {
	places := Locations{Block: b.location(), Attributes: make(map[string]Location, len(b.Body.Attributes))}
	for name, written := range b.Body.Attributes {
		places.Attributes[name] = b.doc.locate(written.SrcRange)
	}
	for _, child := range slices.Backward(b.Body.Blocks) { // so that the first of a type wins
		if len(child.Labels) > 0 {
			continue
		}
		nested := block{child, b.doc}.locations()
		places.Attributes[child.Type] = nested.Block
		for name, at := range nested.Attributes {
			places.Attributes[child.Type+"."+name] = at
		}
	}
	return places
}

// body reads a block. What is asked for becomes known, and finish reports the
// rest, so a new attribute takes one line: the one that reads it.
type body struct {
	block
	scope *scope
	diags *Diagnostics

	attributeNames []string
	blockTypes     []string
	required       []string
	secrets        []string
	hasUnknown     bool // some value was not known, and so was left out
}

// open starts on another block, with the same scope and findings.
func (b *body) open(other block) *body { return &body{block: other, scope: b.scope, diags: b.diags} }

func (b *body) report(diags Diagnostics) { *b.diags = append(*b.diags, diags...) }

func (b *body) has(name string) bool { return b.Body.Attributes[name] != nil }

// attribute returns nil if it is not written.
func (b *body) attribute(name string) *attribute {
	b.attributeNames = append(b.attributeNames, name)
	if !b.has(name) {
		return nil
	}
	return &attribute{Attribute: b.Body.Attributes[name], doc: b.doc}
}

// require makes it a mistake to leave the attribute out.
func (b *body) require(name string) { b.required = append(b.required, name) }

// refuse makes it a mistake to write the attribute, and gives the reason.
func (b *body) refuse(name, reason string) {
	if b.has(name) {
		b.report(mistake(b.attribute(name).location(), fmt.Sprintf("%s is not allowed here", name), reason))
	}
}

// blocks returns the nested blocks of a type that have the given labels.
func (b *body) blocks(blockType string, labels ...string) []block {
	b.blockTypes = append(b.blockTypes, blockType)
	var found []block
	for _, child := range b.Body.Blocks {
		switch nested := (block{child, b.doc}); {
		case child.Type != blockType:
		case len(child.Labels) == len(labels):
			found = append(found, nested)
		default:
			header := []string{blockType}
			for _, label := range labels {
				header = append(header, `"`+label+`"`)
			}
			b.report(mistake(nested.location(), fmt.Sprintf("Wrong number of labels for %s", blockType),
				fmt.Sprintf("Write %s { ... }.", strings.Join(header, " "))))
		}
	}
	return found
}

// single returns a nested block that may be written once.
func (b *body) single(blockType string, labels ...string) (block, bool) {
	return only(b.blocks(blockType, labels...), b.diags)
}

func only(blocks []block, diags *Diagnostics) (block, bool) {
	if len(blocks) == 0 {
		return block{}, false
	}
	for _, extra := range blocks[1:] {
		*diags = append(*diags, duplicate(extra.Type+" block", extra.location(), blocks[0].location())...)
	}
	return blocks[0], true
}

// distinct drops, and reports, each block whose last label an earlier one has.
func distinct(blocks []block, diags *Diagnostics) []block {
	first := make(map[string]block, len(blocks))
	return slices.DeleteFunc(blocks, func(b block) bool {
		name := b.label(len(b.Labels) - 1)
		earlier, seen := first[name]
		if seen {
			*diags = append(*diags, duplicate(fmt.Sprintf("%s %q", b.Type, name), b.location(), earlier.location())...)
		} else {
			first[name] = b
		}
		return seen
	})
}

func duplicate(what string, at, first Location) Diagnostics {
	return mistake(at, "Duplicate "+what, fmt.Sprintf("The first is at %s.", first))
}

var namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// name returns the block's last label, and reports it unless it is a valid name.
func (b block) name(diags *Diagnostics) string {
	last := len(b.Labels) - 1
	name := b.label(last)
	if !namePattern.MatchString(name) {
		*diags = append(*diags, mistake(b.doc.locate(b.LabelRanges[last]), fmt.Sprintf("Invalid %s name %q", b.Type, name),
			"A name starts with a letter, and has only letters, digits and underscores.")...)
	}
	return name
}

// finish reports what is written but was not asked for, and what is missing.
func (b *body) finish() {
	known := slices.Concat(b.attributeNames, b.blockTypes)
	var misspelt []string
	for _, name := range slices.Sorted(maps.Keys(b.Body.Attributes)) {
		if slices.Contains(b.attributeNames, name) {
			continue
		}
		at := b.doc.locate(b.Body.Attributes[name].NameRange)
		if slices.Contains(b.blockTypes, name) {
			b.report(mistake(at, fmt.Sprintf("%s is a block", name), "Write it without the = sign."))
			continue
		}
		b.report(mistake(b.maskUnknown(at, name), fmt.Sprintf("Unknown attribute %q", name), choices(name, known)))
		misspelt = append(misspelt, nearest(name, known))
	}
	for _, child := range b.Body.Blocks {
		switch {
		case slices.Contains(b.blockTypes, child.Type):
		case slices.Contains(b.attributeNames, child.Type):
			b.report(mistake(b.doc.locate(child.TypeRange), fmt.Sprintf("%s is an attribute", child.Type), fmt.Sprintf("Write %s = ...", child.Type)))
		default:
			b.report(mistake(b.doc.locate(child.TypeRange), fmt.Sprintf("Unknown block %q", child.Type), choices(child.Type, known)))
		}
	}
	for _, name := range b.required {
		if !b.has(name) && !slices.Contains(misspelt, name) {
			b.report(mistake(b.location(), fmt.Sprintf("Missing attribute %q", name), fmt.Sprintf("This %s block needs it.", b.Type)))
		}
	}
}

// maskUnknown hides the value of an attribute that may be a misspelt secret.
func (b *body) maskUnknown(at Location, name string) Location {
	if nearest(name, slices.Concat(secretWords, b.secrets)) != "" {
		return maskValue(at, name)
	}
	return at
}

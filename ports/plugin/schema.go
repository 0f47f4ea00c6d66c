package plugin

// Schema describes the body of a block. The host decodes users' files against
// it, so a plugin never sees a misspelt name or a value of the wrong type.
type Schema struct {
	Attributes []Attribute
	Blocks     []Block
}

// Attribute describes one setting.
type Attribute struct {
	Name        string
	Type        Type
	Description string
	Required    bool
	// Secret values are removed from every error and log line by the host.
	Secret bool
	// OneOf, if set, lists the values that a TypeString attribute may have.
	OneOf []string
}

// Block describes a nested block, which takes no labels.
type Block struct {
	Name        string
	Description string
	Repeatable  bool
	Schema      Schema
}

// Type is the type of an attribute. Each has a Value of the same name.
type Type int

// The types of attribute.
const (
	TypeString Type = iota + 1
	TypeInt
	TypeBool
	TypeStrings
	TypeStringMap
	TypeStringLists
	// TypeQuery is SQL that may refer to sources, models and views. A lone
	// reference, as in `model = model.orders`, is a query of one part.
	TypeQuery
)

package wire

import (
	"github.com/streambuild/stb/ports/plugin"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeIdentity returns the message for a plugin.Identity.
func EncodeIdentity(v plugin.Identity) *pb.IdentifyResponse {
	return &pb.IdentifyResponse{Kind: string(v.Kind), Name: v.Name, Version: v.Version, Summary: v.Summary}
}

// DecodeIdentity is the inverse of EncodeIdentity.
func DecodeIdentity(m *pb.IdentifyResponse) plugin.Identity {
	return plugin.Identity{
		Kind:    plugin.Kind(m.GetKind()),
		Name:    m.GetName(),
		Version: m.GetVersion(),
		Summary: m.GetSummary(),
	}
}

// EncodeSchema returns the message for a plugin.Schema.
func EncodeSchema(v plugin.Schema) *pb.Schema {
	return &pb.Schema{Attributes: Each(v.Attributes, encodeAttribute), Blocks: Each(v.Blocks, encodeBlock)}
}

// DecodeSchema is the inverse of EncodeSchema.
func DecodeSchema(m *pb.Schema) plugin.Schema {
	return plugin.Schema{
		Attributes: Each(m.GetAttributes(), decodeAttribute),
		Blocks:     Each(m.GetBlocks(), decodeBlock),
	}
}

func encodeAttribute(v plugin.Attribute) *pb.Attribute {
	return &pb.Attribute{
		Name:        v.Name,
		Type:        pb.AttributeType(v.Type),
		Description: v.Description,
		Required:    v.Required,
		Secret:      v.Secret,
		OneOf:       v.OneOf,
	}
}

func decodeAttribute(m *pb.Attribute) plugin.Attribute {
	return plugin.Attribute{
		Name:        m.GetName(),
		Type:        plugin.Type(m.GetType()),
		Description: m.GetDescription(),
		Required:    m.GetRequired(),
		Secret:      m.GetSecret(),
		OneOf:       m.GetOneOf(),
	}
}

func encodeBlock(v plugin.Block) *pb.Block {
	return &pb.Block{
		Name:        v.Name,
		Description: v.Description,
		Repeatable:  v.Repeatable,
		Schema:      EncodeSchema(v.Schema),
	}
}

func decodeBlock(m *pb.Block) plugin.Block {
	return plugin.Block{
		Name:        m.GetName(),
		Description: m.GetDescription(),
		Repeatable:  m.GetRepeatable(),
		Schema:      DecodeSchema(m.GetSchema()),
	}
}

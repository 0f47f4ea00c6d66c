package wire

import (
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeName leaves the zero name unset.
func EncodeName(v sqltext.Name) *pb.Name {
	if v.IsZero() {
		return nil
	}
	return &pb.Name{Database: []byte(v.Database), Name: []byte(v.Name)}
}

// DecodeName is the inverse of EncodeName.
func DecodeName(m *pb.Name) sqltext.Name {
	return sqltext.Name{Database: string(m.GetDatabase()), Name: string(m.GetName())}
}

// EncodeQuery returns the message for a sqltext.Query.
func EncodeQuery(v sqltext.Query) *pb.Query { return &pb.Query{Parts: Each(v, encodePart)} }

// DecodeQuery is the inverse of EncodeQuery.
func DecodeQuery(m *pb.Query) sqltext.Query { return Each(m.GetParts(), decodePart) }

func encodePart(v sqltext.Part) *pb.QueryPart {
	return &pb.QueryPart{Text: []byte(v.Text), Relation: EncodeName(v.Relation)}
}

func decodePart(m *pb.QueryPart) sqltext.Part {
	return sqltext.Part{Text: string(m.GetText()), Relation: DecodeName(m.GetRelation())}
}

// EncodeColumn returns the message for a warehouse.Column.
func EncodeColumn(v warehouse.Column) *pb.Column {
	return &pb.Column{
		Name:     []byte(v.Name),
		Type:     []byte(v.Type),
		Codec:    []byte(v.Codec),
		Comment:  []byte(v.Comment),
		Computed: v.Computed,
	}
}

// DecodeColumn is the inverse of EncodeColumn.
func DecodeColumn(m *pb.Column) warehouse.Column {
	return warehouse.Column{
		Name:     string(m.GetName()),
		Type:     string(m.GetType()),
		Codec:    string(m.GetCodec()),
		Comment:  string(m.GetComment()),
		Computed: m.GetComputed(),
	}
}

// EncodeSetting returns the message for a warehouse.Setting.
func EncodeSetting(v warehouse.Setting) *pb.Setting {
	return &pb.Setting{Name: []byte(v.Name), Value: []byte(v.Value), Secret: v.Secret}
}

// DecodeSetting is the inverse of EncodeSetting.
func DecodeSetting(m *pb.Setting) warehouse.Setting {
	return warehouse.Setting{Name: string(m.GetName()), Value: string(m.GetValue()), Secret: m.GetSecret()}
}

// EncodeRows returns the message for a warehouse.Rows.
func EncodeRows(v warehouse.Rows) *pb.Rows {
	return &pb.Rows{Columns: Each(v.Columns, EncodeColumn), Rows: Each(v.Values, encodeRow)}
}

// DecodeRows is the inverse of EncodeRows.
func DecodeRows(m *pb.Rows) warehouse.Rows {
	return warehouse.Rows{Columns: Each(m.GetColumns(), DecodeColumn), Values: Each(m.GetRows(), decodeRow)}
}

func encodeRow(v []warehouse.Cell) *pb.Row { return &pb.Row{Cells: Each(v, encodeCell)} }

func decodeRow(m *pb.Row) []warehouse.Cell { return Each(m.GetCells(), decodeCell) }

func encodeCell(v warehouse.Cell) *pb.Cell {
	return &pb.Cell{Text: []byte(v.Text), Null: v.Null}
}

func decodeCell(m *pb.Cell) warehouse.Cell {
	return warehouse.Cell{Text: string(m.GetText()), Null: m.GetNull()}
}

package wire

import (
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeBoundary returns the message for a warehouse.Boundary.
func EncodeBoundary(v warehouse.Boundary) *pb.Boundary {
	return &pb.Boundary{
		Scratch: EncodeName(v.Scratch),
		Input:   EncodeInput(v.Input),
		Cut:     encodeCut(v.Cut),
		Traced:  Each(v.Traced, EncodeName),
	}
}

// DecodeBoundary is the inverse of EncodeBoundary.
func DecodeBoundary(m *pb.Boundary) warehouse.Boundary {
	return warehouse.Boundary{
		Scratch: DecodeName(m.GetScratch()),
		Input:   DecodeInput(m.GetInput()),
		Cut:     decodeCut(m.GetCut()),
		Traced:  Each(m.GetTraced(), DecodeName),
	}
}

// EncodeInput returns the message for a warehouse.Input.
func EncodeInput(v warehouse.Input) *pb.Input {
	return &pb.Input{
		Table:    EncodeName(v.Table),
		Columns:  Each(v.Columns, EncodeColumn),
		Lineage:  encodeLineage(v.Lineage),
		Messages: v.Messages,
	}
}

// DecodeInput is the inverse of EncodeInput.
func DecodeInput(m *pb.Input) warehouse.Input {
	return warehouse.Input{
		Table:    DecodeName(m.GetTable()),
		Columns:  Each(m.GetColumns(), DecodeColumn),
		Lineage:  decodeLineage(m.GetLineage()),
		Messages: m.GetMessages(),
	}
}

func encodeLineage(v warehouse.Lineage) *pb.Lineage {
	return &pb.Lineage{
		Partition: []byte(v.Partition),
		Offset:    []byte(v.Offset),
		Time:      []byte(v.Time),
		Arrival:   []byte(v.Arrival),
	}
}

func decodeLineage(m *pb.Lineage) warehouse.Lineage {
	return warehouse.Lineage{
		Partition: string(m.GetPartition()),
		Offset:    string(m.GetOffset()),
		Time:      string(m.GetTime()),
		Arrival:   string(m.GetArrival()),
	}
}

func encodeCut(v warehouse.Cut) *pb.Cut {
	return &pb.Cut{Time: EncodeTime(v.Time), Offsets: Each(v.Offsets, encodePosition)}
}

func decodeCut(m *pb.Cut) warehouse.Cut {
	return warehouse.Cut{Time: DecodeTime(m.GetTime()), Offsets: Each(m.GetOffsets(), decodePosition)}
}

func encodePosition(v warehouse.Position) *pb.Position {
	return &pb.Position{Partition: v.Partition, Offset: v.Offset}
}

func decodePosition(m *pb.Position) warehouse.Position {
	return warehouse.Position{Partition: m.GetPartition(), Offset: m.GetOffset()}
}

// EncodeSurvey returns the message for a warehouse.Survey.
func EncodeSurvey(v warehouse.Survey) *pb.Survey {
	return &pb.Survey{Now: EncodeTime(v.Now), Partitions: Each(v.Partitions, encodePartition)}
}

// DecodeSurvey is the inverse of EncodeSurvey.
func DecodeSurvey(m *pb.Survey) warehouse.Survey {
	return warehouse.Survey{Now: DecodeTime(m.GetNow()), Partitions: Each(m.GetPartitions(), decodePartition)}
}

func encodePartition(v warehouse.Partition) *pb.Partition {
	return &pb.Partition{
		Id:        v.ID,
		Rows:      v.Rows,
		Lowest:    v.Lowest,
		Highest:   v.Highest,
		Earliest:  EncodeTime(v.Earliest),
		Latest:    EncodeTime(v.Latest),
		RowsSince: v.RowsSince,
		Frontier:  v.Frontier,
	}
}

func decodePartition(m *pb.Partition) warehouse.Partition {
	return warehouse.Partition{
		ID:        m.GetId(),
		Rows:      m.GetRows(),
		Lowest:    m.GetLowest(),
		Highest:   m.GetHighest(),
		Earliest:  DecodeTime(m.GetEarliest()),
		Latest:    DecodeTime(m.GetLatest()),
		RowsSince: m.GetRowsSince(),
		Frontier:  m.GetFrontier(),
	}
}

// EncodeHistory returns the message for a warehouse.History.
func EncodeHistory(v warehouse.History) *pb.History {
	return &pb.History{Survey: EncodeSurvey(v.Survey), Slices: Each(v.Slices, encodeSlice), Repeats: v.Repeats, Quiet: v.Quiet}
}

// DecodeHistory is the inverse of EncodeHistory.
func DecodeHistory(m *pb.History) warehouse.History {
	return warehouse.History{
		Survey:  DecodeSurvey(m.GetSurvey()),
		Slices:  Each(m.GetSlices(), decodeSlice),
		Repeats: m.GetRepeats(),
		Quiet:   m.GetQuiet(),
	}
}

func encodeSlice(v warehouse.Slice) *pb.Slice { return &pb.Slice{After: v.After, Through: v.Through} }

func decodeSlice(m *pb.Slice) warehouse.Slice {
	if m == nil {
		return warehouse.Slice{}
	}
	return warehouse.Slice{After: m.After, Through: m.Through}
}

func encodeFrontier(v warehouse.Frontier) *pb.Frontier {
	return &pb.Frontier{
		Time:     EncodeTime(v.Time),
		ByOffset: v.ByOffset,
		Offsets:  Each(v.Offsets, encodePosition),
	}
}

func decodeFrontier(m *pb.Frontier) warehouse.Frontier {
	return warehouse.Frontier{
		Time:     DecodeTime(m.GetTime()),
		ByOffset: m.GetByOffset(),
		Offsets:  Each(m.GetOffsets(), decodePosition),
	}
}

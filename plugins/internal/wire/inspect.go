package wire

import (
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeVitals returns the message for a warehouse.Vitals.
func EncodeVitals(v warehouse.Vitals) *pb.Vitals {
	return &pb.Vitals{
		Now:    EncodeTime(v.Now),
		Writes: Each(v.Writes, encodeWrite),
		Errors: Each(v.Errors, encodeConsumerError),
	}
}

// DecodeVitals is the inverse of EncodeVitals.
func DecodeVitals(m *pb.Vitals) warehouse.Vitals {
	return warehouse.Vitals{
		Now:    DecodeTime(m.GetNow()),
		Writes: Each(m.GetWrites(), decodeWrite),
		Errors: Each(m.GetErrors(), decodeConsumerError),
	}
}

func encodeWrite(v warehouse.Write) *pb.Write {
	return &pb.Write{Table: []byte(v.Table), At: EncodeTime(v.At)}
}

func decodeWrite(m *pb.Write) warehouse.Write {
	return warehouse.Write{Table: string(m.GetTable()), At: DecodeTime(m.GetAt())}
}

func encodeConsumerError(v warehouse.ConsumerError) *pb.ConsumerError {
	return &pb.ConsumerError{
		Consumer:    []byte(v.Consumer),
		At:          EncodeTime(v.At),
		Message:     []byte(v.Message),
		Feed:        EncodeName(v.Feed),
		Outstanding: v.Outstanding,
	}
}

func decodeConsumerError(m *pb.ConsumerError) warehouse.ConsumerError {
	return warehouse.ConsumerError{
		Consumer:    string(m.GetConsumer()),
		At:          DecodeTime(m.GetAt()),
		Message:     string(m.GetMessage()),
		Feed:        DecodeName(m.GetFeed()),
		Outstanding: m.GetOutstanding(),
	}
}

// EncodeGauge returns the message for a warehouse.Gauge.
func EncodeGauge(v warehouse.Gauge) *pb.Gauge {
	return &pb.Gauge{
		Survey:      EncodeSurvey(v.Survey),
		LastArrival: EncodeTime(v.LastArrival),
		Repeats:     v.Repeats,
		Minutes:     Each(v.Minutes, encodeMinute),
		Spoiled:     Each(v.Spoiled, EncodeName),
		Bookmarks:   Each(v.Bookmarks, EncodeBookmark),
	}
}

// DecodeGauge is the inverse of EncodeGauge.
func DecodeGauge(m *pb.Gauge) warehouse.Gauge {
	return warehouse.Gauge{
		Survey:      DecodeSurvey(m.GetSurvey()),
		LastArrival: DecodeTime(m.GetLastArrival()),
		Repeats:     m.GetRepeats(),
		Minutes:     Each(m.GetMinutes(), decodeMinute),
		Spoiled:     Each(m.GetSpoiled(), DecodeName),
		Bookmarks:   Each(m.GetBookmarks(), DecodeBookmark),
	}
}

func encodeMinute(v warehouse.Minute) *pb.Minute {
	return &pb.Minute{Start: EncodeTime(v.Start), Rows: v.Rows}
}

func decodeMinute(m *pb.Minute) warehouse.Minute {
	return warehouse.Minute{Start: DecodeTime(m.GetStart()), Rows: m.GetRows()}
}

// EncodePeek returns the message for a warehouse.Peek.
func EncodePeek(v warehouse.Peek) *pb.Peek {
	return &pb.Peek{
		Table:   EncodeName(v.Table),
		Columns: encodeTexts(v.Columns),
		Newest:  encodeTexts(v.Newest),
		Limit:   v.Limit,
	}
}

// DecodePeek is the inverse of EncodePeek.
func DecodePeek(m *pb.Peek) warehouse.Peek {
	return warehouse.Peek{
		Table:   DecodeName(m.GetTable()),
		Columns: decodeTexts(m.GetColumns()),
		Newest:  decodeTexts(m.GetNewest()),
		Limit:   m.GetLimit(),
	}
}

// EncodeComparison returns the message for a warehouse.Comparison.
func EncodeComparison(v warehouse.Comparison) *pb.Comparison {
	return &pb.Comparison{
		Source:   EncodeInput(v.Source),
		Cut:      encodeCut(v.Cut),
		From:     encodeFrontier(v.From),
		Stages:   Each(v.Stages, encodeStage),
		Lineage:  encodeLineage(v.Lineage),
		Retained: Each(v.Retained, encodePosition),
	}
}

// DecodeComparison is the inverse of EncodeComparison.
func DecodeComparison(m *pb.Comparison) warehouse.Comparison {
	return warehouse.Comparison{
		Source:   DecodeInput(m.GetSource()),
		Cut:      decodeCut(m.GetCut()),
		From:     decodeFrontier(m.GetFrom()),
		Stages:   Each(m.GetStages(), decodeStage),
		Lineage:  decodeLineage(m.GetLineage()),
		Retained: Each(m.GetRetained(), decodePosition),
	}
}

func encodeStage(v warehouse.Stage) *pb.Stage {
	return &pb.Stage{Query: EncodeQuery(v.Query), Table: EncodeTable(v.Table)}
}

func decodeStage(m *pb.Stage) warehouse.Stage {
	return warehouse.Stage{Query: DecodeQuery(m.GetQuery()), Table: DecodeTable(m.GetTable())}
}

// EncodeDifference returns the message for a warehouse.Difference.
func EncodeDifference(v warehouse.Difference) *pb.Difference {
	return &pb.Difference{
		Expected:  v.Expected,
		Missing:   v.Missing,
		Extra:     v.Extra,
		Changed:   v.Changed,
		Unsettled: v.Unsettled,
		Ignored:   encodeTexts(v.Ignored),
		Sample:    EncodeRows(v.Sample),
	}
}

// DecodeDifference is the inverse of EncodeDifference.
func DecodeDifference(m *pb.Difference) warehouse.Difference {
	return warehouse.Difference{
		Expected:  m.GetExpected(),
		Missing:   m.GetMissing(),
		Extra:     m.GetExtra(),
		Changed:   m.GetChanged(),
		Unsettled: m.GetUnsettled(),
		Ignored:   decodeTexts(m.GetIgnored()),
		Sample:    DecodeRows(m.GetSample()),
	}
}

// EncodeDefinition returns the message for a warehouse.Definition.
func EncodeDefinition(v warehouse.Definition) *pb.Definition {
	return &pb.Definition{
		Table:    EncodeTable(v.Table),
		Defaults: Each(v.Defaults, encodeDefault),
		Query:    EncodeQuery(v.Query),
		Comment:  []byte(v.Comment),
		Omitted:  encodeTexts(v.Omitted),
	}
}

// DecodeDefinition is the inverse of EncodeDefinition.
func DecodeDefinition(m *pb.Definition) warehouse.Definition {
	return warehouse.Definition{
		Table:    DecodeTable(m.GetTable()),
		Defaults: Each(m.GetDefaults(), decodeDefault),
		Query:    DecodeQuery(m.GetQuery()),
		Comment:  string(m.GetComment()),
		Omitted:  decodeTexts(m.GetOmitted()),
	}
}

func encodeDefault(v warehouse.Default) *pb.Default {
	return &pb.Default{Column: []byte(v.Column), Expression: []byte(v.Expression)}
}

func decodeDefault(m *pb.Default) warehouse.Default {
	return warehouse.Default{Column: string(m.GetColumn()), Expression: string(m.GetExpression())}
}

package wire

import (
	"github.com/streambuild/stb/ports/source"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeScope returns the message for a source.Scope.
func EncodeScope(v source.Scope) *pb.Scope {
	return &pb.Scope{Project: []byte(v.Project), Database: []byte(v.Database), Source: []byte(v.Source), Group: []byte(v.Group)}
}

// DecodeScope is the inverse of EncodeScope.
func DecodeScope(m *pb.Scope) source.Scope {
	return source.Scope{
		Project:  string(m.GetProject()),
		Database: string(m.GetDatabase()),
		Source:   string(m.GetSource()),
		Group:    string(m.GetGroup()),
	}
}

// EncodeLanding returns the message for a source.Landing.
func EncodeLanding(v source.Landing) *pb.Landing {
	return &pb.Landing{
		Consumer:     EncodeOptional(v.Consumer, encodeConsumer),
		Identity:     encodeTexts(v.Identity),
		Fixed:        encodeTexts(v.Fixed),
		GroupSetting: []byte(v.GroupSetting),
		Stream:       []byte(v.Stream),
		Address:      []byte(v.Address),
	}
}

// DecodeLanding is the inverse of EncodeLanding.
func DecodeLanding(m *pb.Landing) source.Landing {
	return source.Landing{
		Consumer:     DecodeOptional(m.GetConsumer(), decodeConsumer),
		Identity:     decodeTexts(m.GetIdentity()),
		Stream:       string(m.GetStream()),
		Fixed:        decodeTexts(m.GetFixed()),
		GroupSetting: string(m.GetGroupSetting()),
		Address:      string(m.GetAddress()),
	}
}

// EncodeOffsets returns the message for a source.Offsets.
func EncodeOffsets(v source.Offsets) *pb.Offsets {
	return &pb.Offsets{Partition: v.Partition, Oldest: v.Oldest, Next: v.Next, Committed: v.Committed}
}

// DecodeOffsets is the inverse of EncodeOffsets.
func DecodeOffsets(m *pb.Offsets) source.Offsets {
	return source.Offsets{
		Partition: m.GetPartition(),
		Oldest:    m.GetOldest(),
		Next:      m.GetNext(),
		Committed: m.GetCommitted(),
	}
}

// EncodeReading returns the message for a source.ReadRequest.
func EncodeReading(v source.ReadRequest) *pb.Reading {
	return &pb.Reading{
		Scope:       EncodeScope(v.Scope),
		From:        Each(v.From, EncodeBookmark),
		Once:        v.Once,
		SkipMissing: v.SkipMissing,
	}
}

// DecodeReading is the inverse of EncodeReading.
func DecodeReading(m *pb.Reading) source.ReadRequest {
	return source.ReadRequest{
		Scope:       DecodeScope(m.GetScope()),
		From:        Each(m.GetFrom(), DecodeBookmark),
		Once:        m.GetOnce(),
		SkipMissing: m.GetSkipMissing(),
	}
}

// EncodeBatch returns the message for a source.Batch.
func EncodeBatch(v source.Batch) *pb.Batch {
	return &pb.Batch{
		Records: EncodeRecords(v.Records),
		States:  v.States,
		Lag:     v.Lag,
		Notice:  []byte(v.Notice),
	}
}

// DecodeBatch is the inverse of EncodeBatch.
func DecodeBatch(m *pb.Batch) source.Batch {
	return source.Batch{
		Records: DecodeRecords(m.GetRecords()),
		States:  m.GetStates(),
		Lag:     m.GetLag(),
		Notice:  string(m.GetNotice()),
	}
}

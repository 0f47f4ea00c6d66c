package wire

import (
	"slices"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeRecords returns the message for a list of warehouse.Record.
func EncodeRecords(records []warehouse.Record) *pb.Records {
	size := 0
	for i := range records {
		size += len(records[i].Key) + len(records[i].Value)
	}
	n := len(records)
	m := &pb.Records{
		Partitions: make([]int32, n), Offsets: make([]int64, n), Seconds: make([]int64, n), Nanos: make([]int32, n),
		KeyLengths: make([]uint32, n), ValueLengths: make([]uint32, n), Content: make([]byte, 0, size),
	}
	for i := range records {
		r := &records[i]
		m.Partitions[i], m.Offsets[i], m.Seconds[i], m.Nanos[i] = r.Partition, r.Offset, r.Time.Unix(), int32(r.Time.Nanosecond())
		m.KeyLengths[i], m.ValueLengths[i] = uint32(len(r.Key)), uint32(len(r.Value))
		m.Content = append(append(m.Content, r.Key...), r.Value...)
		for _, header := range r.Headers {
			m.Headers = append(m.Headers, &pb.Header{Record: uint32(i), Name: []byte(header.Name), Value: []byte(header.Value)})
		}
	}
	return m
}

// DecodeRecords is the inverse of EncodeRecords. The records share m's content.
func DecodeRecords(m *pb.Records) []warehouse.Record {
	records, content := make([]warehouse.Record, len(m.GetOffsets())), m.GetContent()
	take := func(length uint32) (part []byte) {
		part, content = content[:length:length], content[length:]
		return part
	}
	for i := range records {
		records[i] = warehouse.Record{
			Partition: m.Partitions[i], Offset: m.Offsets[i], Time: time.Unix(m.Seconds[i], int64(m.Nanos[i])).UTC(),
			Key: take(m.KeyLengths[i]), Value: take(m.ValueLengths[i]),
		}
	}
	for _, header := range m.GetHeaders() {
		r := &records[header.GetRecord()]
		r.Headers = append(r.Headers, warehouse.Header{Name: string(header.GetName()), Value: string(header.GetValue())})
	}
	return records
}

// CheckRecords fails for a message whose columns disagree, which DecodeRecords cannot read.
func CheckRecords(m *pb.Records) error {
	n, size := len(m.GetOffsets()), 0
	for _, length := range slices.Concat(m.GetKeyLengths(), m.GetValueLengths()) {
		size += int(length)
	}
	lengths := []int{len(m.GetPartitions()), len(m.GetSeconds()), len(m.GetNanos()), len(m.GetKeyLengths()), len(m.GetValueLengths())}
	if size != len(m.GetContent()) || slices.ContainsFunc(lengths, func(length int) bool { return length != n }) ||
		slices.ContainsFunc(m.GetHeaders(), func(h *pb.Header) bool { return int(h.GetRecord()) >= n }) {
		return fault.New(fault.Invalid, "the plugin sent records whose columns disagree")
	}
	return nil
}

// EncodeBookmark returns the message for a warehouse.Bookmark.
func EncodeBookmark(v warehouse.Bookmark) *pb.Bookmark {
	return &pb.Bookmark{
		Partition: v.Partition,
		Next:      v.Next,
		State:     v.State,
	}
}

// DecodeBookmark is the inverse of EncodeBookmark.
func DecodeBookmark(m *pb.Bookmark) warehouse.Bookmark {
	return warehouse.Bookmark{
		Partition: m.GetPartition(),
		Next:      m.GetNext(),
		State:     m.GetState(),
	}
}

// EncodeDelivery returns the message for a warehouse.Delivery.
func EncodeDelivery(v warehouse.Delivery) *pb.Delivery {
	return &pb.Delivery{
		From:    Each(v.From, EncodeBookmark),
		To:      Each(v.To, EncodeBookmark),
		Records: EncodeRecords(v.Records),
	}
}

// DecodeDelivery is the inverse of EncodeDelivery.
func DecodeDelivery(m *pb.Delivery) warehouse.Delivery {
	return warehouse.Delivery{
		From:    Each(m.GetFrom(), DecodeBookmark),
		To:      Each(m.GetTo(), DecodeBookmark),
		Records: DecodeRecords(m.GetRecords()),
	}
}

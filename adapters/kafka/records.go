package kafka

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/IBM/sarama"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
)

// committedRecords returns the records of a fetch that lie between a place and
// its end and were not aborted, and moves the place past all that was fetched.
func committedRecords(partition int32, block *sarama.FetchResponseBlock, at *place) ([]source.Record, error) {
	aborted := slices.SortedFunc(slices.Values(block.AbortedTransactions), func(a, b *sarama.AbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborting := make(map[int64]bool) // producers inside a transaction that will be aborted
	var records []source.Record
	for _, set := range block.RecordsSet {
		batch := set.RecordBatch
		if batch == nil {
			return nil, fault.New(fault.Unsupported, `partition %d holds messages in the format of Kafka 0.10 or older; use ingest = "engine"`, partition)
		}
		if batch.PartialTrailingRecord {
			break // the next fetch begins with it
		}
		for ; len(aborted) > 0 && aborted[0].FirstOffset <= batch.LastOffset(); aborted = aborted[1:] {
			aborting[aborted[0].ProducerID] = true
		}
		if isAbortMarker(batch) {
			delete(aborting, batch.ProducerID)
		} else if !batch.Control && (!batch.IsTransactional || !aborting[batch.ProducerID]) {
			records = appendRecords(records, partition, batch, at)
		}
		at.next = max(at.next, batch.LastOffset()+1)
	}
	return records, nil
}

func isAbortMarker(batch *sarama.RecordBatch) bool {
	const keyLength = 4 // a version, then the type
	return batch.Control && len(batch.Records) > 0 && len(batch.Records[0].Key) >= keyLength &&
		binary.BigEndian.Uint16(batch.Records[0].Key[2:]) == uint16(sarama.ControlRecordAbort)
}

func appendRecords(records []source.Record, partition int32, batch *sarama.RecordBatch, at *place) []source.Record {
	records = slices.Grow(records, len(batch.Records))
	for _, r := range batch.Records {
		record := source.Record{Partition: partition, Offset: batch.FirstOffset + r.OffsetDelta, Key: r.Key, Value: r.Value}
		if record.Offset < at.next || record.Offset >= at.end {
			continue
		}
		if batch.LogAppendTime {
			record.Time = batch.MaxTimestamp
		} else if !batch.FirstTimestamp.IsZero() {
			record.Time = batch.FirstTimestamp.Add(r.TimestampDelta)
		}
		for _, header := range r.Headers {
			record.Headers = append(record.Headers, source.Header{Name: string(header.Key), Value: string(header.Value)})
		}
		records = append(records, record)
	}
	return records
}

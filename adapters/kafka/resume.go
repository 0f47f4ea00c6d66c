package kafka

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
)

// stateFormat is the version of a stored state.
const stateFormat = 1

// state is what a bookmark holds beyond its offset.
type state struct {
	Format int `json:"format"`
	// Checksum is of the last record, which a recreated topic has not at that offset.
	Checksum uint32 `json:"checksum"`
	// Next lies past the markers and aborted records that followed it.
	Next int64 `json:"next"`
}

func checksum(r source.Record) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(r.Key), crc32.IEEETable, r.Value)
}

func encodeState(last source.Record, next int64) ([]byte, error) {
	return json.Marshal(state{Format: stateFormat, Checksum: checksum(last), Next: next})
}

// stateOf goes by the offset alone if a bookmark has no state that this release wrote.
func stateOf(b source.Bookmark) (s state) {
	if json.Unmarshal(b.State, &s) != nil || s.Format != stateFormat {
		return state{Next: b.Next}
	}
	return s
}

// witness is the last record that has landed of a partition.
type witness struct {
	offset   int64
	checksum uint32
}

// resume returns the place at which a partition with those edges is taken up.
func (r *reader) resume(partition int32, oldest, newest int64) (*place, error) {
	at := &place{next: oldest, stable: newest}
	i := slices.IndexFunc(r.request.From, func(b source.Bookmark) bool { return b.Partition == partition })
	if i < 0 {
		if len(r.request.From) == 0 || oldest == 0 || oldest == newest {
			return at, nil
		}
		return at, r.emit(source.Batch{Notice: fmt.Sprintf(
			"%s are missing: the broker deleted them, perhaps before the first ingest, and nothing of that partition has landed", r.offsets(partition, 0, oldest))})
	}
	landed, kept := r.request.From[i].Next, stateOf(r.request.From[i])
	switch missing := r.offsets(partition, kept.Next, oldest); {
	case landed > newest:
		return nil, r.recreated(partition, fmt.Sprintf("ends at offset %d, though offset %d has landed", newest, landed-1))
	case kept.Format != 0 && landed > oldest:
		at.next, at.witness = landed-1, &witness{landed - 1, kept.Checksum}
	case kept.Next >= oldest:
		at.next = max(landed, oldest)
	case r.request.SkipMissing:
		return at, r.emit(source.Batch{Notice: "skipping " + missing + ", which the broker has deleted"})
	default:
		return nil, fault.New(fault.NotFound, "%s are missing: the broker deleted them before they had landed. To go on without them, add --skip-missing", missing)
	}
	return at, nil
}

// withoutWitness takes off the record that was read again, unless compaction has removed it.
func (r *reader) withoutWitness(records []source.Record, at *place) ([]source.Record, error) {
	if at.witness == nil || len(records) == 0 || records[0].Offset != at.witness.offset {
		return records, nil
	}
	if checksum(records[0]) != at.witness.checksum {
		return nil, r.recreated(records[0].Partition, fmt.Sprintf("has another message at offset %d than the one that landed", at.witness.offset))
	}
	return records[1:], nil
}

func (r *reader) offsets(partition int32, from, before int64) string {
	return fmt.Sprintf("offsets %d to %d of partition %d of the topic %q", from, before-1, partition, r.name)
}

func (r *reader) recreated(partition int32, sign string) error {
	return fault.New(fault.Conflict, "partition %d of the topic %q %s: the topic was recreated or truncated. Declare it as a source of another name", partition, r.name, sign)
}

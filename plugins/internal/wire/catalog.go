package wire

import (
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeSnapshot returns the message for a warehouse.Snapshot.
func EncodeSnapshot(v warehouse.Snapshot) *pb.Snapshot {
	return &pb.Snapshot{
		Server:         encodeServer(v.Server),
		DatabaseExists: v.DatabaseExists,
		Relations:      Each(v.Relations, encodeRelation),
	}
}

// DecodeSnapshot is the inverse of EncodeSnapshot.
func DecodeSnapshot(m *pb.Snapshot) warehouse.Snapshot {
	return warehouse.Snapshot{
		Server:         decodeServer(m.GetServer()),
		DatabaseExists: m.GetDatabaseExists(),
		Relations:      Each(m.GetRelations(), decodeRelation),
	}
}

func encodeServer(v warehouse.Server) *pb.Server {
	return &pb.Server{
		Version:      []byte(v.Version),
		Cores:        int64(v.Cores),
		QueryMemory:  v.QueryMemory,
		MaxDropBytes: v.MaxDropBytes,
		CanPause:     v.CanPause,
		ReplayOnly:   encodeTexts(v.ReplayOnly),
	}
}

func decodeServer(m *pb.Server) warehouse.Server {
	return warehouse.Server{
		Version:      string(m.GetVersion()),
		Cores:        int(m.GetCores()),
		QueryMemory:  m.GetQueryMemory(),
		MaxDropBytes: m.GetMaxDropBytes(),
		CanPause:     m.GetCanPause(),
		ReplayOnly:   decodeTexts(m.GetReplayOnly()),
	}
}

func encodeRelation(v warehouse.Relation) *pb.Relation {
	return &pb.Relation{
		Name:       EncodeName(v.Name),
		Kind:       string(v.Kind),
		Generation: []byte(v.Generation),
		Structure:  []byte(v.Structure),
		Mark:       EncodeOptional(v.Mark, encodeMark),
		Engine:     []byte(v.Engine),
		Columns:    Each(v.Columns, EncodeColumn),
		SortingKey: []byte(v.SortingKey),
		HasTtl:     v.HasTTL,
		Settings:   Each(v.Settings, EncodeSetting),
		Stuck:      v.Stuck,
		Reads:      Each(v.Reads, EncodeName),
		Trigger:    EncodeName(v.Trigger),
		Target:     EncodeName(v.Target),
		Rows:       v.Rows,
		Bytes:      v.Bytes,
		Parts:      v.Parts,
	}
}

func decodeRelation(m *pb.Relation) warehouse.Relation {
	return warehouse.Relation{
		Name:       DecodeName(m.GetName()),
		Kind:       warehouse.Kind(m.GetKind()),
		Generation: string(m.GetGeneration()),
		Structure:  string(m.GetStructure()),
		Mark:       DecodeOptional(m.GetMark(), decodeMark),
		Engine:     string(m.GetEngine()),
		Columns:    Each(m.GetColumns(), DecodeColumn),
		SortingKey: string(m.GetSortingKey()),
		HasTTL:     m.GetHasTtl(),
		Settings:   Each(m.GetSettings(), DecodeSetting),
		Stuck:      m.GetStuck(),
		Reads:      Each(m.GetReads(), DecodeName),
		Trigger:    DecodeName(m.GetTrigger()),
		Target:     DecodeName(m.GetTarget()),
		Rows:       m.GetRows(),
		Bytes:      m.GetBytes(),
		Parts:      m.GetParts(),
	}
}

func encodeMark(v warehouse.Mark) *pb.Mark {
	return &pb.Mark{
		Format:      int64(v.Format),
		Project:     []byte(v.Project),
		Pipeline:    []byte(v.Pipeline),
		Subject:     []byte(v.Subject),
		Role:        []byte(v.Role),
		Filling:     v.Filling,
		StartTime:   EncodeTime(v.StartTime),
		Declared:    []byte(v.Declared),
		Built:       []byte(v.Built),
		Description: []byte(v.Description),
		Stream:      []byte(v.Stream),
	}
}

func decodeMark(m *pb.Mark) warehouse.Mark {
	return warehouse.Mark{
		Format:      int(m.GetFormat()),
		Project:     string(m.GetProject()),
		Pipeline:    string(m.GetPipeline()),
		Subject:     string(m.GetSubject()),
		Role:        warehouse.Role(m.GetRole()),
		Filling:     m.GetFilling(),
		StartTime:   DecodeTime(m.GetStartTime()),
		Declared:    string(m.GetDeclared()),
		Built:       string(m.GetBuilt()),
		Description: string(m.GetDescription()),
		Stream:      string(m.GetStream()),
	}
}

// EncodeTable returns the message for a warehouse.Table.
func EncodeTable(v warehouse.Table) *pb.Table {
	return &pb.Table{
		Name:        EncodeName(v.Name),
		Columns:     Each(v.Columns, EncodeColumn),
		Indexes:     Each(v.Indexes, encodeIndex),
		Engine:      []byte(v.Engine),
		OrderBy:     encodeTexts(v.OrderBy),
		PartitionBy: []byte(v.PartitionBy),
		Ttl:         []byte(v.TTL),
		Settings:    Each(v.Settings, EncodeSetting),
	}
}

// DecodeTable is the inverse of EncodeTable.
func DecodeTable(m *pb.Table) warehouse.Table {
	return warehouse.Table{
		Name:        DecodeName(m.GetName()),
		Columns:     Each(m.GetColumns(), DecodeColumn),
		Indexes:     Each(m.GetIndexes(), decodeIndex),
		Engine:      string(m.GetEngine()),
		OrderBy:     decodeTexts(m.GetOrderBy()),
		PartitionBy: string(m.GetPartitionBy()),
		TTL:         string(m.GetTtl()),
		Settings:    Each(m.GetSettings(), DecodeSetting),
	}
}

func encodeIndex(v warehouse.Index) *pb.Index {
	return &pb.Index{
		Name:        []byte(v.Name),
		Expression:  []byte(v.Expression),
		Type:        []byte(v.Type),
		Granularity: v.Granularity,
	}
}

func decodeIndex(m *pb.Index) warehouse.Index {
	return warehouse.Index{
		Name:        string(m.GetName()),
		Expression:  string(m.GetExpression()),
		Type:        string(m.GetType()),
		Granularity: m.GetGranularity(),
	}
}

func encodeConsumer(v warehouse.Consumer) *pb.Consumer {
	return &pb.Consumer{Engine: []byte(v.Engine), Settings: Each(v.Settings, EncodeSetting)}
}

func decodeConsumer(m *pb.Consumer) warehouse.Consumer {
	return warehouse.Consumer{Engine: string(m.GetEngine()), Settings: Each(m.GetSettings(), DecodeSetting)}
}

package wire

import (
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeProgress returns the message for a warehouse.Progress.
func EncodeProgress(v warehouse.Progress) *pb.Progress {
	return &pb.Progress{Rows: v.Rows, Bytes: v.Bytes}
}

// DecodeProgress is the inverse of EncodeProgress.
func DecodeProgress(m *pb.Progress) warehouse.Progress {
	return warehouse.Progress{Rows: m.GetRows(), Bytes: m.GetBytes()}
}

// EncodeOwner returns the message for a warehouse.Owner.
func EncodeOwner(v warehouse.Owner) *pb.Owner {
	return &pb.Owner{
		Id:      []byte(v.ID),
		Command: []byte(v.Command),
		User:    []byte(v.User),
		Host:    []byte(v.Host),
		Pid:     int64(v.PID),
		Since:   EncodeTime(v.Since),
	}
}

// DecodeOwner is the inverse of EncodeOwner.
func DecodeOwner(m *pb.Owner) warehouse.Owner {
	return warehouse.Owner{
		ID:      string(m.GetId()),
		Command: string(m.GetCommand()),
		User:    string(m.GetUser()),
		Host:    string(m.GetHost()),
		PID:     int(m.GetPid()),
		Since:   DecodeTime(m.GetSince()),
	}
}

// EncodeAppliedSQL returns the message for a warehouse.AppliedSQL.
func EncodeAppliedSQL(v warehouse.AppliedSQL) *pb.AppliedSQL {
	return &pb.AppliedSQL{Model: []byte(v.Model), Sql: []byte(v.SQL)}
}

// DecodeAppliedSQL is the inverse of EncodeAppliedSQL.
func DecodeAppliedSQL(m *pb.AppliedSQL) warehouse.AppliedSQL {
	return warehouse.AppliedSQL{Model: string(m.GetModel()), SQL: string(m.GetSql())}
}

// EncodeStatements returns the message for the SQL of one op.
func EncodeStatements(v []string) *pb.Statements { return &pb.Statements{Statements: encodeTexts(v)} }

// DecodeStatements is the inverse of EncodeStatements.
func DecodeStatements(m *pb.Statements) []string { return decodeTexts(m.GetStatements()) }

// EncodeOwnership returns the message for a warehouse.Ownership.
func EncodeOwnership(v warehouse.Ownership) *pb.Ownership {
	return &pb.Ownership{
		Relation:   []byte(v.Relation),
		Generation: []byte(v.Generation),
		Kind:       string(v.Kind),
		Project:    []byte(v.Project),
		Pipeline:   []byte(v.Pipeline),
		Subject:    []byte(v.Subject),
		Role:       []byte(v.Role),
		Run:        []byte(v.Run),
		Dropped:    v.Dropped,
	}
}

// DecodeOwnership is the inverse of EncodeOwnership.
func DecodeOwnership(m *pb.Ownership) warehouse.Ownership {
	return warehouse.Ownership{
		Relation:   string(m.GetRelation()),
		Generation: string(m.GetGeneration()),
		Kind:       warehouse.Kind(m.GetKind()),
		Project:    string(m.GetProject()),
		Pipeline:   string(m.GetPipeline()),
		Subject:    string(m.GetSubject()),
		Role:       warehouse.Role(m.GetRole()),
		Run:        string(m.GetRun()),
		Dropped:    m.GetDropped(),
	}
}

package wire

import (
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeOp returns the message for an op. That of a nil op is empty.
func EncodeOp(op warehouse.Op) *pb.Op {
	var m pb.Op
	switch op := op.(type) {
	case warehouse.CreateTable:
		m.Op = &pb.Op_CreateTable{CreateTable: encodeCreateTable(op)}
	case warehouse.Rehearse:
		m.Op = &pb.Op_Rehearse{Rehearse: encodeRehearse(op)}
	case warehouse.CreateFeed:
		m.Op = &pb.Op_CreateFeed{CreateFeed: encodeCreateFeed(op)}
	case warehouse.CreateView:
		m.Op = &pb.Op_CreateView{CreateView: encodeCreateView(op)}
	case warehouse.CreateLanding:
		m.Op = &pb.Op_CreateLanding{CreateLanding: encodeCreateLanding(op)}
	case warehouse.CreateConsumer:
		m.Op = &pb.Op_CreateConsumer{CreateConsumer: encodeCreateConsumer(op)}
	case warehouse.CreateLandingFeed:
		m.Op = &pb.Op_CreateLandingFeed{CreateLandingFeed: encodeCreateLandingFeed(op)}
	case warehouse.SetMark:
		m.Op = &pb.Op_SetMark{SetMark: encodeSetMark(op)}
	case warehouse.Drop:
		m.Op = &pb.Op_Drop{Drop: encodeDrop(op)}
	case warehouse.Truncate:
		m.Op = &pb.Op_Truncate{Truncate: encodeTruncate(op)}
	case warehouse.HoldMerges:
		m.Op = &pb.Op_HoldMerges{HoldMerges: encodeHoldMerges(op)}
	case warehouse.SetTTL:
		m.Op = &pb.Op_SetTtl{SetTtl: encodeSetTTL(op)}
	case warehouse.InsertRows:
		m.Op = &pb.Op_InsertRows{InsertRows: encodeInsertRows(op)}
	case warehouse.Merge:
		m.Op = &pb.Op_Merge{Merge: encodeMerge(op)}
	case warehouse.DropScratch:
		m.Op = &pb.Op_DropScratch{DropScratch: encodeDropScratch(op)}
	case warehouse.Pause:
		m.Op = &pb.Op_Pause{Pause: encodePause(op)}
	case warehouse.Resume:
		m.Op = &pb.Op_Resume{Resume: encodeResume(op)}
	case warehouse.Drain:
		m.Op = &pb.Op_Drain{Drain: encodeDrain(op)}
	case warehouse.OpenBoundary:
		m.Op = &pb.Op_OpenBoundary{OpenBoundary: encodeOpenBoundary(op)}
	case warehouse.SealBoundary:
		m.Op = &pb.Op_SealBoundary{SealBoundary: encodeSealBoundary(op)}
	case warehouse.CaptureBoundary:
		m.Op = &pb.Op_CaptureBoundary{CaptureBoundary: encodeCaptureBoundary(op)}
	case warehouse.CloseBoundary:
		m.Op = &pb.Op_CloseBoundary{CloseBoundary: encodeCloseBoundary(op)}
	case warehouse.DiscardBoundary:
		m.Op = &pb.Op_DiscardBoundary{DiscardBoundary: encodeDiscardBoundary(op)}
	case warehouse.Replay:
		m.Op = &pb.Op_Replay{Replay: encodeReplay(op)}
	}
	return &m
}

// DecodeOp gives a fault.Unsupported for an op of a later release.
func DecodeOp(m *pb.Op) (warehouse.Op, error) {
	switch op := m.GetOp().(type) {
	case *pb.Op_CreateTable:
		return decodeCreateTable(op.CreateTable), nil
	case *pb.Op_Rehearse:
		return decodeRehearse(op.Rehearse), nil
	case *pb.Op_CreateFeed:
		return decodeCreateFeed(op.CreateFeed), nil
	case *pb.Op_CreateView:
		return decodeCreateView(op.CreateView), nil
	case *pb.Op_CreateLanding:
		return decodeCreateLanding(op.CreateLanding), nil
	case *pb.Op_CreateConsumer:
		return decodeCreateConsumer(op.CreateConsumer), nil
	case *pb.Op_CreateLandingFeed:
		return decodeCreateLandingFeed(op.CreateLandingFeed), nil
	case *pb.Op_SetMark:
		return decodeSetMark(op.SetMark), nil
	case *pb.Op_Drop:
		return decodeDrop(op.Drop), nil
	case *pb.Op_Truncate:
		return decodeTruncate(op.Truncate), nil
	case *pb.Op_HoldMerges:
		return decodeHoldMerges(op.HoldMerges), nil
	case *pb.Op_SetTtl:
		return decodeSetTTL(op.SetTtl), nil
	case *pb.Op_InsertRows:
		return decodeInsertRows(op.InsertRows), nil
	case *pb.Op_Merge:
		return decodeMerge(op.Merge), nil
	case *pb.Op_DropScratch:
		return decodeDropScratch(op.DropScratch), nil
	case *pb.Op_Pause:
		return decodePause(op.Pause), nil
	case *pb.Op_Resume:
		return decodeResume(op.Resume), nil
	case *pb.Op_Drain:
		return decodeDrain(op.Drain), nil
	case *pb.Op_OpenBoundary:
		return decodeOpenBoundary(op.OpenBoundary), nil
	case *pb.Op_SealBoundary:
		return decodeSealBoundary(op.SealBoundary), nil
	case *pb.Op_CaptureBoundary:
		return decodeCaptureBoundary(op.CaptureBoundary), nil
	case *pb.Op_CloseBoundary:
		return decodeCloseBoundary(op.CloseBoundary), nil
	case *pb.Op_DiscardBoundary:
		return decodeDiscardBoundary(op.DiscardBoundary), nil
	case *pb.Op_Replay:
		return decodeReplay(op.Replay), nil
	default:
		return nil, fault.New(fault.Unsupported, "the warehouse plugin does not know this operation; upgrade it")
	}
}

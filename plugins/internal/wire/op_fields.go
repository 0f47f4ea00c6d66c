package wire

import (
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

func encodeCreateTable(v warehouse.CreateTable) *pb.CreateTable {
	return &pb.CreateTable{Table: EncodeTable(v.Table), Mark: encodeMark(v.Mark)}
}

func decodeCreateTable(m *pb.CreateTable) warehouse.CreateTable {
	return warehouse.CreateTable{Table: DecodeTable(m.GetTable()), Mark: decodeMark(m.GetMark())}
}

func encodeRehearse(v warehouse.Rehearse) *pb.Rehearse {
	return &pb.Rehearse{Table: EncodeTable(v.Table), Scratch: EncodeName(v.Scratch)}
}

func decodeRehearse(m *pb.Rehearse) warehouse.Rehearse {
	return warehouse.Rehearse{Table: DecodeTable(m.GetTable()), Scratch: DecodeName(m.GetScratch())}
}

func encodeCreateFeed(v warehouse.CreateFeed) *pb.CreateFeed {
	return &pb.CreateFeed{
		Name:   EncodeName(v.Name),
		Target: EncodeName(v.Target),
		Query:  EncodeQuery(v.Query),
		Mark:   encodeMark(v.Mark),
	}
}

func decodeCreateFeed(m *pb.CreateFeed) warehouse.CreateFeed {
	return warehouse.CreateFeed{
		Name:   DecodeName(m.GetName()),
		Target: DecodeName(m.GetTarget()),
		Query:  DecodeQuery(m.GetQuery()),
		Mark:   decodeMark(m.GetMark()),
	}
}

func encodeCreateView(v warehouse.CreateView) *pb.CreateView {
	return &pb.CreateView{Name: EncodeName(v.Name), Query: EncodeQuery(v.Query), Mark: encodeMark(v.Mark)}
}

func decodeCreateView(m *pb.CreateView) warehouse.CreateView {
	return warehouse.CreateView{
		Name:  DecodeName(m.GetName()),
		Query: DecodeQuery(m.GetQuery()),
		Mark:  decodeMark(m.GetMark()),
	}
}

func encodeCreateLanding(v warehouse.CreateLanding) *pb.CreateLanding {
	return &pb.CreateLanding{Name: EncodeName(v.Name), Ttl: []byte(v.TTL), Mark: encodeMark(v.Mark)}
}

func decodeCreateLanding(m *pb.CreateLanding) warehouse.CreateLanding {
	return warehouse.CreateLanding{
		Name: DecodeName(m.GetName()),
		TTL:  string(m.GetTtl()),
		Mark: decodeMark(m.GetMark()),
	}
}

func encodeCreateConsumer(v warehouse.CreateConsumer) *pb.CreateConsumer {
	return &pb.CreateConsumer{
		Name:     EncodeName(v.Name),
		Consumer: encodeConsumer(v.Consumer),
		Mark:     encodeMark(v.Mark),
	}
}

func decodeCreateConsumer(m *pb.CreateConsumer) warehouse.CreateConsumer {
	return warehouse.CreateConsumer{
		Name:     DecodeName(m.GetName()),
		Consumer: decodeConsumer(m.GetConsumer()),
		Mark:     decodeMark(m.GetMark()),
	}
}

func encodeCreateLandingFeed(v warehouse.CreateLandingFeed) *pb.CreateLandingFeed {
	return &pb.CreateLandingFeed{
		Name:     EncodeName(v.Name),
		Consumer: EncodeName(v.Consumer),
		Landing:  EncodeName(v.Landing),
		Mark:     encodeMark(v.Mark),
	}
}

func decodeCreateLandingFeed(m *pb.CreateLandingFeed) warehouse.CreateLandingFeed {
	return warehouse.CreateLandingFeed{
		Name:     DecodeName(m.GetName()),
		Consumer: DecodeName(m.GetConsumer()),
		Landing:  DecodeName(m.GetLanding()),
		Mark:     decodeMark(m.GetMark()),
	}
}

func encodeSetMark(v warehouse.SetMark) *pb.SetMark {
	return &pb.SetMark{Name: EncodeName(v.Name), Mark: encodeMark(v.Mark)}
}

func decodeSetMark(m *pb.SetMark) warehouse.SetMark {
	return warehouse.SetMark{Name: DecodeName(m.GetName()), Mark: decodeMark(m.GetMark())}
}

func encodeDrop(v warehouse.Drop) *pb.Drop {
	return &pb.Drop{Name: EncodeName(v.Name), Kind: string(v.Kind)}
}

func decodeDrop(m *pb.Drop) warehouse.Drop {
	return warehouse.Drop{Name: DecodeName(m.GetName()), Kind: warehouse.Kind(m.GetKind())}
}

func encodeHoldMerges(v warehouse.HoldMerges) *pb.HoldMerges {
	return &pb.HoldMerges{Name: EncodeName(v.Name), Hold: v.Hold}
}

func decodeHoldMerges(m *pb.HoldMerges) warehouse.HoldMerges {
	return warehouse.HoldMerges{Name: DecodeName(m.GetName()), Hold: m.GetHold()}
}

func encodeTruncate(v warehouse.Truncate) *pb.Truncate {
	return &pb.Truncate{Name: EncodeName(v.Name)}
}

func decodeTruncate(m *pb.Truncate) warehouse.Truncate {
	return warehouse.Truncate{Name: DecodeName(m.GetName())}
}

func encodePause(v warehouse.Pause) *pb.Pause {
	return &pb.Pause{Consumer: EncodeName(v.Consumer), Record: EncodeName(v.Record)}
}

func decodePause(m *pb.Pause) warehouse.Pause {
	return warehouse.Pause{Consumer: DecodeName(m.GetConsumer()), Record: DecodeName(m.GetRecord())}
}

func encodeResume(v warehouse.Resume) *pb.Resume {
	return &pb.Resume{Consumer: EncodeName(v.Consumer), Record: EncodeName(v.Record)}
}

func decodeResume(m *pb.Resume) warehouse.Resume {
	return warehouse.Resume{Consumer: DecodeName(m.GetConsumer()), Record: DecodeName(m.GetRecord())}
}

func encodeDrain(v warehouse.Drain) *pb.Drain {
	return &pb.Drain{Tables: Each(v.Tables, EncodeName), Briefly: v.Briefly}
}

func decodeDrain(m *pb.Drain) warehouse.Drain {
	return warehouse.Drain{Tables: Each(m.GetTables(), DecodeName), Briefly: m.GetBriefly()}
}

func encodeOpenBoundary(v warehouse.OpenBoundary) *pb.OpenBoundary {
	return &pb.OpenBoundary{Boundary: EncodeBoundary(v.Boundary)}
}

func decodeOpenBoundary(m *pb.OpenBoundary) warehouse.OpenBoundary {
	return warehouse.OpenBoundary{Boundary: DecodeBoundary(m.GetBoundary())}
}

func encodeSealBoundary(v warehouse.SealBoundary) *pb.SealBoundary {
	return &pb.SealBoundary{Boundary: EncodeBoundary(v.Boundary)}
}

func decodeSealBoundary(m *pb.SealBoundary) warehouse.SealBoundary {
	return warehouse.SealBoundary{Boundary: DecodeBoundary(m.GetBoundary())}
}

func encodeCaptureBoundary(v warehouse.CaptureBoundary) *pb.CaptureBoundary {
	return &pb.CaptureBoundary{Boundary: EncodeBoundary(v.Boundary)}
}

func decodeCaptureBoundary(m *pb.CaptureBoundary) warehouse.CaptureBoundary {
	return warehouse.CaptureBoundary{Boundary: DecodeBoundary(m.GetBoundary())}
}

func encodeCloseBoundary(v warehouse.CloseBoundary) *pb.CloseBoundary {
	return &pb.CloseBoundary{Boundary: EncodeBoundary(v.Boundary)}
}

func decodeCloseBoundary(m *pb.CloseBoundary) warehouse.CloseBoundary {
	return warehouse.CloseBoundary{Boundary: DecodeBoundary(m.GetBoundary())}
}

func encodeDiscardBoundary(v warehouse.DiscardBoundary) *pb.DiscardBoundary {
	return &pb.DiscardBoundary{Boundary: EncodeBoundary(v.Boundary)}
}

func decodeDiscardBoundary(m *pb.DiscardBoundary) warehouse.DiscardBoundary {
	return warehouse.DiscardBoundary{Boundary: DecodeBoundary(m.GetBoundary())}
}

func encodeReplay(v warehouse.Replay) *pb.Replay {
	return &pb.Replay{
		Boundary:   EncodeBoundary(v.Boundary),
		Into:       EncodeName(v.Into),
		Columns:    encodeTexts(v.Columns),
		Query:      EncodeQuery(v.Query),
		Slice:      encodeSlice(v.Slice),
		From:       encodeFrontier(v.From),
		Repeats:    v.Repeats,
		Ordered:    v.Ordered,
		Quiet:      v.Quiet,
		BlockRows:  v.BlockRows,
		BlockBytes: v.BlockBytes,
		Threads:    int64(v.Threads),
		Settings:   Each(v.Settings, EncodeSetting),
	}
}

func decodeReplay(m *pb.Replay) warehouse.Replay {
	return warehouse.Replay{
		Boundary:   DecodeBoundary(m.GetBoundary()),
		Into:       DecodeName(m.GetInto()),
		Columns:    decodeTexts(m.GetColumns()),
		Query:      DecodeQuery(m.GetQuery()),
		Slice:      decodeSlice(m.GetSlice()),
		From:       decodeFrontier(m.GetFrom()),
		Repeats:    m.GetRepeats(),
		Ordered:    m.GetOrdered(),
		Quiet:      m.GetQuiet(),
		BlockRows:  m.GetBlockRows(),
		BlockBytes: m.GetBlockBytes(),
		Threads:    int(m.GetThreads()),
		Settings:   Each(m.GetSettings(), DecodeSetting),
	}
}

func encodeSetTTL(v warehouse.SetTTL) *pb.SetTTL {
	return &pb.SetTTL{Name: EncodeName(v.Name), Ttl: []byte(v.TTL)}
}

func decodeSetTTL(m *pb.SetTTL) warehouse.SetTTL {
	return warehouse.SetTTL{Name: DecodeName(m.GetName()), TTL: string(m.GetTtl())}
}

func encodeInsertRows(v warehouse.InsertRows) *pb.InsertRows {
	return &pb.InsertRows{Table: EncodeTable(v.Table), Rows: encodeTexts(v.Rows)}
}

func decodeInsertRows(m *pb.InsertRows) warehouse.InsertRows {
	return warehouse.InsertRows{Table: DecodeTable(m.GetTable()), Rows: decodeTexts(m.GetRows())}
}

func encodeMerge(v warehouse.Merge) *pb.Merge {
	return &pb.Merge{Name: EncodeName(v.Name)}
}

func decodeMerge(m *pb.Merge) warehouse.Merge {
	return warehouse.Merge{Name: DecodeName(m.GetName())}
}

func encodeDropScratch(v warehouse.DropScratch) *pb.DropScratch {
	return &pb.DropScratch{Database: []byte(v.Database)}
}

func decodeDropScratch(m *pb.DropScratch) warehouse.DropScratch {
	return warehouse.DropScratch{Database: string(m.GetDatabase())}
}

package wire

import (
	"github.com/streambuild/stb/ports/audit"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeCheck returns the message for an audit.Check.
func EncodeCheck(v audit.Check) *pb.Check {
	return &pb.Check{Name: []byte(v.Name), Query: EncodeQuery(v.Query)}
}

// DecodeCheck is the inverse of EncodeCheck.
func DecodeCheck(m *pb.Check) audit.Check {
	return audit.Check{Name: string(m.GetName()), Query: DecodeQuery(m.GetQuery())}
}

// EncodeFinding returns the message for an audit.Finding.
func EncodeFinding(v audit.Finding) *pb.Finding {
	return &pb.Finding{Check: []byte(v.Check), Violations: v.Violations, Sample: EncodeRows(v.Sample)}
}

// DecodeFinding is the inverse of EncodeFinding.
func DecodeFinding(m *pb.Finding) audit.Finding {
	return audit.Finding{
		Check:      string(m.GetCheck()),
		Violations: m.GetViolations(),
		Sample:     DecodeRows(m.GetSample()),
	}
}

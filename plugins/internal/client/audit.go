package client

import (
	"context"
	"sync"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Audit returns the audit plugin that supervisor runs.
func Audit(supervisor Supervisor) plugin.Plugin[audit.Audit] {
	return newPlugin(supervisor, pb.NewAuditServiceClient, func(i *instance[pb.AuditServiceClient]) audit.Audit {
		return remoteAudit{i}
	})
}

type remoteAudit struct {
	*instance[pb.AuditServiceClient]
}

func (a remoteAudit) Checks(ctx context.Context) ([]audit.Check, error) {
	r, err := ask(ctx, a.instance, func(ctx context.Context, c pb.AuditServiceClient, handle uint64) (*pb.ChecksResponse, error) {
		return c.Checks(ctx, &pb.ChecksRequest{Instance: handle})
	})
	return wire.Each(r.GetChecks(), wire.DecodeCheck), err
}

func (a remoteAudit) Run(ctx context.Context, reader audit.Reader) ([]audit.Finding, error) {
	// The reader is valid during this call only, so no read may outlast it.
	var reads sync.WaitGroup
	defer reads.Wait()
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()

	var findings []audit.Finding
	err := a.call(ctx, func(ctx context.Context, c pb.AuditServiceClient, handle uint64) error {
		stream, err := c.Run(ctx)
		if err != nil {
			return err
		}
		var sending sync.Mutex
		send := func(m *pb.RunRequest) {
			sending.Lock()
			defer sending.Unlock()
			_ = stream.Send(m) // a send that fails ends the stream, and Recv says why
		}
		send(&pb.RunRequest{Message: &pb.RunRequest_Instance{Instance: handle}})
		return receive(stream, func(m *pb.RunResponse) {
			switch m := m.GetMessage().(type) {
			case *pb.RunResponse_Read:
				reads.Go(func() { send(answerRead(reading, reader, m.Read)) })
			case *pb.RunResponse_Findings:
				findings = wire.Each(m.Findings.GetFindings(), wire.DecodeFinding)
			}
		})
	})
	return findings, err
}

func answerRead(ctx context.Context, reader audit.Reader, read *pb.Read) *pb.RunRequest {
	result := &pb.ReadResult{Id: read.GetId()}
	if rows, err := reader.Read(ctx, wire.DecodeQuery(read.GetQuery())); err != nil {
		result.Outcome = &pb.ReadResult_Failure{Failure: wire.EncodeError(err)}
	} else {
		result.Outcome = &pb.ReadResult_Rows{Rows: wire.EncodeRows(rows)}
	}
	return &pb.RunRequest{Message: &pb.RunRequest_Result{Result: result}}
}

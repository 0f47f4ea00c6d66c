package client_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/streambuild/stb/plugins/internal/client"
	"github.com/streambuild/stb/plugins/internal/server"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// parallelAudit reads the queries "0", "1" and so on, all at once.
type parallelAudit struct {
	audit.Audit
	reads int
}

func (a parallelAudit) Run(ctx context.Context, reader audit.Reader) ([]audit.Finding, error) {
	findings, errs := make([]audit.Finding, a.reads), make([]error, a.reads)
	var reads sync.WaitGroup
	for i := range a.reads {
		reads.Go(func() { findings[i].Sample, errs[i] = reader.Read(ctx, sqltext.Text(strconv.Itoa(i))) })
	}
	reads.Wait()
	return findings, errors.Join(errs...)
}

type readerFunc func(context.Context, sqltext.Query) (warehouse.Rows, error)

func (f readerFunc) Read(ctx context.Context, query sqltext.Query) (warehouse.Rows, error) {
	return f(ctx, query)
}

func remoteAudit(t *testing.T, reads int) audit.Audit {
	return configure(t, client.Audit(serve(t, fixed[audit.Audit]{parallelAudit{reads: reads}}, server.Audit)))
}

func TestEachReadGetsItsOwnRows(t *testing.T) {
	findings, err := remoteAudit(t, 20).Run(t.Context(), readerFunc(func(_ context.Context, q sqltext.Query) (warehouse.Rows, error) {
		return warehouse.Rows{Columns: []warehouse.Column{{Name: q.String()}}}, nil
	}))
	if err != nil || len(findings) != 20 {
		t.Fatalf("got %d findings and %v", len(findings), err)
	}
	for i, finding := range findings {
		if got := finding.Sample.Columns[0].Name; got != strconv.Itoa(i) {
			t.Errorf("read %d got the rows of %s", i, got)
		}
	}
}

func TestReadersErrorCrossesBothWays(t *testing.T) {
	_, err := remoteAudit(t, 1).Run(t.Context(), readerFunc(func(context.Context, sqltext.Query) (warehouse.Rows, error) {
		return warehouse.Rows{}, fault.New(fault.Denied, "no grant")
	}))
	if fault.CodeOf(err) != fault.Denied || err.Error() != "no grant" {
		t.Errorf("got %v", err)
	}
}

func TestCancelledRunWaitsForItsReads(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var ended atomic.Bool
	_, err := remoteAudit(t, 1).Run(ctx, readerFunc(func(ctx context.Context, _ sqltext.Query) (warehouse.Rows, error) {
		defer ended.Store(true)
		cancel()
		<-ctx.Done()
		return warehouse.Rows{}, ctx.Err()
	}))
	if !errors.Is(err, context.Canceled) || !ended.Load() {
		t.Errorf("got %v; the read has ended: %t", err, ended.Load())
	}
}

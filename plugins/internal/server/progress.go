package server

import (
	"sync"
	"sync/atomic"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// relayProgress runs work and sends what it reports. Reporting never blocks:
// while the host is behind, a newer total replaces the one that waits.
func relayProgress(stream pb.WarehouseService_ExecuteServer, work func(report func(warehouse.Progress))) {
	var latest atomic.Pointer[warehouse.Progress]
	flush := func() {
		if progress := latest.Swap(nil); progress != nil {
			// A broken stream cancels the work and fails the sending of its result.
			_ = stream.Send(&pb.ExecuteResponse{Progress: wire.EncodeProgress(*progress)})
		}
	}
	changed, done := make(chan struct{}, 1), make(chan struct{})
	var sender sync.WaitGroup
	defer sender.Wait()
	defer close(done)
	sender.Go(func() {
		for {
			select {
			case <-changed:
				flush()
			case <-done:
				flush()
				return
			}
		}
	})
	work(func(progress warehouse.Progress) {
		latest.Store(&progress)
		select {
		case changed <- struct{}{}:
		default:
		}
	})
}

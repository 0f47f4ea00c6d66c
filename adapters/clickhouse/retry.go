package clickhouse

import (
	"context"
	"fmt"

	"github.com/streambuild/stb/ports/warehouse"
)

// failingSince gives the server's time, and when a view or a commit last failed on a
// batch that a consumer has yet to commit, or 0. After a minute no retry is expected.
const failingSince = `SELECT toInt64(now()), toInt64(max(threw)) FROM (
	SELECT arrayMax(arrayFilter((at, text) -> multiSearchAnyCaseInsensitive(text, ['while pushing to view', 'commit attempts failed']),
		exceptions.time, exceptions.text)) AS threw
	FROM system.kafka_consumers
	WHERE database = %s AND table = %s AND threw > last_commit_time AND threw > now() - 60)`

// awaitRetry waits until a consumer whose cycle failed has committed its batch, or
// keeps failing. That batch has landed already, so if it were still uncommitted
// at a boundary, it would be replayed and then come live as well.
func (s *server) awaitRetry(ctx context.Context, consumer warehouse.Name) error {
	// A cycle that began before the view was dropped may still throw for so many seconds.
	const grace = 2
	sql := fmt.Sprintf(failingSince, literal(consumer.Database), literal(consumer.Name))
	var began int64
	return poll(ctx, func() (bool, error) {
		var now, threw int64
		err := s.scanOne(ctx, sql, &now, &threw)
		if began == 0 {
			began = now
		}
		return threw == 0 || threw > began+grace, err
	})
}

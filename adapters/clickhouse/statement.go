package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
)

// statement is SQL and the way to send it. It never has bound arguments: the
// driver would take a ? in the author's SQL for a placeholder.
type statement struct {
	sql      string
	database string  // where bare names are looked up, if it exists
	owner    string  // of the lock, for statements that change something
	session  ch.Conn // in place of the shared pool
	readonly int
	anyType  bool // allows the column types that queries give and the server finds suspicious
	progress func(*ch.Progress)
}

const (
	// defaultMaxQuerySize is the longest statement that a server parses unasked.
	defaultMaxQuerySize = 256 << 10
	killTimeout         = 45 * time.Second
	pollInterval        = 10 * time.Millisecond
)

func (s *server) exec(ctx context.Context, st statement) error {
	return s.send(ctx, st, func(ctx context.Context, conn ch.Conn) error { return conn.Exec(ctx, st.sql) })
}

// scan runs a query and calls each for every row.
func (s *server) scan(ctx context.Context, st statement, each func(driver.Rows) error) error {
	return s.stream(ctx, st, func(rows driver.Rows) error {
		for rows.Next() {
			if err := each(rows); err != nil {
				return err
			}
		}
		return nil
	})
}

// scanOne runs a query of at most one row.
func (s *server) scanOne(ctx context.Context, sql string, into ...any) error {
	return s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error { return rows.Scan(into...) })
}

// stream runs a query and hands its result to read, whose error is returned as it is.
func (s *server) stream(ctx context.Context, st statement, read func(driver.Rows) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var readErr error
	err := s.send(ctx, st, func(ctx context.Context, conn ch.Conn) error {
		rows, err := conn.Query(ctx, st.sql)
		if err != nil {
			return err
		}
		if readErr = read(rows); readErr != nil {
			cancel() // or Close would read the rest
		}
		return errors.Join(rows.Close(), rows.Err(), readErr)
	})
	if readErr != nil {
		return readErr
	}
	return err
}

// send makes one call to the server. If the call ends without the server's own
// answer, its query may still be running, and is stopped before send returns.
func (s *server) send(ctx context.Context, st statement, call func(context.Context, ch.Conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	conn := st.session
	if conn == nil {
		var err error
		if conn, err = s.pool(st.database); err != nil {
			return err
		}
	}
	id := queryPrefix(st.owner) + uuid.NewString()
	options, err := s.queryOptions(ctx, st, id)
	if err != nil {
		return err
	}
	// The driver turns a deadline into max_execution_time, so it gets only the cancellation.
	callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	began := time.Now()
	err = call(ch.Context(callCtx, options...), conn)
	if logger := hclog.FromContext(ctx); logger.IsTrace() {
		logger.Trace("statement", "id", id, "took", time.Since(began), "sql", hideSecrets(st.sql))
	}
	if err == nil {
		return nil
	}
	if st.session == nil && st.database != "" && isMissingCurrentDatabase(err) {
		st.database = "" // the connection was refused, so nothing has run
		return s.send(ctx, st, call)
	}
	if st.session == nil && errors.Is(err, ch.ErrConnectionClosed) {
		return s.send(ctx, st, call) // the pool had just been replaced, so nothing was sent
	}
	if mayBeRunning(err) {
		if ctx.Err() == nil && isBroken(err) {
			s.reconnect(conn)
		}
		s.stop(ctx, id)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return s.explain(err)
}

func (s *server) queryOptions(ctx context.Context, st statement, id string) ([]ch.QueryOption, error) {
	settings := ch.Settings{}
	if s.mute.Load() {
		settings["send_profile_events"] = 0
	}
	if st.anyType {
		f, err := s.know(ctx)
		if err != nil {
			return nil, err
		}
		for _, setting := range f.typeSettings() {
			settings[setting.Name] = setting.Value
		}
	}
	if st.readonly > 0 {
		settings["readonly"] = st.readonly
	}
	if len(st.sql) >= defaultMaxQuerySize {
		settings["max_query_size"] = len(st.sql) + 1
	}
	options := []ch.QueryOption{ch.WithQueryID(id), ch.WithSettings(settings)}
	if st.progress != nil {
		options = append(options, ch.WithProgress(st.progress))
	}
	return options, nil
}

// queryPrefix starts the id of every query that runs under an owner's name.
func queryPrefix(owner string) string { return "stb-" + owner + "-" }

// stop ends one query. A failure is only logged: the caller has an error to
// return already, and the lock is not released before Halt has succeeded.
func (s *server) stop(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()
	pool, err := s.pool("")
	if err == nil {
		err = pool.Exec(ctx, "KILL QUERY WHERE query_id = "+sqltext.QuoteString(id)+" SYNC")
	}
	if err != nil {
		hclog.FromContext(ctx).Debug("could not stop a query", "id", id, "error", err)
	}
}

// Halt implements warehouse.Locker.
func (s *server) Halt(ctx context.Context, owner string) error {
	if owner == "" {
		return fault.New(fault.Invalid, "no owner was named")
	}
	owned := "startsWith(query_id, " + sqltext.QuoteString(queryPrefix(owner)) + ")"
	return poll(ctx, func() (bool, error) {
		var running uint64
		if err := s.scanOne(ctx, "SELECT count() FROM system.processes WHERE "+owned, &running); err != nil || running == 0 {
			return true, err
		}
		return false, s.exec(ctx, statement{sql: "KILL QUERY WHERE " + owned + " SYNC"})
	})
}

// atOnce runs independent reads side by side, and returns the first one's error.
func atOnce(reads ...func() error) error {
	errs := make([]error, len(reads))
	var group sync.WaitGroup
	for i, read := range reads {
		group.Go(func() { errs[i] = read() })
	}
	group.Wait()
	return cmp.Or(errs...)
}

// poll calls done until it reports true or fails. The pauses grow, so a short
// wait ends promptly and a long one costs the server little.
func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := pollInterval; ; pause = min(pause+pause/4, 10*pollInterval) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// shelf is where one generation of a landing table has its bookmarks.
//
// A materialized view on the landing table writes each partition's next offset,
// so the offset moves in the same insert as the rows and outlasts their TTL. A
// source's state cannot travel that way. It is written ahead of the insert,
// beside the state before it, and the offset then says which of the two holds.
type shelf struct {
	landing    warehouse.Name
	generation string
	// tracked is true if the view exists.
	tracked bool
	now     time.Time
}

func (b shelf) relation(name string) warehouse.Name {
	return warehouse.Name{Database: b.landing.Database, Name: warehouse.MetadataPrefix + name}
}

func (b shelf) offsets() warehouse.Name { return b.relation("bookmarks") }
func (b shelf) states() warehouse.Name  { return b.relation("bookmark_states") }

func (b shelf) view() warehouse.Name {
	return b.relation("bookmarks_" + strings.ReplaceAll(b.generation, "-", ""))
}

// advance selects each partition's next offset from the landing table.
func (b shelf) advance() string {
	return fmt.Sprintf("SELECT %s AS landing, _replay_partition AS part, max(_replay_offset) + 1 AS next FROM %s GROUP BY part",
		literal(b.generation), b.landing)
}

// catchUp covers rows that landed before the view existed, or whose insert failed before it got there.
func (b shelf) catchUp() string {
	return "INSERT INTO " + b.offsets().String() + " (landing, part, next) " + b.advance()
}

func (b shelf) create() []string {
	mark := markComment(warehouse.Mark{Format: warehouse.MarkFormat, Role: warehouse.RoleBookmarks, Subject: b.landing.Name})
	return []string{
		"CREATE TABLE IF NOT EXISTS " + b.offsets().String() + " (landing String, part Int32, next Int64) " +
			"ENGINE = ReplacingMergeTree(next) ORDER BY (landing, part) " + metadataComment(),
		"CREATE TABLE IF NOT EXISTS " + b.states().String() + " (landing String, part Int32, old_next Int64, old_state String, " +
			"new_next Int64, new_state String, written_at DateTime64(6, 'UTC') DEFAULT now64(6)) " +
			"ENGINE = ReplacingMergeTree(written_at) ORDER BY (landing, part) " + metadataComment(),
		fmt.Sprintf("CREATE MATERIALIZED VIEW IF NOT EXISTS %s TO %s AS %s %s", b.view(), b.offsets(), bracketed(b.advance()), mark),
	}
}

func (s *server) findShelf(ctx context.Context, landing warehouse.Name) (shelf, error) {
	b := shelf{landing: landing}
	var views []string
	err := s.scanOne(ctx, "SELECT toString(uuid), dependencies_table, now64(3, 'UTC') FROM system.tables WHERE "+isNamed(landing),
		&b.generation, &views, &b.now)
	if err == nil && b.generation == "" {
		err = fault.New(fault.NotFound, "the landing table %s does not exist; run `stb apply` first", landing)
	}
	b.tracked = slices.Contains(views, b.view().Name)
	return b, err
}

// Bookmarks implements warehouse.Lander.
func (s *server) Bookmarks(ctx context.Context, landing warehouse.Name) ([]warehouse.Bookmark, error) {
	b, err := s.findShelf(ctx, landing)
	if err != nil {
		return nil, err
	}
	if _, err := s.findMetadata(ctx, b.offsets()); err != nil {
		return nil, err
	}
	if !b.tracked {
		if err := s.execAll(ctx, statement{}, b.create()...); err != nil {
			return nil, err
		}
	}
	// Holding the table's turn, no delivery is half way in.
	turn, err := s.takeTurn(ctx, landing, warehouse.LandingColumns())
	if err != nil {
		return nil, err
	}
	defer func() { _ = turn.Abort() }() // it has sent nothing
	if err := s.exec(ctx, statement{sql: b.catchUp()}); err != nil {
		return nil, err
	}
	return s.readBookmarks(ctx, b)
}

func (s *server) readBookmarks(ctx context.Context, b shelf) ([]warehouse.Bookmark, error) {
	bookmarks, err := s.readOffsets(ctx, b)
	if err != nil {
		return nil, err
	}
	return bookmarks, s.addStates(ctx, b, bookmarks)
}

func (s *server) readOffsets(ctx context.Context, b shelf) ([]warehouse.Bookmark, error) {
	sql := fmt.Sprintf("SELECT part, max(next) FROM %s WHERE landing = %s GROUP BY part ORDER BY part", b.offsets(), literal(b.generation))
	var bookmarks []warehouse.Bookmark
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var bookmark warehouse.Bookmark
		err := rows.Scan(&bookmark.Partition, &bookmark.Next)
		bookmarks = append(bookmarks, bookmark)
		return err
	})
	return bookmarks, err
}

func (s *server) addStates(ctx context.Context, b shelf, bookmarks []warehouse.Bookmark) error {
	sql := fmt.Sprintf("SELECT part, old_next, old_state, new_next, new_state FROM %s FINAL WHERE landing = %s", b.states(), literal(b.generation))
	return s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var partition int32
		var nexts [2]int64
		var states [2]string
		err := rows.Scan(&partition, &nexts[0], &states[0], &nexts[1], &states[1])
		if i, found := findBookmark(bookmarks, partition); found {
			if which := slices.Index(nexts[:], bookmarks[i].Next); which >= 0 && states[which] != "" {
				bookmarks[i].State = []byte(states[which])
			}
		}
		return err
	})
}

func findBookmark(sorted []warehouse.Bookmark, partition int32) (int, bool) {
	return slices.BinarySearchFunc(sorted, partition, func(b warehouse.Bookmark, p int32) int { return int(b.Partition) - int(p) })
}

// writeStatesAhead stores the states of the partitions that a delivery moves.
func (s *server) writeStatesAhead(ctx context.Context, b shelf, delivery warehouse.Delivery) error {
	var rows []string
	for _, to := range delivery.To {
		var from warehouse.Bookmark
		if i, found := findBookmark(delivery.From, to.Partition); found {
			from = delivery.From[i]
		}
		if from.Next != to.Next && len(from.State)+len(to.State) > 0 {
			rows = append(rows, fmt.Sprintf("(%s, %d, %d, %s, %d, %s)",
				literal(b.generation), to.Partition, from.Next, literal(string(from.State)), to.Next, literal(string(to.State))))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return s.exec(ctx, statement{sql: "INSERT INTO " + b.states().String() +
		" (landing, part, old_next, old_state, new_next, new_state) SETTINGS async_insert = 0 VALUES " + strings.Join(rows, ", ")})
}

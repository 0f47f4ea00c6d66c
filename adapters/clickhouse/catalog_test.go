package clickhouse_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/streambuild/stb/ports/warehouse"
)

func TestSnapshotFindsDependantsElsewhere(t *testing.T) {
	t.Parallel()
	s := newSite(t, "CREATE TABLE @base (id UInt64) ENGINE = Memory", "CREATE TABLE @`odd name` (id UInt64) ENGINE = MergeTree ORDER BY id")
	other := s.server.Database(t)
	s.exec("CREATE DATABASE "+other, "CREATE TABLE "+other+".own (id UInt64) ENGINE = Memory")
	base, odd := s.name("base"), s.name("odd name")
	const dictionary = "DICTIONARY THIS (id UInt64) PRIMARY KEY id LAYOUT(HASHED()) LIFETIME(0) "
	for i, c := range []struct {
		create string
		reads  []warehouse.Name
		target warehouse.Name
	}{
		{create: "VIEW THIS AS SELECT * FROM @base", reads: []warehouse.Name{base}},
		{create: "VIEW THIS AS SELECT (SELECT max(id) FROM @base) AS top", reads: []warehouse.Name{base}},
		{create: "VIEW THIS AS SELECT 1 IN @base AS found", reads: []warehouse.Name{base}},
		{create: "VIEW THIS AS WITH a AS (SELECT id FROM @`odd name`) SELECT id FROM a JOIN @base USING id", reads: []warehouse.Name{odd, base}},
		{create: "VIEW THIS AS SELECT * FROM merge('HOME', '^ba')", reads: []warehouse.Name{base}},
		{create: "VIEW THIS AS SELECT * FROM loop('HOME', 'base')", reads: []warehouse.Name{base}},
		{create: "VIEW THIS AS SELECT * FROM mergeTreeIndex('HOME', 'odd name')", reads: []warehouse.Name{odd}},
		{create: "VIEW THIS AS SELECT 'FROM HOME.base' AS text /* FROM HOME.base */ COMMENT 'HOME.base'"},
		{create: "MATERIALIZED VIEW THIS TO @base AS SELECT id FROM OTHER.own", target: base},
		{create: "MATERIALIZED VIEW THIS TO @`odd name` AS SELECT id FROM OTHER.own WHERE id IN (SELECT id FROM @base)", reads: []warehouse.Name{base}, target: odd},
		{create: "MATERIALIZED VIEW THIS ENGINE = Memory AS SELECT id FROM @base", reads: []warehouse.Name{base}},
		{create: "MATERIALIZED VIEW THIS ENGINE = MergeTree ORDER BY id TTL toDate(id) TO VOLUME 'default' AS SELECT id FROM @base", reads: []warehouse.Name{base}},
		{create: dictionary + "SOURCE(CLICKHOUSE(DB 'HOME' TABLE 'odd name'))", reads: []warehouse.Name{odd}},
		{create: dictionary + "SOURCE(CLICKHOUSE(QUERY 'SELECT id FROM HOME.base'))", reads: []warehouse.Name{base}},
		{create: "TABLE THIS (id UInt64) ENGINE = Merge('HOME', 'base|odd')", reads: []warehouse.Name{base, odd}},
		{create: "TABLE THIS (id UInt64) ENGINE = Merge(REGEXP('^HOME$'), '^base$')", reads: []warehouse.Name{base}},
		{create: "TABLE THIS (id UInt64) ENGINE = Buffer('HOME', 'base', 1, 1, 1, 1, 1, 1, 1)", reads: []warehouse.Name{base}},
	} {
		name := warehouse.Name{Database: other, Name: fmt.Sprint("dependant", i)}
		s.exec("CREATE " + strings.NewReplacer("THIS", name.String(), "HOME", s.database, "OTHER", other).Replace(c.create))
		live := s.relation(name)
		equal(t, c.create+" reads", slices.DeleteFunc(live.Reads, func(n warehouse.Name) bool { return n.Database == other }), c.reads)
		equal(t, c.create+" writes", live.Target, c.target)
	}
}

func TestAFeedOutlivingItsInputKeepsItsTrigger(t *testing.T) {
	s := newSite(t, "CREATE TABLE @input (id UInt64) ENGINE = Memory", "CREATE TABLE @side AS @input", "CREATE TABLE @model AS @input")
	s.each([]string{
		"SELECT id + (SELECT count() FROM @side) AS id FROM @input",
		"WITH known AS (SELECT id FROM @side) SELECT id FROM (SELECT id FROM @input) AS fresh JOIN known USING id",
		"WITH known AS (SELECT id FROM @side), fresh AS (SELECT id FROM @input) SELECT id FROM fresh JOIN known USING id",
	}, func(s *site, sql string) {
		feed := s.feed("model", sql)
		s.execute(feed)
		equal(s.t, "the trigger", s.relation(feed.Name).Trigger, s.name("input"))
		s.exec("DROP TABLE @input")
		equal(s.t, "the trigger once it is gone", s.relation(feed.Name).Trigger, s.name("input"))
		s.exec("DROP VIEW @mv_model", "CREATE TABLE @input AS @side")
	})
}

func TestStructureIgnoresSpellingAndSeesChanges(t *testing.T) {
	s := newSite(t)
	structure := func(column, ttl string) string {
		s.exec("CREATE OR REPLACE TABLE @t (" + column + " UInt8, at DateTime) ENGINE = MergeTree ORDER BY at TTL " + ttl)
		live := s.relation(s.name("t"))
		equal(t, "HasTTL", live.HasTTL, true)
		return live.Structure
	}
	first := structure("id", "at + INTERVAL 3 DAY")
	equal(t, "same when respelled", structure("`id`", "at+toIntervalDay(3)") == first, true)
	equal(t, "same in another letter case", structure("ID", "at + INTERVAL 3 DAY") == first, false)
	equal(t, "same with another TTL", structure("id", "at + INTERVAL 4 DAY") == first, false)
}

func TestSnapshotKnowsTheDropLimit(t *testing.T) {
	s := newSite(t)
	snapshot, err := s.port.Snapshot(t.Context(), s.database, nil)
	must(t, err)
	s.gives("SELECT value FROM system.server_settings WHERE name = 'max_table_size_to_drop'", fmt.Sprint(snapshot.Server.MaxDropBytes))
}

func TestSnapshotFindsADistributedTable(t *testing.T) {
	s := newSite(t, "CREATE TABLE @`odd name` (id UInt64) ENGINE = Memory")
	front := warehouse.Name{Database: s.server.Database(t), Name: "front"}
	// Unlike CREATE, ATTACH does not ask that the cluster exist.
	s.exec("CREATE DATABASE "+front.Database, fmt.Sprintf("ATTACH TABLE %s UUID '%s' (id UInt64) ENGINE = Distributed('main', '%s', 'odd name', rand())",
		front, uuid.NewString(), s.database))
	equal(t, "reads", s.relation(front).Reads, []warehouse.Name{s.name("odd name")})
}

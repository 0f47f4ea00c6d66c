package clickhouse_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// shop returns two tables that do not exist yet.
func (s *site) shop() []warehouse.Table {
	return []warehouse.Table{
		{Name: s.name("orders"), Engine: "ReplacingMergeTree", OrderBy: []string{"id"}, Columns: []warehouse.Column{
			{Name: "id", Type: "UInt64"}, {Name: "buyer", Type: "String"}, {Name: "total", Type: "Float64"}, {Name: "at", Type: "DateTime('UTC')"},
			{Name: "sizes", Type: "Array(UInt8)"}, {Name: "tags", Type: "Map(String, String)"},
			{Name: "place", Type: "Tuple(zip UInt16, city String)"}, {Name: "extra", Type: "JSON"},
		}},
		{Name: s.name("refunds"), Engine: "MergeTree", OrderBy: []string{"id"}, Columns: []warehouse.Column{
			{Name: "id", Type: "UInt64"}, {Name: "total", Type: "Float64"}, {Name: "at", Type: "DateTime('UTC')"},
		}},
	}
}

func (s *site) stockShop() {
	for _, table := range s.shop() {
		s.execute(warehouse.CreateTable{Table: table})
	}
	s.exec(`INSERT INTO @orders SELECT number, ['ann', 'bo'][number % 2 + 1], number * 1.5, 86400 + number, [1, 2], map('gift', '7'),
		(10, 'Oslo'), '{"box": {"kg": 3}, "lines": [{"sku": "x"}]}' FROM numbers(4)`,
		"INSERT INTO @refunds SELECT number, 1, 0 FROM numbers(2)")
}

var viewQueries = []string{
	"SELECT tags::Map(String, LowCardinality(String)) AS a, [('x', [1])]::Array(Tuple(String, Array(Nullable(Int8)))) AS b FROM @orders",
	"SELECT CAST(buyer AS Enum16('ann' = -1, 'bo' = 300, 'a,  (b' = 2)) AS who, CAST(total, 'Decimal(9, 2)') AS cents FROM @orders",
	`SELECT '{"n": 1}'::JSON(n UInt8, SKIP z) AS doc, buyer::Variant(String, UInt8) AS either, id::Dynamic AS whatever FROM @orders`,
	"SELECT id, size, place FROM @orders ARRAY JOIN sizes AS size",
	"WITH (SELECT sum(total) FROM @refunds) AS refunded, 2 AS factor SELECT total * factor - refunded AS net FROM @orders",
	"WITH RECURSIVE halves AS (SELECT toUInt64(64) AS n UNION ALL SELECT intDiv(n, 2) FROM halves WHERE n > 1) SELECT n FROM halves",
	"WITH big AS (SELECT id FROM @orders WHERE total > 1) SELECT * FROM big JOIN @refunds USING id",
	"SELECT place.1 AS zip, place.city AS city, (id, buyer) NOT IN ((0, 'ann')) AS other FROM @orders",
	"SELECT tags['gift']::UInt8 AS gift, sizes[-1] AS last, tags.values AS vals, sizes.size0 AS n FROM @orders",
	"SELECT buyer, avgState(total) AS mean, countIfState(total > 1) AS big, sum(DISTINCT id) AS ids FROM @orders GROUP BY buyer",
	"SELECT last_value(buyer) RESPECT NULLS AS who FROM @orders",
	"SELECT extra.box.kg.:Int64 AS kg, extra.lines[].sku AS skus, extra.^box AS box FROM @orders",
	"SELECT at + INTERVAL 2 HOUR AS due, toStartOfInterval(at, INTERVAL 1 WEEK) AS week, EXTRACT(YEAR FROM at) AS year FROM @orders",
	"SELECT o.id, r.total FROM @orders o ASOF JOIN @refunds AS r ON o.id = r.id AND o.at > r.at",
	"SELECT buyer, id FROM @orders ORDER BY total LIMIT 1 BY buyer LIMIT 5 OFFSET 1",
	"SELECT * EXCEPT extra REPLACE (total * 2 AS total) FROM @orders",
	"SELECT COLUMNS('^t.*l$') APPLY max, count() FROM @orders",
	"SELECT /* one /* two ; */ ' */ id # three\nFROM @orders; -- four",
	"SELECT id AS `the id`, buyer AS \"from\", `orders`.`total` AS `größe` FROM @orders",
	"SELECT $$don't$$ AS a, $q$ $$ ; $q$ AS b, id > 1 ? 'yes?' : '{\"a\": $1}' AS c FROM @orders",
	"SELECT ‘it's; -- \\’ AS “a ' b” FROM @orders;",
	"SELECT id, sum(total) OVER w AS running FROM @orders WINDOW w AS (ORDER BY id) QUALIFY running > 1",
	"SELECT buyer, id, sum(total) FROM @orders GROUP BY GROUPING SETS ((buyer), (id), ())",
	"SELECT buyer, count() AS n FROM @orders GROUP BY buyer WITH TOTALS",
	"SELECT CASE buyer WHEN 'bo' THEN 1 ELSE id MOD 3 END::String AS c, id DIV 2 AS half FROM @orders WHERE id IN (SELECT id FROM @refunds)",
	"(SELECT id FROM @orders) UNION ALL (SELECT id FROM @refunds) UNION DISTINCT SELECT 9",
	"SELECT id FROM @orders EXCEPT SELECT id FROM @refunds",
	"SELECT id AS limit, buyer AS database, total AS format FROM @orders WHERE format > 0 AND limit > 0",
	"FROM @orders SELECT id",
	"SELECT id FROM @orders ORDER BY id WITH FILL TO 9 SETTINGS max_threads = 1",
	"SELECT id FROM @orders FINAL",
	"SELECT id, _part != '' AS stored FROM @orders PREWHERE total > 1",
	"SELECT @orders.id, orders.buyer FROM @orders",
	"SELECT orders.id, refunds.total FROM @orders LEFT JOIN @refunds ON orders.id = refunds.id",
	"SELECT * FROM @orders JOIN @refunds ON @orders.id = @refunds.id",
	"SELECT * FROM @orders, @refunds",
	"SELECT id FROM @refunds WHERE (id, total, at) IN @refunds",
	"SELECT id FROM @refunds WHERE (id, total, at) IN (@refunds)",
	"SELECT (1, (2, 'x'))::Tuple(a UInt8, `b c` Tuple(d UInt8, e String)) AS nest, 1 + 1, NULL AS nothing",
}

func TestViewsAreAsDescribed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	described := make(map[string][]warehouse.Column)
	s.each(viewQueries, func(s *site, sql string) {
		columns, err := s.port.Describe(s.t.Context(), s.database, s.query(sql), s.shop())
		must(s.t, err)
		described[sql] = columns
	})
	s.stockShop()
	s.each(viewQueries, func(s *site, sql string) {
		view := s.name("view")
		s.execute(warehouse.Drop{Name: view, Kind: warehouse.KindView}, warehouse.CreateView{Name: view, Query: s.query(sql)})
		equal(s.t, "the view's columns", s.relation(view).Columns, described[sql])
		direct, err := s.read(sql)
		must(s.t, err)
		viewed, err := s.read("SELECT * FROM @view")
		must(s.t, err)
		equal(s.t, "the result's columns", direct.Columns, described[sql])
		if len(direct.Values) == 0 || len(viewed.Values) != len(direct.Values) {
			s.t.Errorf("the query gives %d rows, and the view %d", len(direct.Values), len(viewed.Values))
		}
	})
}

func TestDescribeSamplesALiveTable(t *testing.T) {
	s := newSite(t, "CREATE TABLE @visits (id UInt64) ENGINE = MergeTree ORDER BY id SAMPLE BY id")
	columns, err := s.port.Describe(t.Context(), s.database, s.query("SELECT id FROM @visits SAMPLE 0.5 WHERE id IN (SELECT id FROM @orders FINAL)"), s.shop())
	must(t, err)
	equal(t, "columns", columns, []warehouse.Column{{Name: "id", Type: "UInt64"}})
}

func TestDescribeNeedsNoDatabase(t *testing.T) {
	s := newSite(t)
	s.database = s.server.Database(t)
	s.each([]string{"SELECT id FROM @orders", "SELECT id FROM @orders FINAL"}, func(s *site, sql string) {
		columns, err := s.port.Describe(s.t.Context(), s.database, s.query(sql), s.shop())
		must(s.t, err)
		equal(s.t, "columns", columns, []warehouse.Column{{Name: "id", Type: "UInt64"}})
	})
	s.gives(fmt.Sprintf("SELECT name FROM system.databases WHERE name = '%s'", s.database))
}

// A session is lost, if at all, when its goroutine is held up, so this crowds the cores.
func TestDescribeKeepsItsSessionUnderLoad(t *testing.T) {
	const callers, calls = 8, 50
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(callers))
	s := newSite(t)
	var group errgroup.Group
	group.SetLimit(callers)
	for range callers * calls {
		group.Go(func() error {
			_, err := s.port.Describe(t.Context(), s.database, s.query("SELECT id FROM @orders FINAL"), s.shop()[:1])
			return err
		})
	}
	must(t, group.Wait())
}

func TestRejectionsGiveTheReasonAlone(t *testing.T) {
	s := newSite(t)
	for sql, words := range map[string]string{
		"SELECT byer FROM @orders":                   "Maybe you meant: ['buyer']",
		"SELECT summ(total) FROM @orders":            "summ",
		"SELECT id FROM @orders WHERE WHERE id":      "Syntax error",
		"SELECT (id FROM @orders":                    "Syntax error",
		"SELECT 'open FROM orders":                   "Syntax error",
		"SELECT id FROM @orders WHERE":               "Syntax error",
		"SELECT buyer + 1 FROM @orders":              "Illegal types",
		"SELECT buyer, count() FROM @orders":         "not under aggregate function",
		"SELECT id FROM @ordres":                     "ordres",
		"SELECT id FROM @refunds FINAL":              "FINAL",
		"SELECT id FROM @orders SAMPLE 0.1":          "sampling",
		"SELECT id AS a, total AS a FROM @orders":    "for alias a",
		"SELECT id FROM @orders SETTINGS nosuch = 1": "nosuch",
	} {
		t.Run(sql, func(t *testing.T) {
			_, err := s.port.Describe(t.Context(), s.database, s.query(sql), s.shop())
			fails(t, err, fault.Rejected, words)
			for _, bulk := range []string{"Stack trace", "DB::", "0x", "SELECT ", "DESCRIBE", "null(", "Expected one of", "\n"} {
				if strings.Contains(err.Error(), bulk) {
					t.Errorf("the error holds %q: %v", bulk, err)
				}
			}
		})
	}
}

func TestAModelMayHaveAnyTypeThatItsQueryGives(t *testing.T) {
	s := newSite(t, "CREATE TABLE @input (kind LowCardinality(String)) ENGINE = Memory")
	feed := s.feed("model", "SELECT kind = 'sale' AS sold FROM @input")
	columns, err := s.port.Describe(t.Context(), s.database, feed.Query, nil)
	must(t, err)
	table := warehouse.Table{Name: feed.Target, Columns: columns, Engine: "MergeTree", OrderBy: []string{"sold"}}
	must(t, s.port.Check(t.Context(), table, columns, nil))
	next, err := s.port.Describe(t.Context(), s.database, s.query("SELECT * FROM @model"), []warehouse.Table{table})
	must(t, err)
	equal(t, "columns", next, []warehouse.Column{{Name: "sold", Type: "LowCardinality(UInt8)"}})
	s.execute(warehouse.CreateTable{Table: table}, feed)
	s.exec("INSERT INTO @input VALUES ('sale')")
	s.gives("SELECT toUInt8(sold) + 0 FROM @model", "1")
}

func TestDescribeListsARepeatedColumnTwice(t *testing.T) {
	s := newSite(t)
	columns, err := s.port.Describe(t.Context(), s.database, s.query("SELECT id, id FROM @orders"), s.shop())
	must(t, err)
	equal(t, "columns", columns, []warehouse.Column{{Name: "id", Type: "UInt64"}, {Name: "id", Type: "UInt64"}})
}

package bench

import (
	"fmt"
	"strings"
)

// model is a table and the query that fills it.
type model struct {
	name, from string // from is empty for the source
	sql        string // with {input}
	engine     string
	key        string
	// digest is an expression over the whole table that does not depend on its merges.
	digest string
}

const rowDigest = "(count(), sum(cityHash64(*)))"

func plainModel(name, from, key, sql string) model {
	return model{name: name, from: from, sql: sql, engine: "MergeTree", key: key, digest: rowDigest}
}

func summingModel(name, from, key, sql string) model {
	return model{name: name, from: from, sql: sql, engine: "SummingMergeTree", key: key, digest: "(sum(events), sum(cents))"}
}

// eventColumns and events make a table of seven columns in four partitions.
const eventColumns = "part Int32, seq Int64, at DateTime64(3, 'UTC'), id UInt64, user_id UInt64, region LowCardinality(String), cents UInt32"

func events(rows int) string {
	return fmt.Sprintf(`SELECT number %% 4, intDiv(number, 4), toDateTime64('2026-01-01', 3, 'UTC') + toIntervalMillisecond(number * 200),
		number, cityHash64(number) %% 1000000, ['eu', 'us', 'apac', 'latam'][1 + cityHash64(number, 1) %% 4], cityHash64(number, 2) %% 100000
		FROM numbers(%d)`, rows)
}

// tenModels is a chain of five, four fan-outs and one aggregate.
func tenModels() []model {
	models := []model{plainModel("chain1", "", "id", "SELECT part, seq, at, id, user_id, region, cents FROM {input}")}
	for i := 2; i <= 5; i++ {
		models = append(models, plainModel(fmt.Sprint("chain", i), fmt.Sprint("chain", i-1), "id",
			"SELECT part, seq, at, id, user_id, region, cents + 1 AS cents FROM {input}"))
	}
	for i := range 4 {
		models = append(models, plainModel(fmt.Sprint("fan", i), "chain1", "user_id",
			fmt.Sprintf("SELECT at, id, user_id, cents FROM {input} WHERE id %% 4 = %d", i)))
	}
	return append(models, summingModel("daily", "chain5", "day, region",
		"SELECT toDate(at) AS day, region, count() AS events, sum(cents) AS cents FROM {input} GROUP BY day, region"))
}

// messages makes rows of a landing table, each a JSON message.
func messages(rows int) string {
	return fmt.Sprintf(`SELECT
		format('{{"id":{},"user":{},"region":"{}","status":"{}","cents":{} }}', number, cityHash64(number) %% 1000000,
			['eu', 'us', 'apac', 'latam'][1 + number %% 4], if(number %% 10 = 0, 'open', 'paid'), cityHash64(number, 2) %% 100000),
		'', map(), number %% 4, intDiv(number, 4), toDateTime64('2026-01-01', 3, 'UTC') + toIntervalMillisecond(number * 200) AS at, at
		FROM numbers(%d)`, rows)
}

// jsonModels is a parser, and four models that read it.
func jsonModels() []model {
	return []model{
		plainModel("parsed", "", "id", `SELECT JSONExtractUInt(message, 'id') AS id, JSONExtractUInt(message, 'user') AS user_id, `+
			`JSONExtractString(message, 'region') AS region, JSONExtractString(message, 'status') AS status, `+
			`JSONExtractUInt(message, 'cents') AS cents, _replay_timestamp AS at FROM {input}`),
		plainModel("paid", "parsed", "id", "SELECT id, user_id, region, cents, at FROM {input} WHERE status = 'paid'"),
		plainModel("large", "paid", "user_id", "SELECT id, user_id, cents FROM {input} WHERE cents > 90000"),
		plainModel("open", "parsed", "id", "SELECT id, at FROM {input} WHERE status = 'open'"),
		summingModel("daily", "paid", "day, region",
			"SELECT toDate(at) AS day, region, count() AS events, sum(cents) AS cents FROM {input} GROUP BY day, region"),
	}
}

// smallModels is count models in chains of five, each with its own query.
func smallModels(count int) []model {
	models := make([]model, count)
	for i := range models {
		from := ""
		if i%5 != 0 {
			from = models[i-1].name
		}
		models[i] = plainModel(fmt.Sprint("m", i), from, "id", fmt.Sprintf("SELECT id, toUInt64(cents + %d) AS cents FROM {input}", i))
	}
	return models
}

func (m model) query(input string) string { return strings.ReplaceAll(m.sql, "{input}", input) }

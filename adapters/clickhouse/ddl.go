package clickhouse

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func createTable(table warehouse.Table, comment string) string {
	return "CREATE TABLE " + table.Name.String() + " " + tableBody(table) + "\n" + comment
}

// tableBody spells all of a table's definition that follows its name.
func tableBody(table warehouse.Table) string {
	var lines []string
	for _, column := range table.Columns {
		lines = append(lines, columnDefinition(column))
	}
	for _, index := range table.Indexes {
		line := fmt.Sprintf("INDEX %s (%s) TYPE %s", identifier(index.Name), fragment(index.Expression), fragment(index.Type))
		if index.Granularity > 0 {
			line += fmt.Sprint(" GRANULARITY ", index.Granularity)
		}
		lines = append(lines, line)
	}
	sql := "(\n  " + strings.Join(lines, ",\n  ") + "\n)\nENGINE = " + fragment(table.Engine)
	if table.PartitionBy != "" {
		sql += "\nPARTITION BY " + fragment(table.PartitionBy)
	}
	if len(table.OrderBy) > 0 {
		sql += "\nORDER BY (" + list(table.OrderBy, keyExpression(table)) + ")"
	} else if strings.HasSuffix(engineName(table.Engine), "MergeTree") {
		sql += "\nORDER BY tuple()"
	}
	if table.TTL != "" {
		sql += "\nTTL " + fragment(table.TTL)
	}
	return sql + settingsClause(table.Settings, nil)
}

// keyExpression spells a key, which may be a column's name that needs quoting.
func keyExpression(table warehouse.Table) func(string) string {
	return func(key string) string {
		if slices.ContainsFunc(table.Columns, func(c warehouse.Column) bool { return c.Name == key }) {
			return identifier(key)
		}
		return fragment(key)
	}
}

var codecClause = regexp.MustCompile(`(?i)^\s*CODEC\s*\(`)

func columnDefinition(column warehouse.Column) string {
	sql := identifier(column.Name) + " " + column.Type
	if column.Comment != "" {
		sql += " COMMENT " + literal(column.Comment)
	}
	switch {
	case codecClause.MatchString(column.Codec):
		sql += " " + column.Codec
	case column.Codec != "":
		sql += " CODEC(" + column.Codec + ")"
	}
	return sql
}

func engineName(engine string) string {
	if code := sqltext.Code(sqltext.Tokenize(engine)); len(code) > 0 {
		return code[0].Value()
	}
	return ""
}

// rehearsal returns a table's twin under another name. A replicated twin would
// claim the real table's path in Keeper, so the plain engine stands in.
func rehearsal(op warehouse.Rehearse) warehouse.Table {
	table := op.Table
	table.Name, table.Engine = op.Scratch, warehouse.Unreplicated(table.Engine)
	return table
}

func createFeed(name, target warehouse.Name, query, comment string) string {
	return fmt.Sprintf("CREATE MATERIALIZED VIEW %s TO %s AS %s\n%s", name, target, bracketed(query), comment)
}

func createView(op warehouse.CreateView) string {
	return fmt.Sprintf("CREATE VIEW %s AS %s\n%s", op.Name, bracketed(op.Query.Trimmed().String()), markComment(op.Mark))
}

// landingTable is partitioned by arrival, so that a TTL drops whole parts and a
// boundary's tail is found without reading history.
func landingTable(op warehouse.CreateLanding) warehouse.Table {
	columns := warehouse.LandingColumns()
	for i, column := range columns {
		switch column.Name {
		case warehouse.ColumnOffset, warehouse.ColumnTimestamp, warehouse.ColumnLandedAt:
			columns[i].Codec = "Delta, LZ4"
		}
	}
	return warehouse.Table{
		Name:        op.Name,
		Columns:     columns,
		Engine:      "MergeTree",
		PartitionBy: "toYYYYMM(" + warehouse.ColumnLandedAt + ")",
		OrderBy:     []string{warehouse.ColumnPartition, warehouse.ColumnOffset},
		TTL:         op.TTL,
	}
}

var textualConsumerSetting = regexp.MustCompile(`_(list|name|username|id)$`)

func createConsumer(op warehouse.CreateConsumer) string {
	return fmt.Sprintf("CREATE TABLE %s (message String)\nENGINE = %s%s\n%s", op.Name, sqltext.Identifier(op.Consumer.Engine),
		settingsClause(op.Consumer.Settings, textualConsumerSetting.MatchString), markComment(op.Mark))
}

// withoutSecrets returns op as it may be shown.
func withoutSecrets(op warehouse.CreateConsumer) warehouse.CreateConsumer {
	op.Consumer.Settings = slices.Clone(op.Consumer.Settings)
	for i, setting := range op.Consumer.Settings {
		if setting.Secret {
			op.Consumer.Settings[i].Value = hidden
		}
	}
	return op
}

func createLandingFeed(op warehouse.CreateLandingFeed) string {
	const query = `SELECT
  message,
  _key AS message_key,
  mapFromArrays(_headers.name, _headers.value) AS message_headers,
  toInt32(_partition) AS _replay_partition,
  toInt64(_offset) AS _replay_offset,
  ifNull(toDateTime64(_timestamp_ms, 3, 'UTC'), _replay_landed_at) AS _replay_timestamp,
  now64(3, 'UTC') AS _replay_landed_at
FROM `
	return createFeed(op.Name, op.Landing, query+op.Consumer.String(), markComment(op.Mark))
}

func drop(name warehouse.Name, kind warehouse.Kind) string {
	words := map[warehouse.Kind]string{
		warehouse.KindView:             "VIEW",
		warehouse.KindMaterializedView: "VIEW",
		warehouse.KindDictionary:       "DICTIONARY",
	}
	return "DROP " + cmp.Or(words[kind], "TABLE") + " IF EXISTS " + name.String()
}

// holdMerges lowers the size of the largest merge. SYSTEM STOP MERGES would also
// stop the small ones, and a busy writer would soon be refused for too many parts.
func holdMerges(op warehouse.HoldMerges) string {
	const setting, smallMerge = "max_bytes_to_merge_at_max_space_in_pool", 4 << 20
	if op.Hold {
		return fmt.Sprintf("ALTER TABLE %s MODIFY SETTING %s = %d", op.Name, setting, smallMerge)
	}
	return fmt.Sprintf("ALTER TABLE %s RESET SETTING %s", op.Name, setting)
}

func setTTL(op warehouse.SetTTL) string {
	if op.TTL == "" {
		return "ALTER TABLE " + op.Name.String() + " REMOVE TTL"
	}
	return "ALTER TABLE " + op.Name.String() + " MODIFY TTL " + op.TTL
}

// insertRows reads times in any ordinary spelling, and an object given for a String as its JSON.
func insertRows(op warehouse.InsertRows, f *facts) string {
	settings := f.needed(append(losslessSettings(),
		warehouse.Setting{Name: "date_time_input_format", Value: "best_effort"},
		warehouse.Setting{Name: "input_format_json_read_objects_as_strings", Value: "1"},
		warehouse.Setting{Name: "input_format_parallel_parsing", Value: "0"},
	))
	return fmt.Sprintf("INSERT INTO %s SELECT * FROM format(JSONEachRow, %s, %s)%s",
		op.Table.Name, structure(op.Table.Columns), literal(strings.Join(op.Rows, "\n")), settingsClause(settings, nil))
}

func dropScratch(op warehouse.DropScratch) ([]string, error) {
	if !strings.HasPrefix(op.Database, warehouse.MetadataPrefix) {
		return nil, fault.New(fault.Invalid, "%q is not one of stb's own databases", op.Database)
	}
	return []string{"DROP DATABASE IF EXISTS " + identifier(op.Database) + " SYNC"}, nil
}

// createToken creates a table that holds nothing but its comment.
func createToken(name warehouse.Name, comment string) string {
	return "CREATE TABLE " + name.String() + " (nothing UInt8) ENGINE = Null " + comment
}

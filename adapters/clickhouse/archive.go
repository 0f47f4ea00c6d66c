package clickhouse

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// archived is a relation as system.tables shows it.
type archived struct {
	name, uuid, engine, create, query, comment string
	sortingKey, partitionKey, primaryKey       string
}

// Definitions implements warehouse.Archivist.
func (s *server) Definitions(ctx context.Context, database string) ([]warehouse.Definition, error) {
	databases, err := s.databases(ctx)
	if err != nil {
		return nil, err
	}
	sql := "SELECT name, toString(uuid), engine, create_table_query, ifNull(formatQueryOrNull(as_select), as_select), " +
		"sorting_key, partition_key, primary_key, comment FROM system.tables WHERE database = " + literal(database) + " ORDER BY name"
	var all []archived
	err = s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var a archived
		err := rows.Scan(&a.name, &a.uuid, &a.engine, &a.create, &a.query, &a.sortingKey, &a.partitionKey, &a.primaryKey, &a.comment)
		all = append(all, a)
		return err
	})
	if err != nil {
		return nil, err
	}
	columns, err := s.columns(ctx, scope(database, nil, "table"))
	if err != nil {
		return nil, err
	}

	var definitions []warehouse.Definition
	for _, a := range all {
		if strings.HasPrefix(a.name, ".inner") {
			continue // it is part of its materialized view's definition
		}
		name := warehouse.Name{Database: database, Name: a.name}
		d := warehouse.Definition{Table: warehouse.Table{Name: name, Columns: columns[name]}, Query: cutAtTables(a.query, databases)}
		inner := slices.IndexFunc(all, func(b archived) bool { return b.name == ".inner_id."+a.uuid || b.name == ".inner."+a.name })
		if inner >= 0 {
			all[inner].describe(&d)
		} else if kindOf(a.engine) == warehouse.KindTable {
			a.describe(&d)
		}
		if a.engine == "MaterializedView" && parseDefinition(a.create).clause("REFRESH") != nil {
			d.Query, d.Omitted = nil, append(d.Omitted, "REFRESH")
		}
		if parseMark(a.comment) == nil {
			d.Comment = a.comment
		}
		definitions = append(definitions, d)
	}
	return definitions, nil
}

// cutAtTables makes a reference of each table that a query reads by its full name,
// and of that name where it qualifies a column.
func cutAtTables(sql string, databases []string) (query sqltext.Query) {
	code, done := parseDefinition(sql), 0
	tables := make(map[warehouse.Name]bool)
	for i := range code {
		if name, ok := dottedName(code[i:]); ok && precedesTable(code[:i]) && slices.Contains(databases, name.Database) {
			tables[name] = true
		}
	}
	for i := 1; i < len(code); i++ {
		name, _ := dottedName(code[i:])
		qualifies := i+3 < len(code) && code[i+3].Is(".") && !code[i-1].Is(".")
		if tables[name] && (qualifies || precedesTable(code[:i])) {
			query = append(query, sqltext.Part{Text: sql[done:code[i].Offset]}, sqltext.Part{Relation: name})
			done = code[i+2].Offset + len(code[i+2].Text)
		}
	}
	if done < len(sql) {
		query = append(query, sqltext.Part{Text: sql[done:]})
	}
	return query
}

// precedesTable reports whether a name that follows code is a table's.
func precedesTable(code definition) bool {
	back := func(n int, word string) bool { return n <= len(code) && code[len(code)-n].Is(word) }
	return back(1, "FROM") || back(1, "IN") || back(1, "JOIN") && !back(2, "ARRAY") || back(1, ",") && followsFrom(code) || back(1, "(") && back(2, "IN")
}

// followsFrom reports whether the comma that ends code stands in a FROM clause.
func followsFrom(code definition) bool {
	depth := code[len(code)-1].Depth
	for _, token := range slices.Backward(code) {
		if token.Depth < depth || token.Depth == depth && slices.ContainsFunc([]string{"SELECT", "FROM", "BY", "ARRAY"}, token.Is) {
			return token.Is("FROM")
		}
	}
	return false
}

// describe fills in how a table stores its rows.
func (a archived) describe(d *warehouse.Definition) {
	create := parseDefinition(a.create)
	engine := create.clause("ENGINE")
	if len(engine) < 2 {
		return // it stands for a table function
	}
	ends := []string{"PARTITION", "PRIMARY", "ORDER", "SAMPLE", "TTL", "SETTINGS", "COMMENT"}
	d.Table.Engine, d.Table.PartitionBy = engine[1:].until(ends...), a.partitionKey
	d.Table.TTL = engine.clause("TTL").until("SETTINGS", "COMMENT")
	for _, key := range sqltext.Items(parseDefinition(a.sortingKey)) {
		d.Table.OrderBy = append(d.Table.OrderBy, sqltext.Spell(key))
	}
	for _, setting := range engine.settings() {
		if setting != (warehouse.Setting{Name: "index_granularity", Value: "8192"}) { // the server adds that to every table
			d.Table.Settings = append(d.Table.Settings, setting)
		}
	}
	if a.primaryKey != a.sortingKey {
		d.Omitted = append(d.Omitted, "PRIMARY KEY "+a.primaryKey)
	}
	if sample := engine.clause("SAMPLE"); sample != nil {
		d.Omitted = append(d.Omitted, "SAMPLE "+sample.until(ends...))
	}
	if open := slices.IndexFunc(create, func(t sqltext.Token) bool { return t.Is("(") }); open >= 0 {
		for _, element := range sqltext.Items(sqltext.Inside(create, open)) {
			describeElement(parseDefinition(sqltext.Spell(element)), d)
		}
	}
}

// describeElement reads one entry of a table's list. The server quotes every column's name there.
func describeElement(element definition, d *warehouse.Definition) {
	switch {
	case element[0].Kind == sqltext.Quoted:
		name := element[0].Value()
		for _, kind := range []string{"DEFAULT", "MATERIALIZED", "ALIAS"} {
			if expression := element.clause(kind); expression != nil {
				d.Defaults = append(d.Defaults, warehouse.Default{Column: name, Expression: expression.until("COMMENT", "CODEC", "TTL", "STATISTICS", "SETTINGS")})
			}
		}
		if element.clause("TTL") != nil {
			d.Omitted = append(d.Omitted, "the TTL of the column "+name)
		}
	case element[0].Is("INDEX"):
		granularity, _ := strconv.ParseInt(element.clause("GRANULARITY").until(), 10, 64) // 0 is the default
		kind := element[2:].clause("TYPE")
		d.Table.Indexes = append(d.Table.Indexes, warehouse.Index{
			Name: element[1].Value(), Expression: element[2 : len(element)-len(kind)-1].until(), Type: kind.until("GRANULARITY"), Granularity: granularity,
		})
	default:
		d.Omitted = append(d.Omitted, sqltext.Spell(element[:2]))
	}
}

// until spells d up to the first of the keywords outside brackets. The server
// writes those in capitals, which tells them from a column of the same name.
func (d definition) until(keywords ...string) string {
	end := slices.IndexFunc(d, func(t sqltext.Token) bool { return t.Depth == 0 && slices.Contains(keywords, t.Text) })
	if end < 0 {
		end = len(d)
	}
	return sqltext.Spell(d[:end])
}

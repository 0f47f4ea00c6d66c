package clickhouse

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

const (
	// linked matches the relations that read or write others, or that views run on.
	linked = "engine IN ('View', 'MaterializedView', 'LiveView', 'WindowView', 'Dictionary', 'Distributed', 'Buffer', 'Merge', 'Alias', 'Proxy') " +
		"OR notEmpty(dependencies_table) OR notEmpty(loading_dependencies_table)"
	snapshotAttempts = 20
)

// Snapshot implements warehouse.Catalog. Tables and columns come from two
// system tables, so it reads again if a table changed in between.
func (s *server) Snapshot(ctx context.Context, database string, also []warehouse.Name) (snapshot warehouse.Snapshot, err error) {
	for range snapshotAttempts {
		var databases []string
		var before map[warehouse.Name]string
		var columns map[warehouse.Name][]warehouse.Column
		err = atOnce(
			func() (err error) { snapshot.Server, err = s.serverFor(ctx, database); return err },
			func() (err error) { databases, err = s.databases(ctx); return err },
			func() (err error) { before, err = s.versions(ctx, scope(database, also, "name")); return err },
		)
		if err == nil {
			err = atOnce(
				func() (err error) {
					if snapshot.Relations, err = s.relations(ctx, databases, scope(database, also, "name")); err != nil {
						return err
					}
					return s.markStuck(ctx, snapshot.Relations)
				},
				func() (err error) { columns, err = s.columns(ctx, scope(database, also, "table")); return err },
			)
		}
		if err != nil {
			return snapshot, err
		}
		snapshot.DatabaseExists = slices.Contains(databases, database)
		for i := range snapshot.Relations {
			snapshot.Relations[i].Columns = columns[snapshot.Relations[i].Name]
		}
		after, err := s.versions(ctx, scope(database, also, "name"))
		if err != nil || maps.Equal(before, after) {
			return snapshot, err
		}
	}
	return snapshot, fault.New(fault.Conflict, "the tables of %s kept changing while they were read; try again when that has ended", database)
}

// scope is the condition for the relations that a snapshot was asked for.
func scope(database string, also []warehouse.Name, nameColumn string) string {
	condition, databases := "database = "+literal(database), []string{database}
	for _, name := range also {
		if name.Database != database {
			condition += " OR database = " + literal(name.Database) + " AND " + nameColumn + " = " + literal(name.Name)
			databases = append(databases, name.Database)
		}
	}
	return "database IN (" + list(databases, literal) + ") AND (" + condition + ")"
}

// databases lists those whose definitions the server keeps itself. Looking into
// the others would make it call MySQL, PostgreSQL or a data lake.
func (s *server) databases(ctx context.Context) ([]string, error) {
	const sql = "SELECT name FROM system.databases WHERE engine IN ('Atomic', 'Ordinary', 'Memory', 'Replicated', 'Shared', 'Overlay') " +
		"AND name NOT IN ('system', 'information_schema', 'INFORMATION_SCHEMA')"
	var names []string
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var name string
		err := rows.Scan(&name)
		names = append(names, name)
		return err
	})
	return names, err
}

// versions identifies the current definition of each relation in scope. Those
// of stb itself come and go during an apply, and their columns do not matter.
func (s *server) versions(ctx context.Context, scope string) (map[warehouse.Name]string, error) {
	sql := "SELECT database, name, toString((uuid, metadata_modification_time)) FROM system.tables WHERE " + scope +
		" AND NOT startsWith(name, " + literal(warehouse.MetadataPrefix) + ")"
	versions := make(map[warehouse.Name]string)
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var name warehouse.Name
		var version string
		err := rows.Scan(&name.Database, &name.Name, &version)
		versions[name] = version
		return err
	})
	return versions, err
}

func (s *server) linkedRelations(ctx context.Context) ([]warehouse.Relation, error) {
	databases, err := s.databases(ctx)
	if err != nil {
		return nil, err
	}
	return s.relations(ctx, databases, "0")
}

// relations reads the linked relations of all databases, and those in scope.
func (s *server) relations(ctx context.Context, databases []string, scope string) ([]warehouse.Relation, error) {
	sql := `SELECT database, name, engine, toString(uuid), comment, sorting_key, create_table_query,
  dependencies_database, dependencies_table, loading_dependencies_database, loading_dependencies_table,
  toInt64(ifNull(total_rows, 0)), toInt64(ifNull(total_bytes, 0)), toInt64(ifNull(active_parts, 0))
FROM system.tables
WHERE database IN [` + list(databases, literal) + `] AND (` + scope + ` OR ` + linked + `)
ORDER BY database, name`
	var relations []warehouse.Relation
	var definitions []definition
	triggers := make(map[warehouse.Name]warehouse.Name)
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var r warehouse.Relation
		var comment, create string
		var views, needs nameArrays
		err := rows.Scan(&r.Name.Database, &r.Name.Name, &r.Engine, &r.Generation, &comment, &r.SortingKey, &create,
			&views.databases, &views.names, &needs.databases, &needs.names, &r.Rows, &r.Bytes, &r.Parts)
		r.Kind, r.Mark, r.Reads = kindOf(r.Engine), parseMark(comment), needs.zip()
		for _, view := range views.zip() {
			triggers[view] = r.Name
		}
		relations, definitions = append(relations, r), append(definitions, parseDefinition(create))
		return err
	})
	if err != nil {
		return nil, err
	}
	known := knownNames{databases: databases, relations: relations}
	for i := range relations {
		definitions[i].describe(&relations[i], known)
		if trigger, ok := triggers[relations[i].Name]; ok {
			relations[i].Trigger = trigger
		}
	}
	return relations, nil
}

// nameArrays is a list of names as the system tables hold it.
type nameArrays struct{ databases, names []string }

func (a nameArrays) zip() []warehouse.Name {
	var names []warehouse.Name
	for i := range min(len(a.databases), len(a.names)) {
		names = append(names, warehouse.Name{Database: a.databases[i], Name: a.names[i]})
	}
	return names
}

func kindOf(engine string) warehouse.Kind {
	switch engine {
	case "View", "LiveView":
		return warehouse.KindView
	case "MaterializedView", "WindowView":
		return warehouse.KindMaterializedView
	case "Dictionary":
		return warehouse.KindDictionary
	case "Kafka", "RabbitMQ", "NATS", "S3Queue", "AzureQueue", "FileLog":
		return warehouse.KindConsumer
	default:
		return warehouse.KindTable
	}
}

func (s *server) columns(ctx context.Context, scope string) (map[warehouse.Name][]warehouse.Column, error) {
	sql := "SELECT database, table, name, type, compression_codec, comment, default_kind IN ('MATERIALIZED', 'ALIAS') ? true : false " +
		"FROM system.columns WHERE " + scope + " AND default_kind != 'EPHEMERAL' ORDER BY database, table, position"
	columns := make(map[warehouse.Name][]warehouse.Column)
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var table warehouse.Name
		var c warehouse.Column
		err := rows.Scan(&table.Database, &table.Name, &c.Name, &c.Type, &c.Codec, &c.Comment, &c.Computed)
		c.Codec = strings.TrimSuffix(strings.TrimPrefix(c.Codec, "CODEC("), ")")
		columns[table] = append(columns[table], c)
		return err
	})
	return columns, err
}

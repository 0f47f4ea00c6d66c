package clickhouse

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// facts is what a server has and allows. It is probed, not derived from the version.
type facts struct {
	warehouse.Server
	// settings holds this user's value of each setting that the server knows.
	settings map[string]string
	engines  []string
}

// know returns the server's facts, and asks for them the first time.
func (s *server) know(ctx context.Context) (*facts, error) {
	s.probing.Lock()
	defer s.probing.Unlock()
	if s.facts != nil {
		return s.facts, nil
	}
	f := &facts{settings: make(map[string]string)}
	changed := make(map[string]bool)
	var parsesStop uint8
	var serverMemory, serverDropLimit string
	err := atOnce(func() error {
		return s.scan(ctx, statement{sql: "SELECT name, value, changed FROM system.settings"}, func(rows driver.Rows) error {
			var name, value string
			var isChanged uint8
			err := rows.Scan(&name, &value, &isChanged)
			f.settings[name], changed[name] = value, isChanged == 1
			return err
		})
	}, func() error {
		const sql = "SELECT version(), formatQueryOrNull('SYSTEM STOP a.b') IS NOT NULL, groupArray(name) FROM system.table_engines"
		return s.scanOne(ctx, sql, &f.Version, &parsesStop, &f.engines)
	}, func() error {
		err := s.scanOne(ctx, "SELECT anyIf(value, name = 'max_server_memory_usage'), anyIf(value, name = 'max_table_size_to_drop') "+
			"FROM system.server_settings", &serverMemory, &serverDropLimit)
		if fault.CodeOf(err) == fault.Denied {
			return nil // without the grant, the user's own limits are all that is known
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	f.Cores = int(max(1, number(f.settings["max_threads"])))
	f.QueryMemory = number(f.settings["max_memory_usage"])
	if f.QueryMemory == 0 {
		f.QueryMemory = number(serverMemory) / 2
	}
	f.MaxDropBytes = number(serverDropLimit)
	if changed["max_table_size_to_drop"] || serverDropLimit == "" {
		f.MaxDropBytes = number(f.settings["max_table_size_to_drop"])
	}
	f.CanPause = s.mayPause && parsesStop == 1
	f.ReplayOnly = slices.DeleteFunc(slices.Sorted(maps.Keys(s.settings)), func(name string) bool { return !changesMeaning(name) })
	s.facts = f
	s.mute.Store(f.settings["send_profile_events"] == "1" && f.settings["readonly"] != "1")
	return f, nil
}

// changesMeaning knows the commonly used settings under which a query gives other rows.
var changesMeaning = regexp.MustCompile(`^(session_timezone|(join|group_by)_use_nulls|join_default_strictness|transform_null_in|cast_keep_nullable|` +
	`aggregate_functions_null_for_empty|prefer_column_name_to_alias|date_time_overflow_behavior|cast_string_to_date_time_mode|asterisk_include_\w+)$`).MatchString

var digits = regexp.MustCompile(`\d+`)

// number reads the number in a setting's value, such as 8 or auto(8); else it is 0.
func number(value string) int64 {
	n, _ := strconv.ParseInt(digits.FindString(value), 10, 64)
	return n
}

// needed drops the settings that the server does not know or has already. That
// spares older servers, and users whose profile forbids changing one.
func (f *facts) needed(wanted []warehouse.Setting) []warehouse.Setting {
	var needed []warehouse.Setting
	for _, setting := range wanted {
		if current, known := f.settings[setting.Name]; known && current != setting.Value {
			needed = append(needed, setting)
		}
	}
	return needed
}

// typeSettings let a column have any type that a query can give. Comparing a
// LowCardinality string, for one, gives a LowCardinality(UInt8).
func (f *facts) typeSettings() []warehouse.Setting {
	if f.settings["readonly"] == strconv.Itoa(readOnlyStrict) {
		return nil
	}
	return f.needed([]warehouse.Setting{
		{Name: "allow_suspicious_low_cardinality_types", Value: "1"},
		{Name: "allow_suspicious_fixed_string_types", Value: "1"},
		{Name: "flatten_nested", Value: "0"},
	})
}

// serverFor adds to the facts whether this user has the grant to stop the consumers of a database.
func (s *server) serverFor(ctx context.Context, database string) (warehouse.Server, error) {
	f, err := s.know(ctx)
	if err != nil {
		return warehouse.Server{}, err
	}
	server := f.Server
	if server.CanPause {
		var granted uint8
		err = s.scanOne(ctx, "CHECK GRANT SYSTEM STREAMING ENGINES ON "+identifier(database)+".*", &granted)
		server.CanPause = granted == 1
	}
	return server, err
}

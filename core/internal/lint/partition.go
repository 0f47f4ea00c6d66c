package lint

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

var changingName = regexp.MustCompile(`(?i)(^|_)(updated|modified|changed|version)(_|$)`)

func (s *subject) checkPartition() {
	if s.engine != replacing {
		return
	}
	var sorted []string
	for _, key := range s.node.Model.OrderBy {
		sorted = append(sorted, sqltext.Identifiers(key)...)
	}
	// Under a key with a message's position, the versions of a row are landings of that one message.
	oneMessage := slices.ContainsFunc(sorted, func(name string) bool { return s.derivesFrom(s.columnOf(name), isPosition) })
	differs := func(o origin) bool {
		column, _ := o.value.column()
		ofMessage := isPosition(o) || column == warehouse.ColumnTimestamp || slices.Contains(s.engineArguments, column) || changingName.MatchString(column)
		return column == warehouse.ColumnLandedAt || len(s.unstableCalls(o)) > 0 || ofMessage && !oneMessage
	}
	for _, name := range sqltext.Identifiers(s.node.Model.PartitionBy) {
		if !slices.Contains(sorted, name) && s.derivesFrom(s.columnOf(name), differs) {
			s.warn(s.node.Locations().Of("partition_by"), fmt.Sprintf("is partitioned by %q, which differs between the versions of a row", name),
				"A %s replaces rows only within a partition, so old versions stay for good. Partition by something that never changes for a key, or not at all.", replacing)
			return
		}
	}
}

func isPosition(o origin) bool {
	column, _ := o.value.column()
	return column == warehouse.ColumnOffset || column == warehouse.ColumnCursor
}

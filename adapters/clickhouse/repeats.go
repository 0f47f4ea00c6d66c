package clickhouse

import (
	"fmt"
	"slices"

	"github.com/streambuild/stb/ports/warehouse"
)

// firstLandings keeps one row of each message. Only rows that share their
// position with another are compared, since that means reading all their columns.
func firstLandings(in input, rows, positions string) string {
	shared := in.sharesPosition(positions)
	over := func(sql string) string { return "SELECT * FROM (" + sql + ") AS " + rowAlias }
	repeated := over(rows) + " WHERE " + shared
	if arrival := in.Lineage.Arrival; arrival == "" {
		repeated += " LIMIT 1 BY " + in.content()
	} else {
		// A message without a time of its own gets each landing's, which must not tell the landings apart.
		first := " ORDER BY " + column(arrival) + " LIMIT 1 BY "
		own := column(warehouse.ColumnTimestamp)
		repeated = over(repeated+first+in.content(arrival)) + first + in.content(arrival, warehouse.ColumnTimestamp) +
			fmt.Sprintf(", if(%s = %s, NULL, %s)", own, column(arrival), own)
	}
	return over(rows) + " WHERE NOT (" + shared + ")\nUNION ALL\n" + over(repeated)
}

func (in input) position() string { return "(" + in.partition() + ", " + in.offset() + ")" }

// sharesPosition is true of a row whose position several of those rows have. NULL is no position.
func (in input) sharesPosition(rows string) string {
	shared := fmt.Sprintf("%s IN (SELECT %[1]s FROM (%s) AS %s GROUP BY %[1]s HAVING count() > 1)", in.position(), rows, rowAlias)
	if in.isNullable(in.Lineage.Offset) {
		return in.offset() + " IS NOT NULL AND " + shared
	}
	return shared
}

// content lists expressions on which two rows agree if they differ only in the columns named.
func (in input) content(except ...string) string {
	return in.position() + ", " + hashOf(in.names(func(c warehouse.Column) bool { return !slices.Contains(except, c.Name) }))
}

package clickhouse

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/warehouse"
)

// Survey implements warehouse.Historian.
func (s *server) Survey(ctx context.Context, in warehouse.Input, since time.Time) (warehouse.Survey, error) {
	history, err := s.survey(ctx, input(in), from(in.Table), since, false)
	return history.Survey, err
}

// Divide implements warehouse.Historian.
func (s *server) Divide(ctx context.Context, b warehouse.Boundary, since time.Time, sliceRows int64) (warehouse.History, error) {
	in := input(b.Input)
	rows := " FROM (" + boundary(b).history(in.lineageNames(), nil, warehouse.Name{}) + ") AS " + rowAlias
	var history warehouse.History
	var quiet bool
	err := atOnce(
		func() (err error) { history, err = s.survey(ctx, in, rows, since, in.mayRepeat()); return err },
		func() (err error) { quiet, err = s.isQuiet(ctx, boundary(b)); return err },
	)
	if history.Quiet = quiet; err != nil {
		return history, err
	}
	var total int64
	for _, p := range history.Survey.Partitions {
		total += p.Rows
	}
	count := min((total-1)/max(1, sliceRows)+1, maxSlices)
	edges, known := denseEdges(history.Survey, total, count)
	if !known || in.Lineage.Offset == "" {
		edges, err = s.edges(ctx, in, rows, count)
	}
	history.Slices = make([]warehouse.Slice, len(edges)+1)
	for i := range edges {
		history.Slices[i].Through, history.Slices[i+1].After = &edges[i], &edges[i]
	}
	return history, err
}

func (s *server) survey(ctx context.Context, in input, rows string, since time.Time, findRepeats bool) (warehouse.History, error) {
	var history warehouse.History
	if err := s.scanOne(ctx, "SELECT now64(6, 'UTC')", &history.Survey.Now); err != nil {
		return history, err
	}
	sql := "SELECT " + strings.Join(measures(in, since, findRepeats), ", ") + rows + " GROUP BY 1 ORDER BY 1"
	err := s.scan(ctx, statement{sql: sql + " SETTINGS enable_positional_arguments = 1"}, func(rows driver.Rows) error {
		var p warehouse.Partition
		var earliest, latest *time.Time
		var distinct int64
		err := rows.Scan(&p.ID, &p.Rows, &p.Lowest, &p.Highest, &earliest, &latest, &p.RowsSince, &p.Frontier, &distinct)
		if earliest != nil && latest != nil {
			p.Earliest, p.Latest = *earliest, *latest
		}
		history.Repeats = history.Repeats || findRepeats && distinct < p.Rows
		history.Survey.Partitions = append(history.Survey.Partitions, p)
		return err
	})
	return history, err
}

// measures lists a survey's columns in the order in which it scans them.
func measures(in input, since time.Time, findRepeats bool) []string {
	const zero, noTime = "toInt64(0)", "CAST(NULL, 'Nullable(DateTime64(6))')"
	lowest, highest, earliest, latest, rowsSince, frontier, distinct := zero, zero, noTime, noTime, zero, zero, zero
	hasOffset := in.Lineage.Offset != ""
	if hasOffset {
		lowest, highest = clamped("min("+in.offset()+")"), clamped("max("+in.offset()+")")
	}
	if name := in.Lineage.Time; name != "" {
		earliest = "toNullable(toDateTime64(min(" + in.time(name) + "), 6, 'UTC'))"
		latest = "toNullable(toDateTime64(max(" + in.time(name) + "), 6, 'UTC'))"
		if recent := in.holds(name, in.time(name)+" >= "+instant(since)); !since.IsZero() {
			rowsSince = "toInt64(countIf(" + recent + "))"
			if hasOffset {
				frontier = clamped("minIf(" + in.offset() + ", " + recent + ")")
			}
		}
	}
	if findRepeats {
		// A bitmap takes about a bit a row. Offsets that differ by 2^32 pass for repeats, which costs only time.
		distinct = "toInt64(groupBitmap(toUInt32(ifNull(" + in.offset() + ", 0))))"
	}
	return []string{in.partition(), "toInt64(count())", lowest, highest, earliest, latest, rowsSince, frontier, distinct}
}

func clamped(integer string) string {
	return fmt.Sprintf("toInt64(least(greatest(toInt256(ifNull(%s, 0)), %d), %d))", integer, math.MinInt64, math.MaxInt64)
}

// maxSlices is about as many as the server's sample of 8192 values can tell apart.
const maxSlices = 4096

// denseEdges spares edges its reading where the survey shows how the rows lie:
// in each partition evenly, on nearly all offsets of its range.
func denseEdges(survey warehouse.Survey, total, count int64) (edges []int64, known bool) {
	lowest, highest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, p := range survey.Partitions {
		if span := float64(p.Highest) - float64(p.Lowest) + 1; math.Abs(span-float64(p.Rows)) > span/20 || p.Lowest < 0 || p.Highest == math.MaxInt64 {
			return nil, false
		}
		lowest, highest = min(lowest, p.Lowest), max(highest, p.Highest)
	}
	for i := int64(1); i < count; i++ {
		edges = append(edges, lowest+int64(sort.Search(int(highest-lowest), func(n int) bool {
			var upTo int64
			for _, p := range survey.Partitions {
				upTo += min(max(0, lowest+int64(n)-p.Lowest+1), p.Rows)
			}
			return upTo >= total*i/count
		})))
	}
	return slices.Compact(edges), true
}

// edges returns the points that cut the rows into count slices of about one size.
func (s *server) edges(ctx context.Context, in input, rows string, count int64) ([]int64, error) {
	if count <= 1 {
		return nil, nil
	}
	levels := make([]string, count-1)
	for i := range levels {
		levels[i] = strconv.FormatFloat(float64(i+1)/float64(count), 'f', -1, 64)
	}
	axis := in.offset()
	if in.Lineage.Offset == "" {
		axis = "toUnixTimestamp64Milli(toDateTime64(" + in.time(in.Lineage.Time) + ", 3, 'UTC'))"
	}
	var points []float64
	if err := s.scanOne(ctx, fmt.Sprintf("SELECT quantiles(%s)(toFloat64(%s))%s", strings.Join(levels, ", "), axis, rows), &points); err != nil {
		return nil, err
	}
	var edges []int64
	for _, point := range points {
		if math.Abs(point) < math.MaxInt64 { // false for the NaN of a column of NULLs, too
			edges = append(edges, int64(point))
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges), nil
}

package plan

import (
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/ports/warehouse"
)

// Pace says how much work is done at once.
type Pace struct {
	Parallelism int
	// memory is what one query may use, or 0 if that is not known.
	memory int64
}

func paceOf(server warehouse.Server, parallelism int) Pace {
	if parallelism <= 0 {
		parallelism = max(1, server.Cores)
	}
	return Pace{Parallelism: parallelism, memory: server.QueryMemory}
}

// smallHistory is the size under which one statement cannot keep several threads busy.
const smallHistory = 200_000

// Threads returns how much of the parallelism one replay of so many rows takes.
func (p Pace) Threads(rows int64) int {
	if rows < smallHistory {
		return 1
	}
	return p.Parallelism
}

const (
	// memoryPerRow is what a replay is assumed to need for each row of its slice.
	memoryPerRow = 512
	minSliceRows = 100_000
	maxSliceRows = 32_000_000
)

// maxLanes is low, because each slice reads the whole of an input that is not sorted by its offsets.
const maxLanes = 4

// lanes returns how many slices of a history run at once. Statements of their own
// are quicker than threads of one, which wait for each other and mix their rows.
// A start time leaves most slices empty, so it has threads instead.
func (c *Cutover) lanes(pace Pace, rows int64) int {
	if !c.StartTime.IsZero() {
		return 1
	}
	return min(pace.Threads(rows), maxLanes)
}

// SliceRows returns the size of a slice, given a recent survey. Each lane gets as
// many, and as few as fit the memory, which an aggregate needs in proportion.
func (c *Cutover) SliceRows(pace Pace, survey warehouse.Survey) int64 {
	rows := c.Rows(survey)
	lanes := int64(c.lanes(pace, rows))
	largest := min(max(c.memory(pace)/memoryPerRow/lanes, minSliceRows), maxSliceRows)
	if lanes == 1 {
		return largest
	}
	even := rows / (lanes * ((rows-1)/(largest*lanes) + 1))
	return even + even/50 // so that rows which have arrived since make no further slice
}

// memory returns what a replay may use, which a model's replay_settings can lower.
func (c *Cutover) memory(pace Pace) int64 {
	memory := pace.memory
	if memory == 0 {
		memory = math.MaxInt64
	}
	for _, root := range c.Roots {
		if limit, err := humanize.ParseBytes(ValueOf(root.Settings, "max_memory_usage")); err == nil && limit > 0 {
			memory = int64(min(uint64(memory), limit))
		}
	}
	return memory
}

// blockRows gives each thread at least one block, for a block is written by one thread.
func blockRows(sliceRows int64, threads int) int64 {
	if threads == 1 {
		return 0
	}
	const blocksPerThread = 2
	return max(sliceRows/int64(threads*blocksPerThread), smallHistory/4)
}

// blockBytes keeps the blocks in flight within half of the memory. Each thread
// holds one for each table that it fills, and a sorted copy while it writes.
func (c *Cutover) blockBytes(pace Pace, root *Root, threads int) int64 {
	return c.memory(pace) / int64(4*threads*(len(root.Fills)+1))
}

// Merges are held for histories between these sizes. A smaller one is over before
// they begin, and a larger one would pile up more parts than a table may have.
const (
	minHeldRows = 2_000_000
	maxHeldRows = 200_000_000
)

// Unmerged returns the tables whose large merges wait until a history of so many rows is in.
func (c *Cutover) Unmerged(rows int64) []warehouse.Name {
	if rows < minHeldRows || rows > maxHeldRows {
		return nil
	}
	var tables []warehouse.Name
	for _, root := range c.Roots {
		for _, model := range root.Fills {
			// Settings of the author's may be about merges and parts, so those tables are left alone.
			if engine, _ := engineOf(model.Model.Engine); strings.HasSuffix(engine, "MergeTree") && len(model.Model.Settings) == 0 {
				tables = append(tables, model.Relation)
			}
		}
	}
	return tables
}

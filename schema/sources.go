package schema

import (
	"cmp"
	"fmt"
	"slices"
)

// adoptedKind is the one kind of source that needs no plugin.
const adoptedKind = "table"

func readSource(b *body, targetDatabase string) *Source {
	source := &Source{Name: b.label(1), Description: b.text("description"), Locations: b.locations()}
	replay, hasReplay := b.single("replay")
	if b.label(0) == adoptedKind {
		source.Table = b.requiredWord("table")
		source.Database = cmp.Or(b.word("database"), targetDatabase)
		if hasReplay {
			source.Replay = readAdoptedReplay(b.open(replay))
		}
		b.refuse("ttl", "stb never changes an adopted table.")
		b.finish()
		return source
	}
	source.TTL = b.text("ttl")
	source.Replay = &Replay{Mode: ReplayOffsets, Locations: Locations{Block: source.Locations.Block}}
	if hasReplay {
		source.Replay = readManagedReplay(b.open(replay))
	}
	source.Plugin = b.delegate()
	return source
}

// readReplayMode also reports whether the mode is a usable one.
func readReplayMode(b *body, refused ReplayMode, reason string) (*Replay, bool) {
	replay := &Replay{Mode: ReplayOffsets, Locations: b.locations()}
	mode, ok := read(b, "mode", toOneOf(ReplayOffsets, ReplayCursor, ReplayTimestamp, ReplayLandedAt))
	switch {
	case !ok:
		return replay, !b.has("mode")
	case mode == refused:
		b.report(mistake(replay.Locations.Of("mode"), fmt.Sprintf("This source cannot replay by %s", mode), reason))
		return replay, false
	}
	replay.Mode = mode
	return replay, true
}

func readManagedReplay(b *body) *Replay {
	replay, _ := readReplayMode(b, ReplayCursor, "A managed source has no cursor. Use offsets, timestamp or landed_at.")
	for _, name := range []string{"partition", "offset", "cursor", "timestamp"} {
		b.refuse(name, "A managed source lands with its own lineage columns.")
	}
	b.finish()
	return replay
}

func readAdoptedReplay(b *body) *Replay {
	replay, hasMode := readReplayMode(b, ReplayLandedAt, "Only managed sources have a landing time. Use offsets, cursor or timestamp.")
	column := func(name string, modes ...ReplayMode) string {
		switch {
		case !hasMode:
			return b.word(name)
		case slices.Contains(modes, replay.Mode):
			return b.requiredWord(name)
		}
		b.refuse(name, fmt.Sprintf("The mode is %q, which has no use for it.", replay.Mode))
		return ""
	}
	replay.Partition = column("partition", ReplayOffsets)
	replay.Offset = column("offset", ReplayOffsets)
	replay.Cursor = column("cursor", ReplayCursor)
	replay.Timestamp = column("timestamp", ReplayOffsets, ReplayCursor, ReplayTimestamp)
	b.finish()
	return replay
}

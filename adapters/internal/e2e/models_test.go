package e2e

// The chain is parsed, kept, totals. The source, parsed and kept each fan out.
var (
	parsed = model{
		pipeline: "main", name: "parsed", attributes: `order_by = ["id"]`,
		sql: "SELECT JSONExtractUInt(message, 'id') AS id, {lineage} FROM {input}",
	}
	kept = model{
		pipeline: "main", name: "kept", from: "parsed",
		sql: "SELECT id, id % 500 AS bucket, {lineage} FROM {input} WHERE id % 7 != 0",
	}
	totals = model{
		pipeline: "main", name: "totals", from: "kept", weight: "events",
		attributes: "engine = \"SummingMergeTree\"\norder_by = [\"bucket\"]",
		sql:        "SELECT bucket, count() AS events FROM {input} GROUP BY bucket",
	}
	pairs = model{
		pipeline: "main", name: "pairs", from: "kept",
		sql: "SELECT id, arrayJoin(['left', 'right']) AS side FROM {input}",
	}
	odd = model{
		pipeline: "side", name: "odd", from: "parsed",
		sql: "SELECT id FROM {input} WHERE id % 2 = 1",
	}
	measured = model{
		pipeline: "side", name: "measured",
		sql: "SELECT message, length(message) AS bytes FROM {input}",
	}
	copied = model{
		pipeline: "archive", name: "copied",
		sql: "SELECT message FROM {input}",
	}
)

func allModels() []model { return []model{parsed, kept, totals, pairs, odd, measured, copied} }

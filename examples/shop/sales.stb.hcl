locals {
  day = "toDate(placed_at, 'UTC')"
}

# A model is a table, fed by a materialized view that runs its query on each new
# batch of its input. References set the order: orders, placed, sold, revenue.
pipeline "sales" {
  # The _replay_ columns say where each row came from. A model that passes them
  # on can refill the models below it without being rebuilt itself.
  model "placed" {
    description = "Every order, parsed."
    order_by    = ["order_id"]
    sql         = <<-SQL
      SELECT
        JSONExtractString(message, 'id') AS order_id,
        JSONExtractString(message, 'region') AS region,
        JSONExtractString(message, 'status') AS status,
        JSONExtractUInt(message, 'cents') AS cents,
        _replay_timestamp AS placed_at,
        COLUMNS('^_replay_')
      FROM ${source.orders}
    SQL
  }

  model "sold" {
    description = "The orders that count as revenue."
    order_by    = ["region", "placed_at"]
    sql         = <<-SQL
      SELECT order_id, region, cents, placed_at, COLUMNS('^_replay_')
      FROM ${model.placed}
      WHERE status = 'paid'
    SQL
  }

  # Each batch adds partial sums, which the engine merges in its own time.
  model "revenue" {
    description  = "Orders and cents by day and region. Read it with sum()."
    engine       = "SummingMergeTree"
    order_by     = ["day", "region"]
    partition_by = "toYYYYMM(day)"
    sql          = <<-SQL
      SELECT ${local.day} AS day, region, count() AS orders, sum(cents) AS cents
      FROM ${model.sold}
      GROUP BY day, region
    SQL
  }

  # A view stores nothing: its query runs whenever it is read.
  view "top_regions" {
    sql = <<-SQL
      SELECT region, sum(orders) AS orders, sum(cents) AS cents
      FROM ${model.revenue}
      GROUP BY region
      ORDER BY cents DESC
    SQL
  }
}

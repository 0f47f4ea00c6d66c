# `stb ingest` lands each line of these files as a row of raw__orders. To read a
# topic instead, write source "kafka" with brokers and topic; the models stay.
source "file" "orders" {
  paths = ["data/*.jsonl"]
}

pipeline "sales" {
  # A model is a table that its query fills, from history and from each new row.
  # The _replay_ columns let the models below it be rebuilt on their own.
  model "placed" {
    order_by = ["order_id"]
    sql      = <<-SQL
      SELECT
        JSONExtractString(message, 'id') AS order_id,
        JSONExtractString(message, 'region') AS region,
        JSONExtractUInt(message, 'cents') AS cents,
        COLUMNS('^_replay_')
      FROM ${source.orders}
    SQL
  }

  # Each batch adds partial sums, which the engine merges in its own time.
  model "revenue" {
    engine   = "SummingMergeTree"
    order_by = ["region"]
    sql      = "SELECT region, count() AS orders, sum(cents) AS cents FROM ${model.placed} GROUP BY region"
  }

  # A view stores nothing. This one adds up whatever is not merged yet.
  view "top_regions" {
    sql = "SELECT region, sum(orders) AS orders, sum(cents) AS cents FROM ${model.revenue} GROUP BY region ORDER BY cents DESC"
  }
}

# `stb test` sends these rows through the models, in a scratch database.
test "revenue_adds_up" {
  given "placed" {
    rows = [{ region = "eu", cents = 250 }, { region = "eu", cents = 100 }]
  }
  expect "revenue" {
    rows = [{ region = "eu", orders = 2, cents = 350 }]
  }
}

# Audits run after each apply, and with `stb audit`.
audit "sql" "orders_are_sound" {
  model           = model.placed
  unique          = ["order_id"]
  accepted_values = { region = ["apac", "eu", "us"] }
}

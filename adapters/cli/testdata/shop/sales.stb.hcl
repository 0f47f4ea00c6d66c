pipeline "sales" {
  model "placed" {
    order_by = ["id"]
    sql      = "SELECT id, region, cents, id AS _replay_cursor FROM ${source.orders}"
  }

  model "revenue" {
    engine   = "SummingMergeTree"
    order_by = ["region"]
    sql      = "SELECT region, sum(cents) AS total FROM ${model.placed} GROUP BY region"
  }

  view "top" {
    sql = "SELECT region, sum(total) AS cents FROM ${model.revenue} GROUP BY region"
  }
}

audit "sql" "no_free_orders" {
  sql = "SELECT id, region FROM ${model.placed} WHERE cents = 0"
}

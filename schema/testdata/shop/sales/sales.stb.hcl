pipeline "sales" {
  description = "Café sales"

  model "placed" {
    order_by = "order_id"
    sql      = <<-SQL
      SELECT
        JSONExtractString(message, 'id') AS order_id,
        message LIKE '%%{x}%' AS id
      FROM ${source.orders}
    SQL
  }

  view "top" {
    sql_file = "top.sql"
  }

  model "revenue" {
    relation_name   = "daily revenue"
    engine          = "SummingMergeTree"
    order_by        = ["day", "region"]
    partition_by    = "toYYYYMM(day)"
    ttl             = "day + INTERVAL 1 YEAR"
    settings        = { ttl_only_drop_parts = true, index_granularity = 1024 }
    replay_settings = { max_memory_usage = 8000000000 }
    sql             = "SELECT ${local.day} AS day FROM ${model.placed}"

    column "day" {
      type    = "Date32"
      codec   = "ZSTD(3)"
      comment = "UTC"
    }

    index "by_day" {
      expression = "day"
      type       = "minmax"
    }
  }
}

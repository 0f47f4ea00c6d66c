# Each message is one order:
#
#   {"id": "order-1", "region": "eu", "status": "paid", "cents": 1250}
#
# Messages land unparsed in the table raw__orders. That table is the history
# from which models are refilled, so `stb apply` never drops it.
source "kafka" "orders" {
  brokers = var.brokers
  topic   = "orders"

  settings = {
    kafka_flush_interval_ms = 500 # ClickHouse's default is 7.5 seconds
  }
}

# Audits run against the live tables after `stb apply`, and with `stb audit`.

# Rules on a model's columns. A violation fails the command.
audit "sql" "orders_are_sound" {
  model    = model.placed
  not_null = ["order_id"]
  unique   = ["order_id"]

  accepted_values = {
    region = ["apac", "eu", "us"]
    status = ["invoiced", "paid"]
  }
}

# Any query: each row that it returns is a violation. A warning is shown, and
# fails nothing.
audit "sql" "no_free_orders" {
  severity = "warning"
  sql      = "SELECT order_id FROM ${model.placed} WHERE cents = 0"
}

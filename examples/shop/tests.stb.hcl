# `stb test` sends these rows through the real materialized views, in a scratch
# database of the embedded engine. It needs no broker.
test "only_paid_orders_are_revenue" {
  given "orders" {
    rows = [
      { message = { id = "a", region = "eu", status = "paid", cents = 250 } },
      { message = { id = "b", region = "eu", status = "paid", cents = 100 } },
      { message = { id = "c", region = "us", status = "invoiced", cents = 900 } },
    ]
  }

  expect "top_regions" {
    rows = [{ region = "eu", orders = 2, cents = 350 }]
  }
}

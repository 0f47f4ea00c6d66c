// Package e2e tests the whole product: the built stb and its plugins, against
// ClickHouse and a Kafka broker. It holds tests only.
//
// A test declares a project of models over a stream, sends traffic into the
// stream, runs stb, and asks the oracle whether each model holds what its query
// gives when run once over the stream's table.
package e2e

// Command stb-source-kafka is the source plugin for Kafka topics.
package main

import (
	"github.com/streambuild/stb/adapters/kafka"
	"github.com/streambuild/stb/plugins/sdk"
)

func main() { sdk.ServeSource(kafka.Plugin{}) }

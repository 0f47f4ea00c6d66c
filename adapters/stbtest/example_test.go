package stbtest_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/adapters/stbtest"
	"github.com/streambuild/stb/ports/warehouse"
)

// A real test would pass os.DirFS of its project's folder.
var shop = fstest.MapFS{"stb.hcl": {Data: []byte(`
project "shop" {}

target "live" {
  database = "shop"
  warehouse "clickhouse" { address = "clickhouse.example:9000" }
}

source "kafka" "orders" {
  brokers = ["kafka.example:9092"]
  topic   = "orders"
}

pipeline "sales" {
  model "paid" {
    sql = "SELECT JSONExtractUInt(message, 'cents') AS cents FROM ${source.orders} WHERE cents > 0"
  }
}
`)}}

func check[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// The same steps run in memory, where the model's WHERE is not evaluated, and on ClickHouse.
func Example() {
	ctx := context.Background()
	for _, embedded := range []bool{false, true} {
		project := check(stbtest.Open(ctx, shop, stbtest.Options{Embedded: embedded}))
		result := check(project.Apply(ctx))
		sent := project.Send(ctx, "orders", `{"cents":250}`, `{"cents":0}`)
		count := check(project.Query(ctx, "SELECT count() FROM tbl__paid"))
		fmt.Println(result.Models, sent, count, project.Close())
	}
	// Output:
	// [{paid live exact}] <nil> [[2]] <nil>
	// [{paid live exact}] <nil> [[1]] <nil>
}

func ExampleProject_Plan() {
	ctx := context.Background()
	project := check(stbtest.Open(ctx, shop, stbtest.Options{}))
	check(project.Apply(ctx))

	for _, step := range check(project.Plan(ctx, "paid")).Steps {
		if step.Action == "drop" {
			fmt.Println(step.Relation)
		}
	}
	// Output:
	// mv__paid
	// tbl__paid
}

// A replay that breaks off leaves a part-filled model, which the next apply mends.
func Example_fault() {
	ctx := context.Background()
	project := check(stbtest.Open(ctx, shop, stbtest.Options{}))
	check(project.Apply(ctx))
	fmt.Println(project.Send(ctx, "orders", "a", "b", "c", "d"))

	project.World.Intercept(func(call memory.Call) memory.Failure {
		if _, isReplay := call.Op.(warehouse.Replay); isReplay {
			return memory.Failure{Err: errors.New("the connection broke"), When: memory.Midway}
		}
		return memory.Failure{}
	})
	broken, err := project.Apply(ctx)
	fmt.Println(broken.Status, broken.Models[0].State, err != nil)

	project.World.Intercept(nil)
	fmt.Println(check(project.Apply(ctx)).Status, check(project.Query(ctx, "SELECT count() FROM tbl__paid")))
	// Output:
	// <nil>
	// failed part_filled true
	// succeeded [[4]]
}

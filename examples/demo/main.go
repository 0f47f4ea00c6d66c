// Command demo rebuilds the models of examples/shop while orders stream in, and
// shows that each order is counted once. `make demo` builds stb and runs it from
// the repository's root.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// The change that the demo makes to the model "sold". It counts every order
// from then on, those already landed too.
const (
	modelFile = "sales.stb.hcl"
	oldFilter = "WHERE status = 'paid'"
	newFilter = "WHERE status IN ('paid', 'invoiced')"
)

const exitInterrupted = 130

func main() {
	// The signals stay caught until the exit, so a second one cannot cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		if ctx.Err() != nil {
			os.Exit(exitInterrupted)
		}
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	step("Start a broker, and stream orders into it")
	orders, err := startStream(ctx)
	if err != nil {
		return err
	}
	defer orders.close()

	shop, err := copyProject("bin/stb", "examples/shop", orders.brokers())
	if err != nil {
		return err
	}
	defer func() {
		step("Stop the engine, and remove the copy of the project")
		err = errors.Join(err, shop.remove(context.WithoutCancel(ctx)))
	}()

	if err := applyTwice(ctx, shop, orders); err != nil {
		return err
	}
	return compare(ctx, shop, orders)
}

func applyTwice(ctx context.Context, shop project, orders *stream) error {
	step("Apply a copy of examples/shop")
	if err := shop.apply(ctx); err != nil {
		return err
	}
	if err := orders.awaitLanded(ctx, 1); err != nil {
		return err
	}

	step("Count invoiced orders too, and apply again while orders keep coming")
	if err := shop.edit(modelFile, oldFilter, newFilter); err != nil {
		return err
	}
	return shop.apply(ctx)
}

func compare(ctx context.Context, shop project, orders *stream) error {
	step("Stop the orders, and wait until all have landed")
	sent, err := orders.stop()
	if err != nil {
		return err
	}
	if err := orders.awaitLanded(ctx, sent.sum().orders); err != nil {
		return err
	}

	step("Compare the model with what was sent")
	rows, err := shop.query(ctx, "SELECT region, sum(orders), sum(cents) FROM tbl__revenue GROUP BY region")
	if err != nil {
		return err
	}
	modelled, err := parseTotals(rows)
	if err != nil {
		return err
	}
	return report(os.Stdout, sent, modelled)
}

func step(title string) { fmt.Printf("\n==> %s\n", title) }

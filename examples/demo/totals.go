package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

type total struct {
	orders, cents int64
}

func (t total) plus(other total) total {
	return total{orders: t.orders + other.orders, cents: t.cents + other.cents}
}

// totals holds a total for each region.
type totals map[string]total

func (t totals) sum() total {
	var all total
	for _, region := range t {
		all = all.plus(region)
	}
	return all
}

// parseTotals reads lines of region, orders and cents.
func parseTotals(rows string) (totals, error) {
	parsed := totals{}
	for line := range strings.Lines(rows) {
		var region string
		var t total
		if _, err := fmt.Sscanln(line, &region, &t.orders, &t.cents); err != nil {
			return nil, fmt.Errorf("read the row %q: %w", line, err)
		}
		parsed[region] = t
	}
	return parsed, nil
}

// report prints both totals side by side, and fails if they differ.
func report(out io.Writer, sent, modelled totals) error {
	either := maps.Clone(sent)
	maps.Copy(either, modelled)

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', tabwriter.AlignRight)
	row := func(region string, sent, modelled total) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t\n", region, sent.orders, modelled.orders, sent.cents, modelled.cents)
	}
	fmt.Fprintln(table, "region\torders sent\tin the model\tcents sent\tin the model\t")
	for _, region := range slices.Sorted(maps.Keys(either)) {
		row(region, sent[region], modelled[region])
	}
	row("all", sent.sum(), modelled.sum())
	if err := table.Flush(); err != nil {
		return err
	}

	if !maps.Equal(sent, modelled) {
		return errors.New("the model's totals differ from what was sent")
	}
	fmt.Fprintln(out, "\nThe totals agree.")
	return nil
}

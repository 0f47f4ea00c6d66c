package main

import (
	"io"
	"testing"
)

func TestReportFailsUnlessEveryRegionAgrees(t *testing.T) {
	sent := totals{"eu": {orders: 2, cents: 300}, "us": {orders: 1, cents: 100}}
	for rows, agrees := range map[string]bool{
		"us\t1\t100\neu\t2\t300\n":             true,
		"us\t1\t100\neu\t3\t300\n":             false,
		"us\t1\t200\neu\t2\t200\n":             false,
		"us\t1\t100\n":                         false,
		"us\t1\t100\neu\t2\t300\napac\t1\t1\n": false,
		"":                                     false,
	} {
		modelled, err := parseTotals(rows)
		if err != nil {
			t.Fatal(err)
		}
		if err := report(io.Discard, sent, modelled); (err == nil) != agrees {
			t.Errorf("rows %q: got %v, want agreement to be %t", rows, err, agrees)
		}
	}
}

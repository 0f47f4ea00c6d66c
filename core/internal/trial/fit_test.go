package trial

import "testing"

func TestATypeHoldsOnlyWhatItWouldNotChange(t *testing.T) {
	for _, c := range []struct {
		typ        string
		held, lost []string
	}{
		{"String", []string{`""`, `"null"`, `1`, `{"a":null}`}, []string{`null`}},
		{"LowCardinality(Nullable(String))", []string{`null`}, nil},
		{"UInt8", []string{`0`, `255`, `"7"`, `true`}, []string{`256`, `-1`, `1.9`, `""`, `"seven"`}},
		{"Nullable(Int8)", []string{`-128`, `127`, `null`}, []string{`-129`, `128`}},
		{"SimpleAggregateFunction(sum, UInt64)", []string{`18446744073709551615`}, []string{`18446744073709551616`}},
		{"Decimal(9, 2)", []string{`1.5`, `"1.500"`, `-3`}, []string{`1.509`, `"much"`}},
		{"Decimal64(1)", []string{`1.5`}, []string{`1.55`}},
		{"Array(Map(String, Int8))", []string{`[]`, `[{"a":1}]`}, []string{`null`, `[null]`, `[{"a":1.5}]`}},
		{"DateTime('UTC')", []string{`"2026-01-01 10:00:00.000"`, `1767225600`}, []string{`"2026-01-01 10:00:00.5"`}},
		{"DateTime64(3, 'UTC')", []string{`"2026-01-01T10:00:00.123+02:00"`}, []string{`"2026-01-01T10:00:00.1234Z"`}},
	} {
		for want, values := range map[bool][]string{true: c.held, false: c.lost} {
			for _, value := range values {
				if holds(c.typ, []byte(value)) != want {
					t.Errorf("whether %s holds %s: want %t", c.typ, value, want)
				}
			}
		}
	}
}

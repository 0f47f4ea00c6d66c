package plan

import (
	"strings"
	"testing"
	"time"
)

func TestStartTimeSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-01":                     "2026-03-01T00:00:00Z",
		"2026-03-01 UTC":                 "2026-03-01T00:00:00Z",
		" 2026-03-01 12:00 ":             "2026-03-01T12:00:00Z",
		"2026-03-01t12:00:30z":           "2026-03-01T12:00:30Z",
		"2026-03-01T12:00:00.25+01:00":   "2026-03-01T11:00:00.25Z",
		"2026-03-01 12:00 -0530":         "2026-03-01T17:30:00Z",
		"2026-03-01 00:30+02":            "2026-02-28T22:30:00Z",
		"2026-03-29 02:30":               "2026-03-29T02:30:00Z", // an hour that Berlin skips
		"2026-03-01T12:00:00.000000001Z": "2026-03-01T12:00:00.000001Z",
	} {
		got, err := ParseStartTime(text)
		if err != nil || got.Format(time.RFC3339Nano) != want {
			t.Errorf("ParseStartTime(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestStartTimeRefusals(t *testing.T) {
	for text, reason := range map[string]string{
		"":                               "ambiguous",
		"01/03/2026":                     "ambiguous",
		"1772323200":                     "ambiguous",
		"yesterday":                      "ambiguous",
		"2026-03-01 12":                  "ambiguous",
		"2026-03-01-05":                  "needs a time of day",
		"2026-03-01 12:00 CST":           `zone "CST" is ambiguous`,
		"2026-10-25 02:30 Europe/Berlin": `zone "Europe/Berlin" is ambiguous`,
		"2026-02-30":                     "not a time in the calendar",
		"2026-03-01 25:00":               "not a time in the calendar",
		"0001-01-01":                     "since 1900",
	} {
		if got, err := ParseStartTime(text); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("ParseStartTime(%q) = %v, %v; want an error with %q", text, got, err, reason)
		}
	}
}

func FuzzParseStartTime(f *testing.F) {
	f.Add("2026-03-01T12:00:00.25+01:00")
	f.Add("2026-03-01 12:00 CST")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParseStartTime(text)
		if err != nil || parsed.Year() > 9999 {
			return
		}
		if again, err := ParseStartTime(spellTime(parsed)); err != nil || !again.Equal(parsed) {
			t.Fatalf("%q gave %v, which reads back as %v, %v", text, parsed, again, err)
		}
	})
}

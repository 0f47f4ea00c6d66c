package plan

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// startTimeForm is a date, then perhaps a time of day, then perhaps a zone.
var startTimeForm = regexp.MustCompile(`(?i)^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:[.,]\d{1,9})?)?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?|[A-Z][A-Z_/]+)?$`)

// earliestStartTime is the beginning of ClickHouse's DateTime64.
var earliestStartTime = time.Date(1900, time.January, 1, 0, 0, 0, 0, time.UTC)

// ParseStartTime reads an instant. With no zone written it is UTC, so neither
// the machine's zone nor a change of daylight saving can move it.
func ParseStartTime(text string) (time.Time, error) {
	const forms = "Write 2026-03-01, 2026-03-01 12:00 or 2026-03-01T12:00:00+01:00; with no offset it is UTC"
	match := startTimeForm.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return time.Time{}, fmt.Errorf("%q is ambiguous or no time at all. %s", text, forms)
	}
	date, clock, seconds, zone := match[1], match[2], match[3], strings.ToUpper(match[4])
	switch {
	case zone == "" || zone == "Z" || zone == "UTC" || zone == "GMT":
		zone = "+0000"
	case zone[0] != '+' && zone[0] != '-':
		return time.Time{}, fmt.Errorf("the zone %q is ambiguous, since a name can stand for several offsets. %s", match[4], forms)
	case clock == "":
		return time.Time{}, fmt.Errorf("%q is ambiguous: an offset needs a time of day before it. %s", text, forms)
	}
	pad := func(s, full string) string { return s + full[min(len(s), len(full)):] }
	instant, err := time.Parse("2006-01-02 15:04:05-0700",
		date+" "+pad(clock, "00:00")+pad(seconds, ":00")+pad(strings.ReplaceAll(zone, ":", ""), "+0000"))
	if err != nil || instant.Before(earliestStartTime) {
		return time.Time{}, fmt.Errorf("%q is not a time in the calendar since 1900. %s", text, forms)
	}
	// The warehouse compares microseconds. Rounding up keeps earlier rows out.
	return instant.UTC().Add(time.Microsecond - 1).Truncate(time.Microsecond), nil
}

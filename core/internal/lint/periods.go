package lint

import (
	"slices"
	"strings"
)

// periods nest, the shortest first. Each has the functions that tell one from all
// others, and further ones that are constant within it.
var periods = []struct{ identify, constant string }{
	{"toStartOfInterval toStartOfSecond", ""}, // an interval may be of any length
	{"toStartOfMinute", "toMinute"},
	{"toStartOfFiveMinutes", ""},
	{"toStartOfTenMinutes toStartOfFifteenMinutes", ""},
	{"toStartOfHour", "toHour"},
	{"toStartOfDay toDate toYYYYMMDD", "toDayOfWeek toDayOfMonth toDayOfYear toMonday toStartOfWeek toISOWeek toYearWeek"},
	{"toStartOfMonth toYYYYMM", "toMonth"},
	{"toStartOfQuarter", "toQuarter"},
	{"toStartOfYear toYear", ""},
}

// isFixedBy reports whether e is the key, or a period of the same time that is no shorter.
func (e expression) isFixedBy(key expression) bool {
	own, _ := e.outermost()
	keyed, _ := key.outermost()
	if len(own.arguments) == 0 || len(keyed.arguments) == 0 || !expression(own.arguments[0]).equals(keyed.arguments[0]) {
		return false
	}
	fixed := false
	for _, period := range periods {
		fixed = fixed || slices.Contains(strings.Fields(period.identify), keyed.name.Text)
		if fixed && slices.Contains(strings.Fields(period.identify+" "+period.constant), own.name.Text) {
			return true
		}
	}
	return e.equals(key)
}

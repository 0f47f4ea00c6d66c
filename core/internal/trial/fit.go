package trial

import (
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"

	"github.com/streambuild/stb/ports/sqltext"
)

var (
	integerType      = regexp.MustCompile(`^(U?)Int(\d+)$`)
	decimalType      = regexp.MustCompile(`^Decimal\d*$`)
	fractionOfSecond = regexp.MustCompile(`:\d\d(\.\d+)`)
)

// holds reports whether a type can hold a value as it is written. The warehouse
// would round it, wrap it around or put a default for null, and say nothing.
func holds(typ string, value json.RawMessage) bool {
	name, arguments := sqltext.Call(typ)
	var last string
	if len(arguments) > 0 {
		last = arguments[len(arguments)-1]
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // a number may be in quotes
	allHold := func(values []json.RawMessage) bool {
		return !slices.ContainsFunc(values, func(v json.RawMessage) bool { return !holds(last, v) })
	}
	switch isNull := string(value) == "null"; {
	case name == "Nullable":
		return isNull || holds(last, value)
	case name == "LowCardinality", name == "SimpleAggregateFunction":
		return holds(last, value)
	case isNull:
		return name == "Dynamic" || name == "Variant"
	case name == "Array":
		var elements []json.RawMessage
		return json.Unmarshal(value, &elements) != nil || allHold(elements)
	case name == "Map":
		var entries map[string]json.RawMessage
		return json.Unmarshal(value, &entries) != nil || allHold(slices.Collect(maps.Values(entries)))
	case integerType.MatchString(name):
		return text == "true" || text == "false" || inRange(name, text)
	case decimalType.MatchString(name) && (name != "Decimal" || len(arguments) == 2):
		return hasScale(text, last)
	case name == "DateTime", name == "DateTime64" && len(arguments) > 0:
		fraction, scale := fractionOfSecond.FindStringSubmatch(text), "0"
		if name == "DateTime64" {
			scale = arguments[0]
		}
		return fraction == nil || hasScale(fraction[1], scale)
	default:
		return true
	}
}

func inRange(typ, text string) bool {
	number, ok := new(big.Int).SetString(text, 10)
	match := integerType.FindStringSubmatch(typ)
	switch bits, _ := strconv.Atoi(match[2]); {
	case !ok:
		return false
	case match[1] == "U":
		return number.Sign() >= 0 && number.BitLen() <= bits
	case number.Sign() < 0:
		return number.Not(number).BitLen() < bits
	default:
		return number.BitLen() < bits
	}
}

// hasScale reports whether text is a number with no more digits after its point than scale.
func hasScale(text, scale string) bool {
	number, isNumber := new(big.Rat).SetString(text)
	shift, isScale := new(big.Rat).SetString("1e" + scale)
	return isNumber && (!isScale || number.Mul(number, shift).IsInt())
}

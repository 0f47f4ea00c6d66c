package lint

import (
	"regexp"
	"slices"
	"strings"
)

var aggregateName = regexp.MustCompile(`^((?i:count|sum|avg|min|max|any|median)|sum(?:WithOverflow|Kahan|Count)|avgWeighted|any(?:Last|Heavy)|argM(?:in|ax)|` +
	`uniq(?:Exact|Combined|Combined64|HLL12|Theta|UpTo)?|(?:quantiles?|median)(?:Exact\w*?|Timing\w*?|TDigest\w*?|Deterministic|BFloat16|GK|DD)?|` +
	`group(?:Array\w*?|UniqArray|Bit(?:And|Or|Xor|map)|Concat)|topK(?:Weighted)?|(?:stddev|var|covar)(?:Pop|Samp)|corr|entropy|histogram|windowFunnel|retention|` +
	`first_value|last_value)((?:If|Array|Map|Distinct|OrNull|OrDefault|Merge|SimpleState|State|ForEach)*)$`)

// aggregate is a call of an aggregate function.
type aggregate struct {
	call
	function    string // in lower case
	combinators string
}

func (e expression) aggregates() (found []aggregate) {
	for _, c := range e.calls() {
		quantifies := c.name.Is("ANY") && slices.ContainsFunc([]string{"=", "<", ">"}, e.token(c.start-1).Is)
		if match := aggregateName.FindStringSubmatch(c.name.Text); match != nil && !c.windowed && !quantifies {
			a := aggregate{c, strings.ToLower(match[1]), match[2]}
			if len(c.arguments) > 0 && expression(c.arguments[0]).token(0).Is("DISTINCT") {
				a.combinators = "Distinct" + a.combinators
			}
			found = append(found, a)
		}
	}
	return found
}

// isState reports whether the result is one that a merge can carry on from.
func (a aggregate) isState() bool { return strings.HasSuffix(a.combinators, "State") }

// adds reports whether the results of two blocks add up to that of both.
func (a aggregate) adds() bool {
	return (a.function == "count" || strings.HasPrefix(a.function, "sum")) && !strings.Contains(a.combinators, "Distinct")
}

// picks reports whether the result is one row's value, and no matter which.
func (a aggregate) picks() bool {
	return strings.HasPrefix(a.function, "any") || strings.HasSuffix(a.function, "_value")
}

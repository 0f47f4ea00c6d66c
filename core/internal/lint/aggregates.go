package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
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
		if match := aggregateName.FindStringSubmatch(c.name.Text); match != nil && !c.windowed {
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

var blockFunction = regexp.MustCompile(`^(running(Difference\w*|Accumulate|Concurrency)|neighbor|rowNumberIn(Block|AllBlocks)|blockNumber|blockSize)$`)

const oneBlock = "A model runs on each inserted block and never sees the table, so its result depends on how rows were batched, and a replay gives another."

func (s *subject) checkBlocks() {
	for depth, sel := range s.selections {
		once := func(token sqltext.Token, what string) {
			s.warn(s.at(token), "applies "+what+" to one block at a time", "%s Keep the rows in the model, and apply %s in a view.", oneBlock, what)
		}
		if limit := sel.clauses["LIMIT"]; limit != nil && (s.engine != replacing || !slices.ContainsFunc(limit, isWord("BY"))) {
			once(limit[0], "LIMIT")
		}
		if distinct := sel.clauses["SELECT"].token(1); distinct.Is("DISTINCT") && !s.dropsRepeats() {
			s.warn(s.at(distinct), "applies DISTINCT to one block at a time", "%s Use a ReplacingMergeTree ordered by these columns, or DISTINCT in a view.", oneBlock)
		}
		if having := sel.clauses["HAVING"]; having != nil && sel.isAggregate(having[1:], 0) {
			once(having[0], "HAVING")
		}
		for _, c := range sel.code.calls() {
			if c.windowed || blockFunction.MatchString(c.name.Text) {
				once(c.name, c.name.Text+"()")
			}
		}
		if sel.groups() {
			s.checkGrouping(sel, s.selections[:depth])
		}
	}
}

func isWord(word string) func(sqltext.Token) bool {
	return func(t sqltext.Token) bool { return t.Is(word) }
}

// dropsRepeats reports whether merges make one of equal rows, and change nothing else about them.
func (s *subject) dropsRepeats() bool { return s.engine == replacing || s.engine == aggregating }

// checkGrouping finds partial results that nothing puts together again.
func (s *subject) checkGrouping(sel *selection, outer []*selection) {
	aggregates := sel.code.aggregates()
	filtersOnIt := func(o *selection) bool {
		return slices.ContainsFunc(o.clauses["WHERE"].columns(), func(name string) bool { return sel.isAggregate(sel.defined(name), 0) })
	}
	if i := slices.IndexFunc(outer, filtersOnIt); i >= 0 {
		s.warn(s.at(outer[i].clauses["WHERE"][0]), "filters on an aggregate of one block at a time", "%s Filter in a view.", oneBlock)
	}
	if s.engine == summing || s.engine == aggregating || s.engine == "Null" {
		return
	}
	if len(aggregates) == 0 && !s.dropsRepeats() {
		s.warn(s.at(sel.clauses["GROUP"][0]), "groups one block at a time", "%s Use a ReplacingMergeTree ordered by these columns.", oneBlock)
	}
	for _, a := range aggregates {
		latest := s.engine == replacing && (a.picks() || len(s.engineArguments) > 0 && (a.function == "max" || a.function == "argmax"))
		if !latest && (!a.isState() || s.engine == replacing) {
			s.warn(s.at(a.name), fmt.Sprintf("computes %s() of one block at a time, and its %s does not combine the results", a.name.Text, s.engine),
				"%s Use a SummingMergeTree for sums and counts, or an AggregatingMergeTree with -State functions, ordered by the GROUP BY keys.", oneBlock)
			return
		}
	}
}

var isNumeric = regexp.MustCompile(`^(?:LowCardinality\(|Nullable\()*(?:U?Int\d|Float|Decimal)`).MatchString

// isSummed reports whether a summing engine is known to add up a column that is not in a key.
func (s *subject) isSummed(name string) bool {
	return s.engine == summing && isNumeric(s.typeOf(s.node, name)) && s.maySum(name)
}

func (s *subject) maySum(name string) bool {
	return s.engine == summing && (len(s.engineArguments) == 0 || slices.Contains(s.engineArguments, name))
}

// checkSums finds the columns that a merge gets wrong.
func (s *subject) checkSums() {
	if s.engine != summing && s.engine != aggregating {
		return
	}
	for _, sel := range s.selections {
		for _, it := range sel.items {
			if !s.isKey(it) && s.reachesTable(it, sel) && !strings.Contains(s.typeOf(s.node, it.name), "AggregateFunction(") {
				s.checkSum(it, sel)
			}
		}
	}
}

// reachesTable reports whether the selections around sel pass an item on as it is.
func (s *subject) reachesTable(it item, sel *selection) bool {
	return !slices.ContainsFunc(s.selections[:slices.Index(s.selections, sel)], func(outer *selection) bool {
		return outer.groups() || outer.defined(it.name) != nil ||
			!slices.ContainsFunc(outer.items, func(o item) bool { return o.name == it.name || o.name == "" })
	})
}

func (s *subject) checkSum(it item, sel *selection) {
	const viaState = "Store %sState(...) in an AggregatingMergeTree and read it with %[1]sMerge, or store sums and counts and divide in a view."
	aggregates := it.value.aggregates()
	for _, a := range aggregates {
		switch {
		case a.isState():
			return
		case a.picks() && !s.isSummed(it.name), a.adds() && s.maySum(it.name):
		case s.engine == aggregating || !s.maySum(it.name):
			s.warn(s.at(a.name), fmt.Sprintf("stores a plain %s() in %q, which its %s does not combine", a.name.Text, it.name, s.engine),
				"A merge keeps one block's value and loses the others. Write %sState(...) and read it with %[1]sMerge.", a.name.Text)
			return
		default:
			s.warn(s.at(a.name), fmt.Sprintf("stores %s() in %q, which its %s cannot combine", a.name.Text, it.name, s.engine),
				"Each block gives a result of its own, and a merge adds them up or keeps just one. "+viaState, a.name.Text)
			return
		}
	}
	if slash := slices.IndexFunc(it.value, isWord("/")); slash >= 0 && sel.isAggregate(divisor(it.value, slash), 0) &&
		!slices.ContainsFunc(aggregates, func(a aggregate) bool { return a.start < slash && slash < a.end }) {
		s.warn(s.at(it.value[0]), fmt.Sprintf("stores a ratio in %q, which its %s cannot combine", it.name, s.engine),
			"Each block gives a ratio of its own, and a merge adds them up. Store both sums, and divide in a view.")
	}
}

// divisor returns the operand after a slash.
func divisor(e expression, slash int) expression {
	rest := e[slash+1:]
	end := slices.IndexFunc(rest, func(t sqltext.Token) bool {
		return t.Depth < e[slash].Depth || t.Depth == e[slash].Depth && t.Kind == sqltext.Symbol && !strings.ContainsAny(t.Text, "().")
	})
	if end < 0 {
		return rest
	}
	return rest[:end]
}

func (s *subject) checkVersions() {
	adds := s.engine == summing
	at := s.node.Locations().Of("engine")
	for _, sel := range s.selections {
		if slices.ContainsFunc(sel.code.columns(), func(name string) bool { return strings.EqualFold(name, "sign") }) {
			return // its author cancels old versions
		}
		if all := sel.code.aggregates(); len(all) > 0 {
			i := slices.IndexFunc(all, func(a aggregate) bool { return a.adds() || a.function == "avg" })
			if adds = i >= 0; adds {
				at = s.at(all[i].name)
			}
		}
	}
	// The graph may have a cycle, which is reported elsewhere.
	for driver, n := s.node.Driver, 0; adds && driver != nil && n < len(s.Graph.Nodes); driver, n = driver.Driver, n+1 {
		if engine, _ := s.engineOf(driver); engine == replacing {
			s.warn(at, fmt.Sprintf("adds up the rows of %s, which is a %s", driver, replacing),
				"A model sees each insert and no merge, so it counts every version of a row. Aggregate in a view that reads %s with FINAL.", driver.Name)
			return
		}
	}
}

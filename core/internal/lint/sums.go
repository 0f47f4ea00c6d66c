package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
)

var isNumeric = regexp.MustCompile(`^(?:LowCardinality\(|Nullable\()*(?:U?Int\d|Float|Decimal)`).MatchString

// isSummed reports whether a summing engine is known to add up a column that is not in a key.
func (s *subject) isSummed(name string) bool {
	return s.engine == summing && isNumeric(s.typeOf(s.node, name)) && s.maySum(name)
}

func (s *subject) maySum(name string) bool {
	return s.engine == summing && (len(s.engineArguments) == 0 || slices.Contains(s.engineArguments, name))
}

// hasTerm reports whether a value, or one that it is computed from since rows were last grouped, passes a test.
func (s *subject) hasTerm(from origin, test func(origin) bool) bool {
	grouped := slices.IndexFunc(s.selections, (*selection).groups)
	return s.derivesFrom(from, func(o origin) bool { return o.node == s.node && o.depth <= grouped && test(o) })
}

// checkSums finds the columns that a merge gets wrong.
func (s *subject) checkSums() {
	if s.engine != summing && s.engine != aggregating {
		return
	}
	for _, it := range s.storedItems() {
		value := origin{s.node, it.depth, it.value}
		if !s.isKey(it.item) && !strings.Contains(s.typeOf(s.node, it.name), "AggregateFunction(") && !s.hasTerm(value, makesState) {
			s.hasTerm(value, func(term origin) bool { return s.checkSum(it.name, term.value) || s.checkRatio(it.name, term) })
		}
	}
}

// makesState reports whether a value has a -State function, called or named in a string, or a cast to a state's type.
func makesState(o origin) bool {
	return slices.ContainsFunc(o.value.aggregates(), aggregate.isState) || slices.ContainsFunc(o.value, func(t sqltext.Token) bool {
		name, _, _ := strings.Cut(t.Value(), "(")
		return strings.HasSuffix(name, "AggregateFunction") || t.Kind == sqltext.String && strings.HasSuffix(name, "State") && aggregateName.MatchString(name)
	})
}

func (s *subject) checkSum(column string, value expression) (warned bool) {
	const viaState = "Store %sState(...) in an AggregatingMergeTree and read it with %[1]sMerge, or store sums and counts and divide in a view."
	for _, a := range value.aggregates() {
		switch {
		case a.picks() && !s.isSummed(column), a.adds() && s.maySum(column):
			continue
		case s.engine == aggregating || !s.maySum(column):
			s.warn(s.at(a.name), fmt.Sprintf("stores a plain %s() in %q, which its %s does not combine", a.name.Text, column, s.engine),
				"A merge keeps one block's value and loses the others. Write %sState(...) and read it with %[1]sMerge.", a.name.Text)
		default:
			s.warn(s.at(a.name), fmt.Sprintf("stores %s() in %q, which its %s cannot combine", a.name.Text, column, s.engine),
				"Each block gives a result of its own, and a merge adds them up or keeps just one. "+viaState, a.name.Text)
		}
		return true
	}
	return false
}

func (s *subject) checkRatio(column string, term origin) (warned bool) {
	isAggregate := func(divisor expression) bool {
		return s.hasTerm(term.with(divisor), func(o origin) bool { return len(o.value.aggregates()) > 0 })
	}
	if warned = slices.ContainsFunc(term.value.divisors(), isAggregate); warned {
		s.warn(s.at(term.value[0]), fmt.Sprintf("stores a ratio in %q, which its %s cannot combine", column, s.engine),
			"Each block gives a ratio of its own, and a merge adds them up. Store both sums, and divide in a view.")
	}
	return warned
}

var division = regexp.MustCompile(`^(divide|intDiv)(OrNull|OrZero|Decimal)?$`)

// divisors returns all that e divides by.
func (e expression) divisors() (all []expression) {
	for i, token := range e {
		if token.Is("/") {
			all = append(all, divisor(e, i))
		}
	}
	for _, c := range e.calls() {
		if division.MatchString(c.name.Text) && len(c.arguments) > 1 {
			all = append(all, c.arguments[1])
		}
	}
	return all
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

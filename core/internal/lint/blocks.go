package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
)

var blockFunction = regexp.MustCompile(`^(running(Difference\w*|Accumulate|Concurrency)|neighbor|rowNumberIn(Block|AllBlocks)|blockNumber|blockSize)$`)

const oneBlock = "A model runs on each inserted block and never sees the table, so its result depends on how rows were batched, and a replay gives another."

func (s *subject) checkBlocks() {
	for depth, sel := range s.selections {
		once := func(token sqltext.Token, what string) {
			s.warn(s.at(token), "applies "+what+" to one block at a time", "%s Keep the rows in the model, and apply %s in a view.", oneBlock, what)
		}
		if limit := sel.clauses["LIMIT"]; limit != nil && (s.engine != replacing || !slices.ContainsFunc(limit, isWord("BY"))) {
			once(limit[0], "LIMIT")
		} else if word, ok := sel.otherLimit(); ok {
			once(word, strings.ToUpper(word.Text))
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
		s.checkJoins(sel)
		if sel.groups() {
			s.checkGrouping(sel, s.selections[:depth])
		}
	}
}

// otherLimit finds a LIMIT by another name.
func (s *selection) otherLimit() (sqltext.Token, bool) {
	for i, token := range s.code {
		before, next := s.code.token(i-1), s.code.token(i+1)
		if token.Is("TOP") && (before.Is("SELECT") || before.Is("DISTINCT")) && (next.IsNumber() || next.Is("(")) ||
			token.Is("OFFSET") && next.IsNumber() || token.Is("FETCH") && (next.Is("FIRST") || next.Is("NEXT")) {
			return token, true
		}
	}
	return sqltext.Token{}, false
}

// join is the words before a JOIN.
type join expression

var joinWords = strings.Fields("INNER LEFT RIGHT FULL OUTER ANY ALL SEMI ANTI ASOF")

func (s *selection) joins() (joins []join) {
	from := s.clauses["FROM"]
	for i, token := range from {
		start := i
		for token.Is("JOIN") && slices.ContainsFunc(joinWords, from.token(start-1).Is) && !from.token(start-2).Is(".") {
			start--
		}
		if start < i {
			joins = append(joins, join(from[start:i]))
		}
	}
	return joins
}

func (j join) has(word string) bool { return slices.ContainsFunc(j, isWord(word)) }

// isDrivenBySide reports whether the join goes through its side input's rows for each block.
func (j join) isDrivenBySide() bool { return j.has("RIGHT") || j.has("FULL") }

func (s *subject) checkJoins(sel *selection) {
	for _, j := range sel.joins() {
		problem := fmt.Sprintf("applies %s JOIN to one block at a time", strings.ToUpper(sqltext.Spell(j)))
		if j.isDrivenBySide() {
			s.warn(s.at(j[0]), problem, "Each insert gives rows of the side input again, such as those that it does not match. Use a LEFT or INNER JOIN, or join in a view.")
		} else if j.has("ANY") && !j.has("LEFT") {
			s.warn(s.at(j[0]), problem, "Of a block's rows with one join key it keeps only the first. Use a SEMI LEFT JOIN, which keeps every row that has a match.")
		}
	}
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

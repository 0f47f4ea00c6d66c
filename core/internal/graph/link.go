package graph

import (
	"slices"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/schema"
)

// link gives a model or view its query and its edges.
func (c *compiler) link(node *Node) {
	query, references := c.resolve(node.Model.SQL)
	node.Query = query
	for _, reference := range references {
		c.addEdge(node, reference)
	}
	code := sqltext.Code(query.Tokens())
	if problem := malformed(code); problem != "" {
		c.findings.Add(finding.Error(finding.BadSQL, "the SQL of %s %s", node, problem).At(node.Model.SQL.Location))
		return
	}
	if node.Kind == Model && c.findDriver(node, references) {
		c.checkTrigger(node, code)
	}
}

// resolve splices relations into a query. A reference inside a comment, or one
// that only qualifies a column, is no input. One inside a string is an input
// that stays text.
func (c *compiler) resolve(sql schema.SQL) (sqltext.Query, []schema.Reference) {
	query := make(sqltext.Query, len(sql.Parts))
	for i, part := range sql.Parts {
		query[i].Text = part.Text
		if part.Reference != nil {
			query[i] = sqltext.Part{Relation: c.byName[part.Reference.Name].Relation}
		}
	}
	var references []schema.Reference
	tokens, offset := query.Tokens(), 0
	for i, part := range sql.Parts {
		text := query[i : i+1].String()
		if part.Reference != nil {
			for tokens[0].Offset+len(tokens[0].Text) <= offset {
				tokens = tokens[1:]
			}
			isQualifier := len(tokens) > 1 && tokens[1].Is(".")
			if tokens[0].Kind != sqltext.Comment && !isQualifier {
				references = append(references, *part.Reference)
			}
			if tokens[0].Kind != sqltext.Reference {
				query[i] = sqltext.Part{Text: text}
			}
		}
		offset += len(text)
	}
	return query.Trimmed(), references
}

func (c *compiler) addEdge(node *Node, reference schema.Reference) {
	input := c.byName[reference.Name]
	if node.Kind == Model && input.Kind == View {
		c.findings.Add(finding.Error(finding.BadInput, "%s reads %s", node, input).At(reference.Location).
			Because("Only audits and other views can read a view. Read the view's inputs, or make it a model."))
	}
	if !slices.ContainsFunc(node.Inputs, func(e Edge) bool { return e.From == input }) {
		node.Inputs = append(node.Inputs, Edge{From: input, Use: reference.Use})
		input.Outputs = append(input.Outputs, node)
	}
}

// malformed says what keeps a text from being one query that can stand in brackets.
func malformed(code []sqltext.Token) string {
	if len(code) == 0 {
		return "is empty"
	}
	for _, token := range code {
		switch {
		case token.Kind == sqltext.Unclosed:
			return "has a quote or comment that is never closed"
		case token.Depth < 0:
			return "closes a bracket that it never opened"
		case token.Is(";"):
			return "holds more than one statement"
		}
	}
	if last := code[len(code)-1]; last.Depth > 0 || last.Is("(") || last.Is("[") || last.Is("{") {
		return "has a bracket that is never closed"
	}
	return ""
}

// findDriver sets a model's driver, and reports whether it has a sound one.
func (c *compiler) findDriver(node *Node, references []schema.Reference) bool {
	first := slices.IndexFunc(references, func(r schema.Reference) bool { return r.Use == schema.UseBare })
	if first < 0 {
		c.findings.Add(finding.Error(finding.BadInput, "%s has no driving input", node).At(node.Model.SQL.Location).
			Because("A model runs on each insert into one source or model. Write that one bare, as in FROM ${source.NAME}."))
		return false
	}
	driver := c.byName[references[first].Name]
	for i, reference := range references {
		switch {
		case i == first:
		case reference.Name == driver.Name:
			c.findings.Add(finding.Error(finding.PartialQuery, "%s reads its driving input %q twice", node, driver.Name).
				At(reference.Location).
				Because("Live, every read of it sees only the rows being inserted, so replay could not give the same result. " +
					"For a UNION, write one model a branch and join them in a view. For a lookup, read another model with reference()."))
			return false
		case reference.Use == schema.UseBare:
			c.findings.Add(finding.Error(finding.BadInput, "%s has two driving inputs, %q and %q", node, driver.Name, reference.Name).
				At(reference.Location).
				Because("Only inserts into the first table run a model. Wrap the other in reference(), or in mutable() if its rows change. " +
					"For a UNION, write one model a branch and join them in a view."))
			return false
		}
	}
	node.Driver = driver
	if driver.Kind == Adopted && driver.Source.Replay == nil {
		c.findings.Add(finding.Error(finding.NoLineage, "%s drives %s but has no replay block", driver, node).
			At(driver.Locations().Block).
			Because("Add a replay block that names the columns which order its rows."))
	}
	return true
}

// checkTrigger makes sure that a materialized view would run the whole query,
// and on inserts into the driver.
func (c *compiler) checkTrigger(node *Node, code []sqltext.Token) {
	found := findTrigger(code, nil)
	sql, reread := node.Model.SQL, rereadClause(code, found.clauses)
	switch {
	case found.setOperation != "":
		c.findings.Add(finding.Error(finding.PartialQuery, "%s uses %s, of which a materialized view runs only the first branch", node, found.setOperation).
			At(sql.Find(found.setOperation)).
			Because("Write one model a branch and combine them in a view, or produce the rows with ARRAY JOIN."))
	case found.table != node.Driver.Relation:
		c.findings.Add(finding.Error(finding.BadInput, "the driving input %q of %s is not the first table of its query", node.Driver.Name, node).
			At(sql.Location).
			Because("ClickHouse runs a materialized view only on inserts into the leftmost table of FROM. Move the bare reference there."))
	case reread != "":
		c.findings.Add(finding.Error(finding.PartialQuery, "%s reads its driving input %q twice, through the WITH clause %s", node, node.Driver.Name, reread).
			At(sql.Find(reread)).
			Because("Live, every read of it sees only the rows being inserted, so replay could not give the same result. " +
				"For a lookup, read another model with reference()."))
	case found.modifier != "":
		c.findings.Add(finding.Error(finding.PartialQuery, "%s applies %s to its driving input", node, found.modifier).
			At(sql.Find(found.modifier)).
			Because("Live, a model sees the rows being inserted, not the table. Use WHERE for PREWHERE, and put FINAL or SAMPLE in a view."))
	}
}

package clickhouse

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// definition is a CREATE statement as the server prints it, with every table's
// database written out. The system tables list only some of what one depends
// on, so the rest is read from here.
type definition []sqltext.Token

func parseDefinition(create string) definition { return sqltext.Code(sqltext.Tokenize(create)) }

// knownNames tells a table's name from a qualified column, and expands patterns.
type knownNames struct {
	databases []string
	relations []warehouse.Relation
}

// describe fills in what the definition says about r.
func (d definition) describe(r *warehouse.Relation, known knownNames) {
	r.Structure = d.digest()
	r.HasTTL = d.clause("TTL") != nil
	var reads []warehouse.Name
	switch r.Kind {
	case warehouse.KindConsumer:
		r.Settings = d.settings()
	case warehouse.KindMaterializedView:
		r.Target, _ = dottedName(d.clause("TO"))
		// The server says which table is the trigger only while that exists.
		reads, r.Trigger = d.clause("AS").reads(r.Name.Database, known), d.clause("AS").firstTable()
	case warehouse.KindView:
		reads = d.clause("AS").reads(r.Name.Database, known)
	case warehouse.KindDictionary:
		reads = d.clause("SOURCE").dictionaryReads(r.Name.Database, known)
	case warehouse.KindTable:
		if engine := d.clause("ENGINE"); len(engine) > 1 {
			reads = engine[1:].callReads(r.Name.Database, known)
		} else { // a table function
			reads = d.clause("AS").reads(r.Name.Database, known)
		}
	}
	reads, r.Reads = append(reads, r.Reads...), nil
	for _, name := range reads {
		if name != r.Target && !slices.Contains(r.Reads, name) {
			r.Reads = append(r.Reads, name)
		}
	}
}

// clause returns what follows the first keyword of that name outside brackets.
func (d definition) clause(keyword string) definition {
	for i, token := range d {
		if token.Depth == 0 && token.Is(keyword) && i > 0 && !d[i-1].Is(".") {
			return d[i+1:]
		}
	}
	return nil
}

// digest leaves out the comment, and what differs between server versions: brackets, and the letter case of bare words.
func (d definition) digest() string {
	var text []byte
	for i := 0; i < len(d); i++ {
		switch token := d[i]; {
		case token.Depth == 0 && token.Is("COMMENT") && i+1 < len(d) && d[i+1].Kind == sqltext.String:
			i++
		case token.Is("("), token.Is(")"):
		case token.Kind == sqltext.String:
			text = append(text, token.Text+" "...)
		case token.Kind == sqltext.Word:
			text = append(text, strings.ToLower(token.Text)+" "...)
		default:
			text = append(text, token.Value()+" "...)
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

func (d definition) settings() []warehouse.Setting {
	var settings []warehouse.Setting
	for rest := d.clause("SETTINGS"); len(rest) >= 3 && rest[1].Is("="); {
		setting := warehouse.Setting{Name: rest[0].Value()}
		for rest = rest[2:]; len(rest) > 0 && !rest[0].Is(",") && !rest[0].Is("COMMENT"); rest = rest[1:] {
			setting.Value += rest[0].Value()
		}
		if setting.Value != hidden && !strings.Contains(setting.Name, "password") {
			settings = append(settings, setting)
		}
		rest = rest[min(1, len(rest)):]
	}
	return settings
}

// dottedName reads `database.name` at the start of code.
func dottedName(code []sqltext.Token) (warehouse.Name, bool) {
	if len(code) < 3 || !code[0].IsIdentifier() || !code[1].Is(".") || !code[2].IsIdentifier() {
		return warehouse.Name{}, false
	}
	return warehouse.Name{Database: code[0].Value(), Name: code[2].Value()}, true
}

// reads finds the relations in a query. A name inside a string counts only as
// the argument of a function that takes one.
func (d definition) reads(home string, known knownNames) []warehouse.Name {
	var names []warehouse.Name
	for i := range d {
		name, ok := dottedName(d[i:])
		if ok && slices.Contains(known.databases, name.Database) && (i == 0 || !d[i-1].Is(".")) {
			names = append(names, name)
		}
		names = append(names, d[i:].callReads(home, known)...)
	}
	return names
}

// firstTable follows a query's outermost FROM through subqueries and named ones.
func (d definition) firstTable() warehouse.Name {
	query := d
	for range d { // a bound, since a named subquery can be recursive
		source := query.source()
		if name, ok := dottedName(source); ok || len(source) == 0 {
			return name
		}
		if query = source; !source[0].Is("(") {
			query = d.subquery(source[0].Value())
		}
	}
	return warehouse.Name{}
}

// source returns what follows the FROM of the query at the start of d.
func (d definition) source() definition {
	for len(d) > 0 && d[0].Is("(") {
		d = d[1:]
	}
	for i, token := range d {
		if token.Depth < d[0].Depth {
			break
		}
		if token.Depth == d[0].Depth && token.Is("FROM") {
			return d[i+1:]
		}
	}
	return nil
}

// subquery returns d from the bracket of `name AS (`.
func (d definition) subquery(name string) definition {
	for i := 2; i < len(d); i++ {
		if d[i].Is("(") && d[i-1].Is("AS") && d[i-2].Value() == name {
			return d[i:]
		}
	}
	return nil
}

// callReads finds the relations that a function or engine at the start of d
// names in its arguments.
func (d definition) callReads(home string, known knownNames) []warehouse.Name {
	if len(d) < 3 || d[0].Kind != sqltext.Word || !d[1].Is("(") {
		return nil
	}
	switch function := strings.ToLower(d[0].Text); {
	case strings.HasPrefix(function, "joinget"), strings.HasPrefix(function, "dict"):
		return named(home, d.arguments()[:1])
	case function == "buffer", function == "alias", function == "loop", strings.HasPrefix(function, "mergetree") && function != "mergetree":
		return named(home, d.arguments())
	case function == "distributed", strings.HasPrefix(function, "remote"), strings.HasPrefix(function, "cluster"):
		return named(home, d.arguments()[1:])
	case function == "merge":
		return matching(home, d.arguments(), known)
	default:
		return nil
	}
}

// arguments returns the text of each argument of the call at the start of d.
func (d definition) arguments() []string {
	arguments := []string{""}
	for _, token := range d[2:] {
		switch {
		case token.Depth <= d[1].Depth:
			return arguments
		case token.Is(",") && token.Depth == d[1].Depth+1:
			arguments = append(arguments, "")
		default:
			arguments[len(arguments)-1] += token.Value()
		}
	}
	return arguments
}

// named reads arguments that begin with `database.table`, with `database, table` or with `table`.
func named(home string, arguments []string) []warehouse.Name {
	if len(arguments) == 0 {
		return nil
	}
	var names []warehouse.Name
	if name, ok := dottedName(parseDefinition(arguments[0])); ok {
		names = append(names, name)
	} else if database, table, ok := strings.Cut(arguments[0], "."); ok { // in a string, a name needs no quotes
		names = append(names, warehouse.Name{Database: database, Name: table})
	}
	switch {
	case len(arguments) > 1 && (arguments[0] == "" || arguments[0] == "currentDatabase()"):
		return []warehouse.Name{{Database: home, Name: arguments[1]}}
	case len(arguments) > 1:
		return append(names, warehouse.Name{Database: arguments[0], Name: arguments[1]})
	case len(names) == 0:
		return []warehouse.Name{{Database: home, Name: arguments[0]}}
	default:
		return names
	}
}

// matching expands the arguments of merge: an optional database, then a pattern.
func matching(home string, arguments []string, known knownNames) []warehouse.Name {
	database := "^" + regexp.QuoteMeta(home) + "$"
	if len(arguments) > 1 {
		database = "^" + regexp.QuoteMeta(arguments[0]) + "$"
		if pattern, ok := strings.CutPrefix(arguments[0], "REGEXP("); ok {
			database = strings.TrimSuffix(pattern, ")")
		}
	}
	var names []warehouse.Name
	for _, r := range known.relations {
		// The server checked both patterns with the same syntax, RE2.
		inDatabase, _ := regexp.MatchString(database, r.Name.Database)
		if matches, _ := regexp.MatchString(arguments[len(arguments)-1], r.Name.Name); matches && inDatabase {
			names = append(names, r.Name)
		}
	}
	return names
}

// dictionaryReads reads a SOURCE clause, as in (CLICKHOUSE(DB 'a' TABLE 'b')).
func (d definition) dictionaryReads(home string, known knownNames) []warehouse.Name {
	if len(d) < 2 || !d[1].Is("CLICKHOUSE") {
		return nil
	}
	var names []warehouse.Name
	table := warehouse.Name{Database: home}
	for i := 2; i+1 < len(d) && d[i].Depth > 0; i++ {
		switch value := d[i+1].Value(); {
		case d[i].Is("DB"):
			table.Database = value
		case d[i].Is("TABLE"):
			table.Name = value
		case d[i].Is("QUERY"), d[i].Is("INVALIDATE_QUERY"), d[i].Is("WHERE"):
			names = append(names, parseDefinition(value).reads(home, known)...)
		}
	}
	if table.Name != "" {
		names = append(names, table)
	}
	return names
}

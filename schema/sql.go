package schema

import (
	"io/fs"
	"path"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/streambuild/stb/ports/sqltext"
)

// excerpt is the stretch of a file in which a query is written.
type excerpt struct {
	doc        *document
	start, end int
}

// Find returns where text first stands in the query's source, as a whole word if
// it does so anywhere, or else s.Location. It does not look into locals.
func (s SQL) Find(text string) Location { return s.FindAfter(text, 0) }

// FindAfter is Find for the place after so many earlier ones, or the last if there are fewer.
func (s SQL) FindAfter(text string, earlier int) Location {
	if s.text.doc == nil || text == "" {
		return s.Location
	}
	text = shield(text)
	source := s.text.doc.text[s.text.start:s.text.end]
	offset := indexWord(source, text, earlier)
	if offset < 0 {
		offset = strings.Index(source, text)
	}
	if offset < 0 {
		return s.Location
	}
	return s.text.doc.locateSQL(s.text.start+offset, s.text.start+offset+len(text))
}

func indexWord(source, text string, earlier int) int {
	inWord := func(i int) bool {
		return i > 0 && i < len(source) && isWordByte(source[i-1]) && isWordByte(source[i])
	}
	last := -1
	for from := 0; earlier >= 0; from++ {
		found := strings.Index(source[from:], text)
		if found < 0 {
			break
		}
		if from += found; !inWord(from) && !inWord(from+len(text)) {
			last, earlier = from, earlier-1
		}
	}
	return last
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// query reads an attribute that holds SQL. It has no parts unless all is well.
func (b *body) query(name string) SQL {
	written, r := b.evaluate(name)
	if written == nil {
		return SQL{Location: b.location()}
	}
	span := written.Expr.Range()
	source := b.doc.text[span.Start.Byte:span.End.Byte]
	sql := SQL{Location: written.location(), text: excerpt{b.doc, span.Start.Byte, span.End.Byte}}
	if strings.HasPrefix(source, "<<") {
		sql.text.start += strings.IndexByte(source, '\n') + 1
	}
	if r != nil {
		sql.Parts = b.parts(written, r)
	}
	if sql.Parts != nil && strings.HasPrefix(source, "<<-") {
		b.report(sql.checkIndentedLiterals(r.value.AsString()))
	}
	return sql
}

// queryFile reads an attribute that names a template of SQL.
func (b *body) queryFile(name string, files fs.FS) SQL {
	file := b.word(name)
	written := b.attribute(name)
	sql := SQL{Location: written.location()}
	if file == "" {
		return sql
	}
	doc, diags := openQueryFile(files, written, file)
	if b.report(diags); diags != nil {
		return sql
	}
	template, diags := doc.parseTemplate()
	if b.report(diags); diags != nil {
		return sql
	}
	sql.text = excerpt{doc, 0, len(doc.text)}
	r := b.scope.evaluate(doc, template)
	if b.report(r.diags); r.value.IsWhollyKnown() {
		sql.Parts = b.parts(written, r)
	}
	return sql
}

func openQueryFile(files fs.FS, written *attribute, file string) (*document, Diagnostics) {
	name := path.Join(path.Dir(written.doc.path), file)
	if path.IsAbs(file) || !fs.ValidPath(name) {
		return nil, written.invalid("The path is relative to this file, and must stay within the project.")
	}
	if _, err := fs.Stat(files, name); err != nil {
		diags := unreadable(name, err)
		diags[0].Location = written.location()
		return nil, diags
	}
	content, diags := readText(files, name)
	return newDocument(name, content), diags
}

func (b *body) parts(written *attribute, r *result) []Part {
	if r.value.Type() != cty.String || r.value.IsNull() {
		b.report(written.invalid("Expected a string of SQL."))
		return nil
	}
	text := r.value.AsString()
	if strings.TrimSpace(text) == "" {
		b.report(written.invalid("The query is empty."))
		return nil
	}
	parts, ok := b.scope.program.cutAtReferences(text, r.sitesByName(), written.location())
	if !ok {
		b.report(written.invalid("A function has cut a reference apart. A reference can be joined to other text, but not edited."))
	}
	return parts
}

// checkIndentedLiterals warns where <<- may have taken blanks out of a literal.
func (s SQL) checkIndentedLiterals(evaluated string) Diagnostics {
	for _, token := range sqltext.Tokenize(evaluated) {
		firstLine, _, spansLines := strings.Cut(token.Text, "\n")
		if spansLines && (token.Kind == sqltext.String || token.Kind == sqltext.Quoted) {
			return Diagnostics{{
				Severity: SeverityWarning,
				Summary:  "A quoted text spans lines in an indented heredoc",
				Detail:   `<<- removes indentation inside quotes too. Write the line break as \n, or use << or sql_file.`,
				Location: s.Find(unshield(firstLine)),
			}}
		}
	}
	return nil
}

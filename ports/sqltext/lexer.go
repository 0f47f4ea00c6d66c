package sqltext

import (
	"strings"
	"unicode/utf8"
)

// Kind is the class of a token.
type Kind int

// The classes of token.
const (
	Space     Kind = iota + 1
	Comment        // after --, after # and a blank or !, after //, or between /* and */, which nest
	Word           // a keyword, a bare identifier or a number
	Quoted         // an identifier in backquotes or double quotes
	String         // a literal in single quotes or between $tag$ marks
	Symbol         // any other single character
	Unclosed       // a quote or comment that runs to the end of the text
	Reference      // a reference to a relation; only Query.Tokens yields it
)

// Token is a piece of SQL. The texts of all tokens, joined, are the input.
type Token struct {
	Kind   Kind
	Text   string
	Offset int // of the first byte
	// Depth counts the brackets around the token. A bracket is outside itself.
	Depth    int
	Relation Name // of a Reference
}

// Is reports whether t is the given keyword, in any letter case, or symbol.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

// IsIdentifier reports whether t could name something.
func (t Token) IsIdentifier() bool { return t.Kind == Word || t.Kind == Quoted }

// Value returns the token's text without its quotes and escapes.
func (t Token) Value() string {
	switch {
	case t.Kind != Quoted && t.Kind != String:
		return t.Text
	case t.Text[0] == '$':
		tag := len(dollarTag(t.Text))
		return t.Text[tag : len(t.Text)-tag]
	case t.Text[0] >= utf8.RuneSelf:
		return t.Text[curlyQuoteWidth : len(t.Text)-curlyQuoteWidth]
	default:
		return unescape(t.Text[1:len(t.Text)-1], t.Text[0])
	}
}

// Tokenize cuts sql into tokens. It accepts any bytes.
func Tokenize(sql string) []Token {
	var tokens []Token
	depth := 0
	for offset := 0; offset < len(sql); {
		kind, width := scan(sql[offset:])
		token := Token{Kind: kind, Text: sql[offset : offset+width], Offset: offset, Depth: depth}
		switch token.Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
			token.Depth = depth
		}
		tokens = append(tokens, token)
		offset += width
	}
	return tokens
}

// Tokens returns the tokens of q.String(), with each reference as one token. A
// reference inside a string or a comment stays part of that token.
func (q Query) Tokens() []Token {
	references := make(map[int]Name)
	offset := 0
	for _, part := range q {
		if !part.Relation.IsZero() {
			references[offset] = part.Relation
		}
		offset += len(Query{part}.String())
	}
	var tokens []Token
	end := 0
	for _, token := range Tokenize(q.String()) {
		if token.Offset < end {
			last := &tokens[len(tokens)-1]
			last.Text += token.Text
			continue
		}
		if name, ok := references[token.Offset]; ok {
			token.Kind, token.Relation = Reference, name
			end = token.Offset + len(name.String())
		}
		tokens = append(tokens, token)
	}
	return tokens
}

// Code returns the tokens that are neither space nor comment.
func Code(tokens []Token) []Token {
	code := make([]Token, 0, len(tokens))
	for _, token := range tokens {
		if token.Kind != Space && token.Kind != Comment {
			code = append(code, token)
		}
	}
	return code
}

// scan classifies and measures the token at the start of sql.
func scan(sql string) (Kind, int) {
	switch c := sql[0]; {
	case isSpace(c):
		return Space, run(sql, isSpace)
	case hasAnyPrefix(sql, "--", "//", "# ", "#!"):
		return Comment, run(sql, func(c byte) bool { return c != '\n' })
	case strings.HasPrefix(sql, "/*"):
		return scanBlockComment(sql)
	case c == '\'':
		return scanQuoted(sql, String)
	case c == '`' || c == '"':
		return scanQuoted(sql, Quoted)
	case strings.HasPrefix(sql, "‘"):
		return scanCurlyQuoted(sql, "’", String)
	case strings.HasPrefix(sql, "“"):
		return scanCurlyQuoted(sql, "”", Quoted)
	case c == '$':
		return scanDollar(sql)
	case isWord(c):
		return Word, run(sql, isWordOrDollar)
	default:
		_, width := utf8.DecodeRuneInString(sql)
		return Symbol, width
	}
}

func scanBlockComment(sql string) (Kind, int) {
	open := 0
	for i := 0; i+1 < len(sql); i++ {
		switch sql[i : i+2] {
		case "/*":
			open++
			i++
		case "*/":
			open--
			i++
			if open == 0 {
				return Comment, i + 1
			}
		}
	}
	return Unclosed, len(sql)
}

func scanQuoted(sql string, kind Kind) (Kind, int) {
	for i := 1; i < len(sql); i++ {
		switch {
		case sql[i] == '\\':
			i++
		case sql[i] != sql[0]:
		case i+1 < len(sql) && sql[i+1] == sql[0]:
			i++
		default:
			return kind, i + 1
		}
	}
	return Unclosed, len(sql)
}

const curlyQuoteWidth = len("‘")

// scanCurlyQuoted reads typographic quotes, which ClickHouse accepts, without escapes.
func scanCurlyQuoted(sql, closer string, kind Kind) (Kind, int) {
	if end := strings.Index(sql, closer); end >= 0 {
		return kind, end + curlyQuoteWidth
	}
	return Unclosed, len(sql)
}

// scanDollar reads $tag$...$tag$. Without a closing tag, $ starts a plain word.
func scanDollar(sql string) (Kind, int) {
	if tag := dollarTag(sql); tag != "" {
		if length := strings.Index(sql[len(tag):], tag); length >= 0 {
			return String, length + 2*len(tag)
		}
	}
	return Word, run(sql, isWordOrDollar)
}

func dollarTag(sql string) string {
	end := 1 + run(sql[1:], isWord)
	if end < len(sql) && sql[end] == '$' {
		return sql[:end+1]
	}
	return ""
}

func run(sql string, accept func(byte) bool) int {
	n := 0
	for n < len(sql) && accept(sql[n]) {
		n++
	}
	return n
}

func hasAnyPrefix(sql string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(sql, prefix) {
			return true
		}
	}
	return false
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isWordOrDollar(c byte) bool { return isWord(c) || c == '$' }

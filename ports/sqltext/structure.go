package sqltext

import (
	"slices"
	"strings"
)

// Inside returns the tokens between the bracket at open and its partner, or the end.
func Inside(code []Token, open int) []Token {
	rest := code[open+1:]
	if end := slices.IndexFunc(rest, func(t Token) bool { return t.Depth <= code[open].Depth }); end >= 0 {
		return rest[:end]
	}
	return rest
}

// Items cuts a list at the commas that no bracket of it encloses.
func Items(code []Token) [][]Token {
	var items [][]Token
	start := 0
	for i, token := range code {
		if token.Is(",") && token.Depth == code[0].Depth {
			items, start = append(items, code[start:i]), i+1
		}
	}
	if start < len(code) {
		items = append(items, code[start:])
	}
	return items
}

// Spell returns code as text, with a blank wherever something stood between two tokens.
func Spell(code []Token) string {
	var text strings.Builder
	for i, token := range code {
		if i > 0 && code[i-1].Offset+len(code[i-1].Text) < token.Offset {
			text.WriteByte(' ')
		}
		text.WriteString(token.Text)
	}
	return text.String()
}

// Call reads an engine, a type or another text of the form name(a, b). The
// brackets may be missing.
func Call(sql string) (name string, arguments []string) {
	code := Code(Tokenize(sql))
	if len(code) == 0 {
		return "", nil
	}
	if len(code) > 1 && code[1].Is("(") {
		for _, item := range Items(Inside(code, 1)) {
			arguments = append(arguments, Spell(item))
		}
	}
	return code[0].Value(), arguments
}

// Identifiers returns the names in sql that are not those of functions.
func Identifiers(sql string) []string {
	var names []string
	code := append(Code(Tokenize(sql)), Token{})
	for i, token := range code {
		if token.IsIdentifier() && !token.IsNumber() && !code[i+1].Is("(") {
			names = append(names, token.Value())
		}
	}
	return names
}

// IsNumber reports whether t is a number, or the part of one before its point.
func (t Token) IsNumber() bool { return t.Kind == Word && '0' <= t.Text[0] && t.Text[0] <= '9' }

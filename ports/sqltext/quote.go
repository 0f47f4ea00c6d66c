package sqltext

import (
	"regexp"
	"strconv"
	"strings"
)

var plainIdentifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Identifier returns one part of a dotted name as SQL, quoted only if it has
// unusual characters. A name that stands alone could be taken for a keyword
// and needs QuoteIdentifier.
func Identifier(name string) string {
	if plainIdentifier.MatchString(name) {
		return name
	}
	return QuoteIdentifier(name)
}

// QuoteIdentifier returns name in backquotes.
func QuoteIdentifier(name string) string { return quote(name, '`') }

// QuoteString returns text as a string literal.
func QuoteString(text string) string { return quote(text, '\'') }

// The bytes that a backslash and a letter stand for, and those letters.
const (
	controlBytes   = "\x00\a\b\t\n\v\f\r\x1b"
	controlLetters = "0abtnvfre"
)

func quote(text string, mark byte) string {
	quoted := append(make([]byte, 0, len(text)+2), mark)
	for _, c := range []byte(text) {
		if i := strings.IndexByte(controlBytes, c); i >= 0 {
			quoted = append(quoted, '\\', controlLetters[i])
		} else if c == mark || c == '\\' {
			quoted = append(quoted, '\\', c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, mark))
}

// Unescape resolves ClickHouse's backslash escapes, as found between quotes and
// in tab-separated output.
func Unescape(text string) string { return unescape(text, 0) }

// unescape also reads a doubled mark as one.
func unescape(text string, mark byte) string {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case i+1 == len(text):
		case mark != 0 && c == mark:
			i++
		case c == '\\':
			var width int
			c, width = escaped(text[i+1:])
			i += width
		}
		plain = append(plain, c)
	}
	return string(plain)
}

// escaped reads what follows a backslash, and says how many bytes it took.
func escaped(rest string) (c byte, width int) {
	if rest[0] == 'x' && len(rest) >= 3 {
		if n, err := strconv.ParseUint(rest[1:3], 16, 8); err == nil {
			return byte(n), 3
		}
	}
	if i := strings.IndexByte(controlLetters, rest[0]); i >= 0 {
		return controlBytes[i], 1
	}
	if strings.IndexByte("\\'\"`/=", rest[0]) >= 0 {
		return rest[0], 1
	}
	return '\\', 0 // ClickHouse keeps the backslash, which LIKE patterns rely on
}

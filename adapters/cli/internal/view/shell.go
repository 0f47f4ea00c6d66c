package view

import (
	"fmt"
	"regexp"
	"strings"
)

var bareWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// shellLine returns printable text that a shell splits into the given arguments.
func shellLine(arguments []string) string {
	quoted := make([]string, len(arguments))
	for i, argument := range arguments {
		quoted[i] = ShellWord(argument)
	}
	return strings.Join(quoted, " ")
}

// ShellWord returns printable text that a shell takes as that one argument.
func ShellWord(word string) string {
	if bareWord.MatchString(word) {
		return word
	}
	if printable(word) == word {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return "$'" + escaped.String() + "'"
}

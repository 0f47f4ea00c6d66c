package redact

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
)

// spellings returns secret as it is and as SQL, URLs, Go and JSON escape it.
func spellings(secret string) []string {
	inSQL := unquoted(sqltext.QuoteString(secret))
	inJSON, _ := json.Marshal(secret) // a string always has a JSON form
	all := []string{
		secret,
		inSQL,
		unquoted(sqltext.QuoteString(inSQL)), // a statement quoted in a statement
		strings.ReplaceAll(secret, "'", "''"),
		url.QueryEscape(secret),
		url.PathEscape(secret),
		url.User(secret).String(),
		unquoted(strconv.Quote(secret)),
		unquoted(strconv.Quote(inSQL)),
		unquoted(string(inJSON)),
	}
	// Output is redacted line by line, and a private key has many.
	for line := range strings.Lines(secret) {
		all = append(all, strings.TrimSpace(line))
	}
	return all
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

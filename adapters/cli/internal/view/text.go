package view

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// isControl is true of what a terminal obeys instead of showing.
func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// printable spells out control characters, and bytes that are not UTF-8.
func printable(text string) string { return printableBut(text, "") }

// printableBut is printable, but leaves alone the characters of kept.
func printableBut(text, kept string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		if r == utf8.RuneError && size == 1 || isControl(r) && !strings.ContainsRune(kept, r) {
			character = strings.Trim(strconv.QuoteToASCII(character), `"`)
		}
		b.WriteString(character)
		text = text[size:]
	}
	return b.String()
}

func expandTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

// encodeJSON also escapes the control characters that JSON allows in strings.
func encodeJSON(value any, indent string) (string, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	var b strings.Builder
	for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
		if r != '\n' && isControl(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String(), nil
}

// count returns "1 row" or "1,200 rows".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func size(rows, bytes int64) string {
	return count(rows, "row") + ", " + humanize.IBytes(uint64(max(0, bytes)))
}

func duration(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

// words returns one of the core's codes as it stands in a sentence.
func words[Code ~string](code Code) string { return strings.ReplaceAll(string(code), "_", " ") }

// Text is a view of text that stb itself wrote, such as help or a script.
type Text string

func (t Text) write(p *page) { p.text.WriteString(printableBut(string(t), "\t\n")) }

func (t Text) document() any {
	return struct {
		Text Text `json:"text"`
	}{t}
}

package schema

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// HCL normalizes every string to NFC, which would change a SQL literal or a
// password. So text is shielded on its way in: each character that
// normalization could touch becomes shieldLead and two digits. All three are
// stable letters, so they pass wherever the original could stand.
const (
	shieldLead      = '\u3164'
	shieldZero      = '\U00020000'
	shieldDigitBits = 10
)

func isFragile(r rune) bool {
	if r < utf8.RuneSelf {
		return false
	}
	text := string(r)
	return r == shieldLead || isMarkerRune(r) ||
		!norm.NFC.PropertiesString(text).BoundaryBefore() || !norm.NFC.IsNormalString(text)
}

func shield(text string) string {
	if !strings.ContainsFunc(text, isFragile) {
		return text
	}
	var shielded strings.Builder
	for text != "" {
		r, width := utf8.DecodeRuneInString(text)
		if isFragile(r) {
			shielded.WriteString(string([]rune{shieldLead, shieldZero + r>>shieldDigitBits, shieldZero + r%(1<<shieldDigitBits)}))
		} else {
			shielded.WriteString(text[:width])
		}
		text = text[width:]
	}
	return shielded.String()
}

func unshield(text string) string {
	if !strings.ContainsRune(text, shieldLead) {
		return text
	}
	pieces := strings.Split(text, string(shieldLead))
	for i, piece := range pieces[1:] {
		high, highWidth := utf8.DecodeRuneInString(piece)
		low, lowWidth := utf8.DecodeRuneInString(piece[highWidth:])
		pieces[i+1] = string((high-shieldZero)<<shieldDigitBits+low-shieldZero) + piece[highWidth+lowWidth:]
	}
	return strings.Join(pieces, "")
}

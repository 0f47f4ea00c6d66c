// Package redact removes known secrets from text.
package redact

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	marker = "[redacted]"
	// A secret shorter than this is removed only where it is a whole word. Holes
	// in the middle of ordinary words would spell it out.
	shortSecret = 8
)

// Secrets is a set of secrets. The zero value is empty, and it is safe for
// concurrent use.
type Secrets struct {
	mu sync.RWMutex
	// spellings says of each way to write a secret whether it must be a whole word.
	spellings map[string]bool
}

// Add adds secrets, in every spelling that a message is likely to use.
func (s *Secrets) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spellings == nil {
		s.spellings = make(map[string]bool)
	}
	for _, secret := range secrets {
		for _, spelling := range spellings(secret) {
			if strings.TrimSpace(spelling) != "" {
				s.spellings[spelling] = len(spelling) < shortSecret
			}
		}
	}
}

// Redact returns text with a marker in place of each secret. Secrets that
// overlap share one, so that no part of either is left.
func (s *Secrets) Redact(text string) string {
	hidden := s.find(text)
	if hidden == nil {
		return text
	}
	var redacted strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			redacted.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			redacted.WriteString(marker)
		}
	}
	return redacted.String()
}

// find says of each byte of text whether it belongs to a secret. It returns nil
// if none does.
func (s *Secrets) find(text string) []bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var hidden []bool
	for spelling, wholeWord := range s.spellings {
		for start := 0; ; start++ {
			skip := strings.Index(text[start:], spelling)
			if skip < 0 {
				break
			}
			start += skip
			end := start + len(spelling)
			if wholeWord && (splitsWord(text, start) || splitsWord(text, end)) {
				continue
			}
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			for i := start; i < end; i++ {
				hidden[i] = true
			}
		}
	}
	return hidden
}

func splitsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return inWord(before) && inWord(after)
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

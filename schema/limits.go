package schema

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// HCL parses and evaluates by recursion, and a stack overflow cannot be
// recovered from, so these are checked on the tokens.
const (
	maxFileSize     = 4 << 20
	maxNesting      = 200    // brackets, strings and template sequences within one another
	maxOperators    = 2000   // in one expression
	maxStringPieces = 20_000 // HCL joins a string's lines in quadratic time
	maxLocalChain   = 2000   // locals that each use the next
	maxLocalSize    = 16 << 20
)

// directive stands for the end of a %{if} or %{for}, which has no token of its own.
const directive = hclsyntax.TokenNil

// level is one open bracket, string or directive.
type level struct {
	closer    hclsyntax.TokenType
	byLine    bool // a line break ends an expression
	operators int  // of the unfinished expressions here and in the levels around
	inherited int  // the share of the levels around
	pieces    int
}

// nesting is the stack of open levels. The first is the file's, and never closes.
type nesting []level

// checkLimits tries the start of a large file first, since lexing megabytes of
// brackets takes seconds.
func (d *document) checkLimits(lex hclPass[hclsyntax.Tokens]) Diagnostics {
	const headSize = 64 << 10
	if len(d.text) > headSize {
		head, _, _ := strings.Cut(d.text[:headSize], "/*") // a comment cut short would read as code
		if diags := d.checkTokens(lex, head); diags != nil {
			return diags
		}
	}
	return d.checkTokens(lex, d.text)
}

func (d *document) checkTokens(lex hclPass[hclsyntax.Tokens], text string) Diagnostics {
	tokens, _ := lex([]byte(text), d.path, hcl.InitialPos) // the parser repeats these errors
	open := nesting{{closer: hclsyntax.TokenEOF, byLine: true}}
	for i, token := range tokens {
		if token.Type == hclsyntax.TokenEOF {
			break
		}
		open.advance(token, tokens[i+1:])
		if summary, detail := open.excess(token); summary != "" {
			return mistake(d.locate(token.Range), summary, detail)
		}
	}
	return nil
}

func (n *nesting) advance(token hclsyntax.Token, rest hclsyntax.Tokens) {
	top := n.top()
	switch token.Type {
	case hclsyntax.TokenOParen:
		n.open(hclsyntax.TokenCParen, false)
	case hclsyntax.TokenOBrack:
		top.operators++ // a[b][c] nests as a + b + c does
		n.open(hclsyntax.TokenCBrack, false)
	case hclsyntax.TokenOBrace:
		n.open(hclsyntax.TokenCBrace, firstWord(rest) != "for")
	case hclsyntax.TokenOQuote:
		n.open(hclsyntax.TokenCQuote, false)
	case hclsyntax.TokenOHeredoc:
		n.open(hclsyntax.TokenCHeredoc, false)
	case hclsyntax.TokenTemplateControl:
		n.control(firstWord(rest))
		n.open(hclsyntax.TokenTemplateSeqEnd, false)
	case hclsyntax.TokenTemplateInterp:
		n.open(hclsyntax.TokenTemplateSeqEnd, false)
	case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace,
		hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateSeqEnd:
		n.close(token.Type)
	case hclsyntax.TokenStringLit, hclsyntax.TokenQuotedLit:
		top.pieces++
	case hclsyntax.TokenComma:
		top.operators = top.inherited
	case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		if top.byLine && bytes.HasSuffix(token.Bytes, []byte("\n")) {
			top.operators = top.inherited
		}
	case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenEqual, hclsyntax.TokenColon:
	default:
		top.operators++
	}
}

func (n nesting) top() *level { return &n[len(n)-1] }

func (n *nesting) open(closer hclsyntax.TokenType, byLine bool) {
	operators := n.top().operators
	*n = append(*n, level{closer: closer, byLine: byLine, operators: operators, inherited: operators})
}

// close ignores a closer that does not fit, so mistakes never hide depth.
func (n *nesting) close(closer hclsyntax.TokenType) {
	if n.top().closer == closer {
		*n = (*n)[:len(*n)-1]
	}
}

func (n *nesting) control(keyword string) {
	switch keyword {
	case "if", "for":
		n.open(directive, false)
	case "endif", "endfor":
		n.close(directive)
	}
}

var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9][0-9]{3}`)

// excess describes the limit that the token has passed, if any.
func (n nesting) excess(token hclsyntax.Token) (summary, detail string) {
	switch {
	case len(n)-1 > maxNesting:
		return "Nested too deeply", fmt.Sprintf("Brackets and templates may nest %d deep. Move a part into a local.", maxNesting)
	case n.top().operators > maxOperators:
		return "Expression is too long", fmt.Sprintf("An expression may have %d operators. Move a part into a local.", maxOperators)
	case n.top().pieces > maxStringPieces:
		return "String is too long", fmt.Sprintf("A string may have %d lines; each $ or %% may count as two more.", maxStringPieces)
	case token.Type == hclsyntax.TokenNumberLit && hugeExponent.Match(token.Bytes):
		return "Number is out of range", "An exponent may have three digits."
	case token.Type == hclsyntax.TokenQuotedLit && escapesFragileRune(token.Bytes):
		return "Escape would not be kept as written", `HCL would normalize this \u escape. Write the character itself, which stb keeps.`
	}
	return "", ""
}

func firstWord(tokens hclsyntax.Tokens) string {
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			return string(token.Bytes)
		}
	}
	return ""
}

var escapeSequence = regexp.MustCompile(`\\(?:u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)`)

func escapesFragileRune(literal []byte) bool {
	if bytes.IndexByte(literal, '\\') < 0 {
		return false
	}
	for _, escape := range escapeSequence.FindAll(literal, -1) {
		if r, _, _, err := strconv.UnquoteChar(string(escape), '"'); err == nil && isFragile(r) {
			return true
		}
	}
	return false
}

// spend takes a value's rough size in bytes from budget, and stops below zero.
// Locals that each repeat the one before would otherwise grow without bound.
func spend(budget int, value cty.Value) int {
	const perValue = 16
	budget -= perValue
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.String:
		budget -= len(value.AsString())
	case value.CanIterateElements():
		for _, element := range value.Elements() {
			if budget = spend(budget, element); budget < 0 {
				break
			}
		}
	}
	return budget
}

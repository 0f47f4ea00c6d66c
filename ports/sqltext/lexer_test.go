package sqltext_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streambuild/stb/ports/sqltext"
)

var kindLetters = map[sqltext.Kind]string{
	sqltext.Comment: "C", sqltext.Word: "W", sqltext.Quoted: "Q", sqltext.String: "S",
	sqltext.Symbol: "Y", sqltext.Unclosed: "U", sqltext.Reference: "R",
}

// describe spells each token but spaces as its kind's letter, a colon and its text.
func describe(tokens []sqltext.Token) string {
	var spelt []string
	for _, token := range tokens {
		if token.Kind != sqltext.Space {
			spelt = append(spelt, kindLetters[token.Kind]+":"+token.Text)
		}
	}
	return strings.Join(spelt, " ")
}

var trickyQueries = map[string]string{
	`'it''s' 'a\'b' 'c\\' x`:        `S:'it''s' S:'a\'b' S:'c\\' W:x`,
	"`a``b` \"from\" `é`":           "Q:`a``b` Q:\"from\" Q:`é`",
	`$$it's$$ $q$ $$ $q$`:           `S:$$it's$$ S:$q$ $$ $q$`,
	`a$b$ $open$ x`:                 `W:a$b$ W:$open$ W:x`,
	"a -- it's\nb # c\nd #!e\n// f": `W:a C:-- it's W:b C:# c W:d C:#!e C:// f`,
	`a #b`:                          `W:a Y:# W:b`,
	`/* a /* ' */ b */ c /**/`:      `C:/* a /* ' */ b */ W:c C:/**/`,
	`'-- /*' x`:                     `S:'-- /*' W:x`,
	`doc.tags[].:String`:            `W:doc Y:. W:tags Y:[ Y:] Y:. Y:: W:String`,
	`n::Enum8('(' = -1)`:            `W:n Y:: Y:: W:Enum8 Y:( S:'(' Y:= Y:- W:1 Y:)`,
	`ok ? pair.1 : 0x1F`:            `W:ok Y:? W:pair Y:. W:1 Y:: W:0x1F`,
	`a 'b\'`:                        `W:a U:'b\'`,
	`a /* /* */`:                    `W:a U:/* /* */`,
	`/*/`:                           `U:/*/`,
	"−\xff":                         "Y:− Y:\xff",
	"‘it's (’ “a -- b” ‘c":          "S:‘it's (’ Q:“a -- b” U:‘c",
}

func TestTokenize(t *testing.T) {
	for sql, want := range trickyQueries {
		if got := describe(sqltext.Tokenize(sql)); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
		}
	}
}

func TestDepthCountsOnlyBracketsInCode(t *testing.T) {
	var got []int
	for _, token := range sqltext.Code(sqltext.Tokenize("f( [a] /* ) */ ')' ) b")) {
		got = append(got, token.Depth)
	}
	if want := []int{0, 0, 1, 2, 1, 1, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestValue(t *testing.T) {
	for sql, want := range map[string]string{
		`'it''s'`: "it's", `'\x41\n\\'`: "A\n\\", `'100\%'`: `100\%`, `'\xZ'`: `\xZ`, `''`: "", `''''`: "'",
		"`a``b`": "a`b", `"a''b"`: "a''b", `$t$\n$t$`: `\n`, `$$$$`: "", "word": "word", `‘a\n’`: `a\n`,
	} {
		if got := sqltext.Tokenize(sql)[0].Value(); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestQueryTokens(t *testing.T) {
	plain, odd := sqltext.Name{Database: "db", Name: "t"}, sqltext.Name{Database: "my db", Name: "a`(b"}
	query := sqltext.Query{
		{Text: "FROM "}, {Relation: odd}, {Text: ", ("}, {Relation: plain}, {Text: ".id) '"},
		{Relation: plain}, {Text: "' -- "}, {Relation: plain},
	}
	tokens := query.Tokens()
	if got, want := describe(tokens), "W:FROM R:`my db`.`a\\`(b` Y:, Y:( R:db.t Y:. W:id Y:) S:'db.t' C:-- db.t"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if code := sqltext.Code(tokens); code[1].Relation != odd || code[4].Relation != plain || code[4].Depth != 1 {
		t.Errorf("got references %+v and %+v", code[1], code[4])
	}
	if diff := cmp.Diff([]sqltext.Name{odd, plain}, query.Relations()); diff != "" {
		t.Error(diff)
	}
}

// fataler is what the tests of testing and rapid share.
type fataler interface {
	Fatalf(format string, args ...any)
}

func checkLossless(t fataler, sql string) {
	var joined strings.Builder
	for _, token := range sqltext.Tokenize(sql) {
		if token.Text == "" || token.Offset != joined.Len() || len(token.Value()) > len(token.Text) {
			t.Fatalf("%q has the token %+v", sql, token)
		}
		joined.WriteString(token.Text)
	}
	if joined.String() != sql {
		t.Fatalf("tokens of %q join to %q", sql, joined.String())
	}
}

func checkQuoting(t fataler, text string) {
	for kind, quoted := range map[sqltext.Kind]string{sqltext.String: sqltext.QuoteString(text), sqltext.Quoted: sqltext.QuoteIdentifier(text)} {
		if tokens := sqltext.Tokenize(quoted); len(tokens) != 1 || tokens[0].Kind != kind || tokens[0].Value() != text {
			t.Fatalf("%q is quoted as %s, which reads as %+v", text, quoted, tokens)
		}
	}
}

func TestAnyTextSurvives(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		"'", "`", `"`, `\`, "$", "$$", "/*", "*/", "--", "# ", "\n", " ", "x", "41", "n", "(", ")", "\x00", "\xff", "é", "‘", "’",
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "pieces"), "")
		checkLossless(t, text)
		checkQuoting(t, text)
	})
}

func FuzzTokenize(f *testing.F) {
	for sql := range trickyQueries {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkLossless(t, text)
		checkQuoting(t, text)
	})
}

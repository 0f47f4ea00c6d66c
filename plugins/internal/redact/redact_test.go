package redact_test

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streambuild/stb/plugins/internal/redact"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
)

func TestRedact(t *testing.T) {
	for _, test := range []struct {
		name       string
		secrets    []string
		text, want string
	}{
		{"long, inside a word", []string{"correcthorse"}, "xcorrecthorsey", "x[redacted]y"},
		{"short, as a word", []string{"e"}, "the server refused password 'e'", "the server refused password '[redacted]'"},
		{"short, ending in a symbol", []string{"a!"}, "aha! a!b", "aha! [redacted]b"},
		{"blank", []string{"", " "}, "no secret here", "no secret here"},
		{"overlapping", []string{"abcdefgh", "efghijkl"}, "<abcdefghijkl>", "<[redacted]>"},
		{"doubled quote", []string{"it's mine"}, "'it''s mine'", "'[redacted]'"},
		{"one line of a key", []string{"BEGIN KEY\nMIIEvQIBADAN\n"}, "bad: MIIEvQIBADAN", "bad: [redacted]"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var secrets redact.Secrets
			secrets.Add(test.secrets...)
			if got := secrets.Redact(test.text); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestEscapedSecretsAreRemoved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-c][a-c'"\\ /@:%&é\t]{0,12}[a-c]`).Draw(t, "secret")
		var secrets redact.Secrets
		secrets.Add(secret)
		for text, want := range map[string]string{
			"p = " + sqltext.QuoteString(secret):                "p = '[redacted]'",
			"?p=" + url.QueryEscape(secret):                     "?p=[redacted]",
			"//" + url.UserPassword("u", secret).String() + "@": "//u:[redacted]@",
		} {
			if got := secrets.Redact(text); got != want {
				t.Fatalf("%q became %q, want %q", text, got, want)
			}
		}
	})
}

func TestOnlySecretAttributesAreAdded(t *testing.T) {
	inner := plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "user"}, {Name: "password", Secret: true}, {Name: "pin", Secret: true},
		{Name: "list", Secret: true}, {Name: "map", Secret: true}, {Name: "lists", Secret: true},
	}}
	var secrets redact.Secrets
	secrets.AddConfig(
		plugin.Schema{Blocks: []plugin.Block{{Name: "auth", Schema: inner}}},
		plugin.Config{Blocks: map[string][]plugin.Config{"auth": {{}, {Values: map[string]plugin.Value{
			"user": plugin.String("reader"), "password": plugin.String("one"), "pin": plugin.Int(2),
			"list": plugin.Strings{"three"}, "map": plugin.StringMap{"key": "four"}, "lists": plugin.StringLists{"key": {"five"}},
		}}}}},
	)
	got, want := secrets.Redact("reader key one 2 three four five"), "reader key"+strings.Repeat(" [redacted]", 5)
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

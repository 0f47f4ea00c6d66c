package web

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/core"
)

var (
	//go:embed templates
	templates embed.FS
	//go:embed static
	static embed.FS
)

// pages holds each page by name, with the layout and the parts that pages share.
type pages map[string]*template.Template

func parsePages() (pages, error) {
	files, err := fs.Glob(templates, "templates/*.html")
	if err != nil {
		return nil, err
	}
	parsed := make(pages)
	for _, file := range files {
		page := template.New("layout.html").Funcs(template.FuncMap{
			"count": count[int64], "items": count[int], "comma": humanize.Comma, "size": size, "clip": clip, "join": strings.Join,
			"moment": moment, "ago": ago, "seconds": seconds, "took": took, "words": words, "tone": func(code any) string { return tone(fmt.Sprint(code)) },
			"link": link, "message": message, "diffLines": diffLines, "sourceHealth": sourceHealth, "modelHealth": modelHealth,
		})
		if parsed[strings.TrimSuffix(path.Base(file), ".html")], err = page.ParseFS(templates, "templates/shared/*.html", file); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// frame is what the layout gets.
type frame struct {
	Title, Section string
	Revision       string
	Refresh        int
	User           core.Identity
	MayLogOut      bool
	Page           any
}

func (c *call) render(status int, answer reply) {
	section, _, _ := strings.Cut(c.URL.Path[1:], "/")
	f := frame{Title: answer.title, Section: section, Refresh: answer.refresh, User: c.identity, MayLogOut: c.Auth == AuthPassword, Page: answer.data}
	if c.identity.Name != "" && c.Method == http.MethodGet {
		f.Revision = c.revision
	}
	var html bytes.Buffer
	if err := c.pages[answer.page].Execute(&html, f); err != nil {
		c.logger.Error("a page could not be rendered", "page", answer.page, "error", err)
		http.Error(c.w, "The page could not be rendered; the server's log says why.", http.StatusInternalServerError)
		return
	}
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.WriteHeader(status)
	_, _ = html.WriteTo(c.w) // the caller has gone
}

// count returns "1 row" or "1,200 rows".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// brief returns a number such as 1.2M.
func brief(n int64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }

func clip(text string, letters int) string {
	if runes := []rune(text[:min(len(text), 4*letters+4)]); len(runes) > letters {
		return string(runes[:letters-1]) + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func moment(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func ago(then, now time.Time) string { return humanize.RelTime(then, now, "ago", "from now") }

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.0f ms", 1000*s)
	}
	return time.Duration(s * float64(time.Second)).Round(100 * time.Millisecond).String()
}

func took(run core.RunSummary) string {
	if run.EndedAt.IsZero() {
		return ""
	}
	return seconds(run.EndedAt.Sub(run.StartedAt).Seconds())
}

// words returns one of the core's codes as it stands in a sentence.
func words(code any) string { return strings.ReplaceAll(fmt.Sprint(code), "_", " ") }

// message returns a run's error in words for people.
func message(text string) string {
	return strings.ReplaceAll(text, context.Canceled.Error(), "interrupted")
}

// tone returns the colour of one of the core's codes.
func tone(code string) string {
	switch code {
	case "live", "succeeded", "passed", "done", "complete", "exact", "new":
		return "good"
	case "running", "part_filled", "warned", "warning", "at_least_once", "changed", "interrupted", "unknown":
		return "warn"
	case "missing", "pending", "unchanged":
		return "idle"
	default:
		return "bad"
	}
}

func link(node core.Node) string {
	if node.IsSource() {
		return "/sources/" + node.Name
	}
	return "/models/" + node.Name
}

type diffLine struct{ Class, Text string }

func diffLines(diff string) (lines []diffLine) {
	for i, line := range strings.Split(strings.TrimSuffix(diff, "\n"), "\n") {
		if i >= 2 && line != "" { // the first two name the sides
			lines = append(lines, diffLine{map[byte]string{'+': "added", '-': "removed", '@': "hunk"}[line[0]], line})
		}
	}
	return lines
}

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// browser is a tab of Chromium. Anything on its console fails the test.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-component-update", true))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	if err := chromedp.Do(tab, chromedp.EmulateViewport(1280, 760)); err != nil {
		t.Fatalf("start Chromium, which `make test` installs: %v", err)
	}
	messages := chromedp.Console(tab)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("the console says: %v", message)
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			text, err := chromedp.Run(tab, chromedp.Evaluate[string]("document.body.innerText"))
			t.Logf("the page shows (%v):\n%s", err, text)
		}
		closeTab()
		stop()
		reading.Wait()
	})
	return browser{t, tab}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.tab, steps...))
}

// await waits until an expression is true. While a page loads, it cannot be evaluated.
func (b browser) await(what, expression string) {
	b.t.Helper()
	testbed.Eventually(b.t, what, func() bool {
		holds, err := chromedp.Run(b.tab, chromedp.Evaluate[bool](expression))
		return err == nil && holds
	})
}

// sees waits until the page shows each phrase.
func (b browser) sees(phrases ...string) {
	b.t.Helper()
	for _, phrase := range phrases {
		b.await("the page to show "+phrase, fmt.Sprintf(`document.readyState == "complete" && document.body.innerText.replace(/\s+/g, " ").includes(%q)`, phrase))
	}
}

// press works a link, a box or a button by the keyboard.
func (b browser) press(selector, key string) {
	b.t.Helper()
	b.await(selector+" to take the focus", fmt.Sprintf(`(e => (e.focus(), document.activeElement == e))(document.querySelector(%q))`, selector))
	b.do(chromedp.KeyEvent(key))
}

// photograph saves the page if STB_TEST_SCREENSHOTS names a folder.
func (b browser) photograph(name string) {
	if dir := os.Getenv("STB_TEST_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600))
	}
}

func TestADayInTheBrowser(t *testing.T) {
	t.Parallel()
	const markup = "<script>console.error(1)</script>"
	p := newProject(t, parsed, kept, totals, copied)
	p.blocks = "audit \"sql\" \"small_ids\" {\nseverity = \"warning\"\nsql = \"SELECT id FROM ${model.kept} WHERE id < 3\"\n}\n"
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	add := p.command("admin", "user", "add", "ada", "--role", "admin")
	add.Stdin = strings.NewReader("her password\n")
	must(t, add.Run())
	server, b := p.dev("--auth", "password"), newBrowser(t)

	b.do(chromedp.Navigate(server.url))
	b.sees("Log in")
	b.photograph("login")
	b.press("[name=name]", "ada"+kb.Tab+"her password"+kb.Enter)
	b.sees("not healthy", "totals missing")

	b.press("nav [href='/plan']", kb.Enter)
	b.sees("Rebuild 4 models")
	b.press("#apply", kb.Enter)
	b.sees("succeeded", "totals live exact")
	events.send(batchSize)
	events.broker.Produce(t, events.name, 0, markup)
	events.await(events.sent.Load() + 1)

	b.press("nav [href='/']", kb.Enter)
	b.sees("61 rows · lag 0", "totals live")
	b.photograph("graph")
	b.press("#node-events", kb.Enter)
	b.sees("Recent messages", markup, "Rows a minute")
	b.photograph("source")
	b.press("[href='/models/parsed']", kb.Enter)
	b.press("[href='/models/kept']", kb.Enter)
	b.sees("id % 500", "Sample rows", "small_ids")
	b.photograph("model")
	b.press("#audit", kb.Enter)
	b.sees("2 violations")
	b.photograph("audit")

	// The page follows the files, through a mistake and out of it.
	b.do(chromedp.Navigate(server.url + "/plan?select=changed"))
	b.sees("Nothing to do")
	p.models[1].from = "prased"
	p.write()
	b.sees(`Did you mean "parsed"?`)
	b.photograph("broken")
	p.models[1] = kept
	p.models[1].sql += " AND sleepEachRow(1) = 0"
	p.models[1].attributes = crawling.attributes
	p.write()
	b.sees("SQL of kept", "sleepEachRow")
	b.photograph("plan")
	b.press("#apply", kb.Enter)
	b.sees("running replay tbl__kept")
	b.photograph("applying")
	b.press("#cancel", kb.Enter)
	b.sees("interrupted", "kept part filled")
	b.photograph("applied")

	b.press("nav [href='/destroy']", kb.Enter)
	b.press("#pipeline-main", " ")
	b.photograph("destroy")
	b.press("#freeze-pipelines", kb.Enter)
	b.sees("Drop, in this order", "tbl__totals")
	b.photograph("frozen")
	b.press("#review", kb.Enter)
	b.sees("This cannot be undone")
	b.photograph("confirm")
	b.press("#challenge-0", "main"+kb.Enter)
	b.sees("Nothing of the plan remains", "DROP TABLE IF EXISTS "+p.tableOf(totals))
	b.photograph("destroyed")
	b.press("nav [href='/runs']", kb.Enter)
	b.sees("destroy succeeded", "apply interrupted")
	b.photograph("runs")
	if got := strings.Join(p.standing(), " "); got != "kafka__events mv__copied mv__events raw__events tbl__copied" {
		t.Errorf("%s are left", got)
	}
}

package web

import (
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func is[Op warehouse.Op](op warehouse.Op) bool {
	_, ok := op.(Op)
	return ok
}

func TestMarkupIsShownAsText(t *testing.T) {
	const markup = `<img src=x onerror='alert(1)'>`
	s := newSite(t)
	must(t, s.Insert(warehouse.Name{Database: "shop", Name: "raw__orders"}, memory.Row{Message: markup, Time: s.Now()}))
	s.FailConsumer("shop", warehouse.ConsumerError{Consumer: "kafka__orders", At: s.Now(), Message: markup + " hunter2"})
	s.write("more.stb.hcl", `pipeline "more" {
	  model "described" {
	    description = "`+markup+`"
	    sql         = "SELECT * FROM ${source.orders} -- `+markup+`"
	  }
	}`)
	env := s.environment()
	env.Actor.User = markup
	report, err := core.Open(env).Audit(t.Context(), nil)
	must(t, err)
	server := s.serve(behindProxy)

	for _, path := range []string{"/", "/sources/orders", "/models/placed", "/models/described", "/runs", "/runs/" + report.ID, "/models/%3Cimg%20src=x%20onerror='alert(1)'%3E"} {
		page := server.as("vic").do("GET "+path, "").body
		if strings.Contains(page, "<img src=x") || !strings.Contains(html.UnescapeString(page), markup) || strings.Contains(page, "hunter2") {
			t.Errorf("%s does not show the markup as text, or shows a secret:\n%s", path, page)
		}
	}
	server.as(markup).want(http.StatusForbidden, "GET /", "", "&lt;img")
}

func TestPagesFollowTheFiles(t *testing.T) {
	s := newSite(t)
	server := s.serve(Config{Auth: AuthNone})
	revision := decoded[struct{ Revision string }](t, server.do("GET /api/v1/project", "")).Revision
	seen := decoded[core.Plan](t, server.do("GET /api/v1/plan", ""))

	s.write("stb.hcl", strings.Replace(shop, "source.orders}", "source.ordres}", 1))
	server.await("GET /api/v1/project?known="+revision, "ordres")
	server.want(http.StatusOK, "GET /", "", "The project has mistakes", "stb.hcl:9", "Did you mean")
	server.want(http.StatusUnprocessableEntity, "GET /api/v1/graph", "", `"line": 9`)
	server.want(http.StatusOK, "GET /runs", "", "apply")

	s.write("stb.hcl", strings.Replace(shop, "source.orders}", "source.orders} WHERE 1", 1))
	server.want(http.StatusOK, "GET /plan?select=changed", "", `<span class="added">`, "WHERE 1")
	server.want(http.StatusConflict, "POST /api/v1/apply", `{"fingerprint": "`+seen.Fingerprint+`"}`, "changed after the plan")
}

func TestAMisplacedSelectionRebuildsNothing(t *testing.T) {
	s := newSite(t)
	server, before := s.serve(Config{Auth: AuthNone}), s.changes()
	server.want(http.StatusBadRequest, "POST /api/v1/apply?select=top", "", "in the body")
	server.want(http.StatusBadRequest, "POST /api/v1/apply", `{"select": "top"}`, "cannot be a JSON string")
	if s.changes() != before {
		t.Error("something was changed")
	}
}

func TestTheGraphIsDrawnWithoutAWarehouse(t *testing.T) {
	s := newSite(t)
	s.Intercept(func(call memory.Call) memory.Failure {
		if call.Method == "Holder" {
			return memory.Failure{Err: fault.New(fault.Unreachable, "no answer")}
		}
		return memory.Failure{}
	})
	server := s.serve(Config{Auth: AuthNone})
	server.want(http.StatusOK, "GET /", "", "no answer", `id="node-placed"`)
	server.want(http.StatusOK, "GET /models/placed", "", "no answer", "SELECT *")
	server.want(http.StatusOK, "GET /metrics", "", `stb_up{part="status"} 0`, `stb_last_run_succeeded{command="apply"} 1`)
	server.want(http.StatusBadGateway, "GET /api/v1/status", "")
}

func TestAnApplyOutlivesItsRequestAndCanBeCancelled(t *testing.T) {
	s := newSite(t)
	server := s.serve(Config{Auth: AuthNone})
	var run string
	release := s.holdAt(is[warehouse.CaptureBoundary], func() { run = server.start("POST /api/v1/apply", "") })
	defer release()
	server.want(http.StatusOK, "GET "+strings.TrimPrefix(run, apiPrefix), "", "Cancel", "<progress", "running")
	server.want(http.StatusConflict, "POST /api/v1/apply", "", "is locked")
	server.want(http.StatusNoContent, "POST "+run+"/cancel", "")
	release()
	server.await("GET "+run, `"running": false`)
	server.want(http.StatusOK, "GET "+run, "", `"status": "interrupted"`)
	server.want(http.StatusOK, "GET /api/v1/status", "", `"locked": false`, "part_filled")
	server.await("GET "+server.start("POST /api/v1/apply", `{"select": ["changed"]}`), `"delivery": "exact"`)
}

func TestAStopDuringADestructionLeavesItsWholeRecord(t *testing.T) {
	s := newSite(t)
	server := s.serve(Config{Auth: AuthNone})
	path, review := server.freeze()
	server.want(http.StatusNoContent, "POST "+path+"/review", review)
	var run string
	release := s.holdAt(is[warehouse.Drain], func() { run = server.start("POST "+path+"/confirm", challenges) })
	server.signal()
	release()
	server.wait()

	record, err := s.session().Run(t.Context(), run[strings.LastIndex(run, "/")+1:])
	must(t, err)
	if e := record.Destruction; record.Status != "interrupted" || !e.RemainingKnown || !slices.Equal(e.Remaining, []string{"tbl__placed"}) {
		t.Errorf("the run is %s, and %q remain", record.Status, e.Remaining)
	}
	s.serve(Config{Auth: AuthNone}).want(http.StatusOK, "GET "+strings.TrimPrefix(run, apiPrefix), "", "These remain: tbl__placed")
}

func TestAScheduledAuditRunsOnceAPeriodAndNotDuringARebuild(t *testing.T) {
	s := newSite(t)
	s.advance(-time.Since(time.Now().Truncate(time.Hour))) // so that the period does not end under the test
	s.write("audits.stb.hcl", "audit \"sql\" \"hourly\" {\nevery = \"1h\"\nsql = \"SELECT * FROM ${view.top}\"\n}")
	s.ScriptViolations("view__top", 3)
	runs := func() (n int) {
		for range 2 { // as two servers would
			_, err := s.session().AuditDue(t.Context())
			must(t, err)
		}
		all, err := s.session().Runs(t.Context(), 100)
		must(t, err)
		return len(slices.DeleteFunc(all, func(run core.RunSummary) bool { return run.Command != "audit" }))
	}
	server := s.serve(Config{Auth: AuthNone})
	server.await("GET /metrics", `stb_audit_violations{audit="hourly"} 3`)
	server.want(http.StatusOK, "GET /", "", "hourly</a> last ran", "3 violations")
	if got := runs(); got != 1 {
		t.Errorf("it has run %d times in its first period", got)
	}

	var run string
	release := s.holdAt(is[warehouse.CaptureBoundary], func() { run = server.start("POST /api/v1/apply", "") })
	defer release()
	if s.advance(time.Hour); runs() != 1 {
		t.Error("it has run on a view of a model that is being rebuilt")
	}
	release()
	server.await("GET "+run, `"running": false`)
	if got := runs(); got != 2 {
		t.Errorf("it has run %d times in two periods", got)
	}
}

func TestNoBoxesOverlapAndEveryArrowPointsRight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		graph := new(core.Graph)
		for i := range rapid.IntRange(1, 200).Draw(t, "nodes") {
			name := fmt.Sprint("n", i)
			graph.Nodes = append(graph.Nodes, core.Node{Name: name})
			for n, input := range rapid.SliceOfNDistinct(rapid.IntRange(0, max(0, i-1)), 0, min(i, 2), rapid.ID).Draw(t, "inputs") {
				graph.Edges = append(graph.Edges, core.Edge{From: fmt.Sprint("n", input), To: name, Kind: []core.EdgeKind{core.EdgeDriving, core.EdgeReference}[n]})
			}
		}
		d := draw(graph, nil, "")
		places, lefts := make(map[[2]int]bool), make(map[string]int)
		for _, b := range d.Boxes {
			if places[[2]int{b.X, b.Y}] || b.X+d.BoxWidth > d.Width || b.Y+d.BoxHeight > d.Height {
				t.Fatalf("%s lies on another box, or outside the drawing", b.Name)
			}
			places[[2]int{b.X, b.Y}], lefts[b.Name] = true, b.X
		}
		for _, e := range graph.Edges {
			if lefts[e.From] >= lefts[e.To] {
				t.Fatalf("%+v does not point right", e)
			}
		}
	})
}

func TestADeletedPipelineCanBeChosenForDestruction(t *testing.T) {
	s := newSite(t)
	declarations, _, _ := strings.Cut(shop, "pipeline")
	s.write("stb.hcl", declarations)
	s.serve(behindProxy).as("ada").want(http.StatusOK, "GET /destroy", "", `value="pipeline:sales"`)
}

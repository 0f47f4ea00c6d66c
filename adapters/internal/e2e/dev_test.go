package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// devServer is a running `stb dev`.
type devServer struct {
	t   *testing.T
	url string
	// stop sends SIGTERM, and gives the exit code.
	stop func() int
}

func (p *project) dev(flags ...string) devServer {
	p.t.Helper()
	cmd := p.command(append([]string{"dev", "--json", "--listen", "127.0.0.1:0"}, flags...)...)
	cmd.Stderr = p.t.Output()
	stdout, err := cmd.StdoutPipe()
	must(p.t, err)
	must(p.t, cmd.Start())
	stop := sync.OnceValue(func() int {
		_ = cmd.Process.Signal(syscall.SIGTERM) // the end of the test may have killed it
		_ = cmd.Wait()                          // the exit code says it
		return cmd.ProcessState.ExitCode()
	})
	p.t.Cleanup(func() { stop() })
	var serving struct{ URL string }
	must(p.t, json.NewDecoder(stdout).Decode(&serving))
	return devServer{p.t, serving.URL, stop}
}

func (s devServer) call(method, path, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	text, err := io.ReadAll(response.Body)
	must(s.t, errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(text)
}

func (s devServer) await(path, phrase string) {
	s.t.Helper()
	testbed.Eventually(s.t, path+" to say "+phrase, func() bool {
		_, answer := s.call(http.MethodGet, path, "")
		return strings.Contains(answer, phrase)
	})
}

func TestAPlanSurvivesARestartAndWorksOnceAcrossServers(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed, copied)
	p.store, p.env = `store "postgres" { url = env("STORE_URL") }`, []string{"STORE_URL=" + testbed.Postgres(t)}
	p.buildOnTable()
	succeed[struct{}](p, "admin", "user", "add", osUser(t), "--role", "admin")

	first := p.dev()
	var plan struct {
		ID           string
		Fingerprints struct{ Plan string }
	}
	_, answer := first.call(http.MethodPost, "/api/v1/frozen-plans", `{"operation": "destroy", "select": ["pipeline:archive"]}`)
	must(t, json.Unmarshal([]byte(answer), &plan))
	path := "/api/v1/frozen-plans/" + plan.ID
	first.call(http.MethodPost, path+"/review", fmt.Sprintf(`{"fingerprint": %q}`, plan.Fingerprints.Plan))
	first.stop()

	servers := []devServer{p.dev(), p.dev()}
	statuses := make([]int, 4)
	var racing sync.WaitGroup
	for i := range statuses {
		racing.Go(func() {
			statuses[i], _ = servers[i%2].call(http.MethodPost, path+"/confirm", `{"challenges": ["archive"]}`)
		})
	}
	racing.Wait()
	if slices.Sort(statuses); !slices.Equal(statuses, []int{202, 409, 409, 409}) {
		t.Errorf("the answers are %v, want one run and three conflicts", statuses)
	}
	servers[1].await("/metrics", `stb_last_run_succeeded{command="destroy"} 1`)
	if got := p.standing(); !slices.Equal(got, []string{"events", "mv__parsed", "tbl__parsed"}) {
		t.Errorf("%q are left", got)
	}

	// Both servers see the new audit, and one runs it.
	p.blocks = "audit \"sql\" \"yearly\" {\nevery = \"8760h\"\nsql = \"SELECT id FROM ${model.parsed} WHERE id < 2\"\n}\n"
	p.write()
	for _, server := range servers {
		server.await("/metrics", `stb_audit_violations{audit="yearly"} 2`)
	}
	for _, server := range servers {
		server.stop()
	}
	if audits := slices.DeleteFunc(succeed[[]recorded](p, "runs"), func(run recorded) bool { return run.Command != "audit" }); len(audits) != 1 {
		t.Errorf("the audit ran %d times", len(audits))
	}
}

// crawling takes a minute to replay any row.
var crawling = model{pipeline: "main", name: "crawling", sql: "SELECT message FROM {input} WHERE sleepEachRow(1) = 0", attributes: "replay_settings = { function_sleep_max_microseconds_per_block = 0 }"}

func TestAStopSignalEndsTheServersRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, crawling)
	p.adoptTable(byOffsets).send(batchSize)
	server := p.dev()
	server.call(http.MethodPost, "/api/v1/apply", "")
	replaying := "system.processes WHERE query LIKE 'INSERT INTO " + p.tableOf(crawling) + "%'"
	testbed.Eventually(t, "the replay", func() bool { return p.count(replaying) > 0 })
	if code := server.stop(); code != 130 || p.count(replaying) > 0 {
		t.Errorf("the server exits %d, with %d replays running", code, p.count(replaying))
	}
	p.says(0, []string{"runs"}, "apply interrupted")
	p.says(0, []string{"unlock", "--json"}, `"locked": false`)
}

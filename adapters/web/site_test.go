package web

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

const shop = `
project "shop" {}
target "dev" { database = "shop" }
source "kafka" "orders" {
  brokers = ["broker:9092"]
  topic   = "orders"
}
pipeline "sales" {
  model "placed" { sql = "SELECT * FROM ${source.orders}" }
  view "top" { sql = "SELECT * FROM ${model.placed}" }
}
`

// site is a built project on the in-memory adapter, with the admins ada and bob and the viewer vic.
type site struct {
	*memory.World
	t   *testing.T
	dir string

	mu    sync.Mutex
	ahead time.Duration // of the clock
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t *testing.T) *site {
	s := &site{World: memory.New(), t: t, dir: t.TempDir()}
	s.CreateTopic("orders", 1)
	s.write("stb.hcl", shop)
	for _, account := range []store.Account{{Name: "ada", Role: store.Admin}, {Name: "bob", Role: store.Admin}, {Name: "vic", Role: store.Viewer}} {
		_, err := s.accounts().Add(t.Context(), account.Name, account.Role, "")
		must(t, err)
	}
	_, err := s.session().Apply(t.Context(), core.Request{}, func(*core.Plan) error { return nil }, func(core.Event) {})
	must(t, err)
	return s
}

// write replaces a file in one step, since a server may be reading it.
func (s *site) write(name, text string) {
	temporary := filepath.Join(s.dir, ".new")
	must(s.t, errors.Join(os.WriteFile(temporary, []byte(text), 0o600), os.Rename(temporary, filepath.Join(s.dir, name))))
}

func (s *site) advance(by time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ahead += by
}

func (s *site) environment() core.Environment {
	config := func(name string) func(context.Context) (plugin.Config, error) {
		return func(context.Context) (plugin.Config, error) {
			return plugin.Config{Values: map[string]plugin.Value{name: plugin.String("memory:9000")}}, nil
		}
	}
	now := func() time.Time {
		s.mu.Lock()
		defer s.mu.Unlock()
		return time.Now().Add(s.ahead)
	}
	return core.Environment{
		Files: os.DirFS(s.dir), Plugins: s.World, Embedded: config("address"), LocalStore: config("path"),
		Now: now, After: time.After, Random: rand.Reader, Gone: func(string, int) bool { return false },
		NewID: func() string { return strings.ToLower(rand.Text()) }, Actor: core.Actor{User: "ada"},
	}
}

func (s *site) session() *core.Session { return core.Open(s.environment()) }

func (s *site) accounts() core.Accounts {
	accounts, err := s.session().Accounts(s.t.Context())
	must(s.t, err)
	return accounts
}

// changes counts what has been done to the warehouse and to the store's plans and runs.
func (s *site) changes() (n int) {
	for _, call := range s.Calls() {
		if slices.Contains([]string{"Execute", "Claim", "AddPlan", "ReviewPlan", "ConsumePlan", "SaveRun"}, call.Method) {
			n++
		}
	}
	return n
}

// holdAt blocks the first op that matches. It returns once that is reached, after start has been called.
func (s *site) holdAt(matches func(warehouse.Op) bool, start func()) (release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(reached)
		<-released
	})
	s.Intercept(func(call memory.Call) memory.Failure {
		if call.Op != nil && matches(call.Op) {
			hold()
		}
		return memory.Failure{}
	})
	start()
	<-reached
	return sync.OnceFunc(func() { close(released) })
}

// client sends requests to one server, with the same headers.
type client struct {
	t       *testing.T
	url     string
	headers []string // names and values
	// signal stops the server, and wait waits until it has.
	signal, wait func()
}

func (s *site) serve(config Config) client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	config.Environment, config.UserHeader = s.environment(), "X-User"
	config.Redact = strings.NewReplacer("hunter2", "[hidden]").Replace
	ctx, cancel := context.WithCancel(s.t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := Serve(ctx, listener, config, func() {}); !errors.Is(err, context.Canceled) {
			s.t.Errorf("Serve: %v", err)
		}
	})
	s.t.Cleanup(serving.Wait)
	return client{t: s.t, url: "http://" + listener.Addr().String(), signal: cancel, wait: serving.Wait}
}

func (c client) with(headers ...string) client {
	c.headers = append(c.headers[:len(c.headers):len(c.headers)], headers...)
	return c
}

type response struct {
	status int
	header http.Header
	body   string
}

// do sends "METHOD /path", and follows no redirect.
func (c client) do(line, body string) response {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	must(c.t, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(c.headers); i += 2 {
		request.Header.Add(c.headers[i], c.headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	answer, err := http.DefaultTransport.RoundTrip(request)
	must(c.t, err)
	text, err := io.ReadAll(answer.Body)
	must(c.t, errors.Join(err, answer.Body.Close()))
	return response{answer.StatusCode, answer.Header, string(text)}
}

// want requires a status, and that the body holds each phrase.
func (c client) want(status int, line, body string, phrases ...string) response {
	c.t.Helper()
	got := c.do(line, body)
	if got.status != status {
		c.t.Fatalf("%s gives %d, want %d:\n%s", line, got.status, status, got.body)
	}
	for _, phrase := range phrases {
		if !strings.Contains(got.body, phrase) {
			c.t.Errorf("%s lacks %q:\n%s", line, phrase, got.body)
		}
	}
	return got
}

// await asks until the body holds a phrase.
func (c client) await(line, phrase string) {
	c.t.Helper()
	for deadline, ticks := time.Now().Add(time.Minute), time.Tick(10*time.Millisecond); !strings.Contains(c.do(line, "").body, phrase); <-ticks {
		if time.Now().After(deadline) {
			c.t.Fatalf("%s never says %q:\n%s", line, phrase, c.do(line, "").body)
		}
	}
}

func decoded[T any](t *testing.T, r response) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(r.body), &value))
	return value
}

// start sends a request that begins a run, and returns the run's path in the API.
func (c client) start(line, body string) string {
	c.t.Helper()
	return "/api/v1/runs/" + decoded[struct{ ID string }](c.t, c.want(http.StatusAccepted, line, body)).ID
}

// freeze returns the path of a plan to destroy the pipeline, and the body that reviews it.
func (c client) freeze() (path, review string) {
	c.t.Helper()
	plan := decoded[core.FrozenPlan](c.t, c.want(http.StatusCreated, "POST /api/v1/frozen-plans", `{"operation": "destroy", "select": ["pipeline:sales"]}`))
	return "/api/v1/frozen-plans/" + plan.ID, `{"fingerprint": "` + plan.Fingerprints.Plan + `"}`
}

const challenges = `{"challenges": ["sales"]}`

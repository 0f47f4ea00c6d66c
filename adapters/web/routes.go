package web

import (
	"net/http"
	"strings"
)

const apiPrefix = "/api/v1"

// served says in which forms a route exists.
type served int

const (
	asPage served = 1 << iota
	asAPI
	asBoth = asPage | asAPI
)

type route struct {
	method, path string
	served       served
	access       access
	handle       func(*call) (reply, error)
}

var routes = []route{
	{http.MethodGet, "/{$}", asPage, reader, showGraph},
	{http.MethodGet, "/graph", asAPI, reader, showGraph},
	{http.MethodGet, "/project", asAPI, reader, showProject},
	{http.MethodGet, "/status", asAPI, reader, showStatus},
	{http.MethodGet, "/sources/{name}", asBoth, reader, showNode},
	{http.MethodGet, "/models/{name}", asBoth, reader, showNode},

	{http.MethodGet, "/plan", asBoth, reader, showPlan},
	{http.MethodPost, "/apply", asBoth, changer, apply},
	{http.MethodPost, "/audit", asBoth, changer, audit},

	{http.MethodGet, "/destroy", asPage, reader, chooseDestruction},
	{http.MethodPost, "/frozen-plans", asBoth, changer, freeze},
	{http.MethodGet, "/frozen-plans/{id}", asBoth, changer, showFrozen},
	{http.MethodPost, "/frozen-plans/{id}/review", asBoth, changer, review},
	{http.MethodGet, "/frozen-plans/{id}/confirm", asPage, changer, showChallenges},
	{http.MethodPost, "/frozen-plans/{id}/confirm", asBoth, changer, confirm},

	{http.MethodGet, "/runs", asBoth, reader, listRuns},
	{http.MethodGet, "/runs/{id}", asBoth, reader, showRun},
	{http.MethodPost, "/runs/{id}/cancel", asBoth, changer, cancelRun},

	{http.MethodGet, "/login", asPage, anyone, loginPage},
	{http.MethodPost, "/login", asBoth, anyone, logIn},
	{http.MethodPost, "/logout", asBoth, anyone, logOut},
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, r := range routes {
		if r.served&asPage != 0 {
			mux.Handle(r.method+" "+r.path, s.handler(r.access, r.handle))
		}
		if r.served&asAPI != 0 {
			mux.Handle(r.method+" "+apiPrefix+r.path, s.handler(r.access, r.handle))
		}
	}
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.Handle("GET "+metricsPath, s.handler(reader, showMetrics))
	mux.Handle("/", s.handler(anyone, func(c *call) (reply, error) {
		return reply{}, refusal{http.StatusNotFound, "there is no " + c.Method + " " + c.URL.Path}
	}))
	return mux
}

// isAPI reports whether the caller is a program.
func (c *call) isAPI() bool {
	return strings.HasPrefix(c.URL.Path, "/api/") || c.URL.Path == metricsPath
}

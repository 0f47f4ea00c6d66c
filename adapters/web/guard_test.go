package web

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/store"
)

var behindProxy = Config{Auth: AuthProxy, TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}

func (c client) as(user string) client { return c.with("X-User", user) }

// lines returns a request for each form of each route that passes a test.
func lines(id string, test func(route) bool) (all []string) {
	for _, r := range routes {
		path := strings.NewReplacer("{id}", id, "{name}", "placed", "{$}", "").Replace(r.path)
		if test(r) && r.served&asPage != 0 {
			all = append(all, r.method+" "+path)
		}
		if test(r) && r.served&asAPI != 0 {
			all = append(all, r.method+" "+apiPrefix+path)
		}
	}
	return all
}

func TestNoRouteChangesAnythingForAViewerOrAnotherSite(t *testing.T) {
	s := newSite(t)
	server := s.serve(behindProxy)
	path, review := server.as("ada").freeze()
	server.as("ada").want(http.StatusNoContent, "POST "+path+"/review", review)
	id, before := path[strings.LastIndex(path, "/")+1:], s.changes()

	for _, line := range lines(id, func(r route) bool { return r.method != http.MethodGet }) {
		server.as("ada").with("Origin", "https://elsewhere.example").want(http.StatusForbidden, line, "", "another origin")
		server.as("ada").with("Sec-Fetch-Site", "same-site").want(http.StatusForbidden, line, "", "another origin")
		server.as("ada").with("Host", "rebound.example").want(http.StatusForbidden, line, "", "host name")
		if !strings.Contains(line, "/log") {
			server.as("vic").want(http.StatusForbidden, line, "", "may only look")
			server.as("stranger").want(http.StatusForbidden, line, "", "has no account")
			server.want(http.StatusUnauthorized, line, "")
		}
	}
	for _, line := range lines(id, func(r route) bool { return r.method == http.MethodGet }) {
		if got := server.as("ada").do(line, ""); got.status >= 500 || got.header.Get("Content-Security-Policy") != contentPolicy {
			t.Errorf("%s gives %d with the policy %q:\n%s", line, got.status, got.header.Get("Content-Security-Policy"), got.body)
		}
	}
	if got := s.changes(); got != before {
		t.Errorf("%d changes were made", got-before)
	}
}

func TestTheServerKeepsBothGates(t *testing.T) {
	s := newSite(t)
	server := s.serve(behindProxy)
	ada, bob := server.as("ada"), server.as("bob")
	path, review := ada.freeze()
	page := strings.TrimPrefix(path, apiPrefix)

	ada.want(http.StatusConflict, "POST "+path+"/confirm", challenges, "has not been reviewed")
	ada.want(http.StatusConflict, "POST "+page+"/confirm", "challenge=sales", "has not been reviewed")
	ada.want(http.StatusSeeOther, "GET "+page+"/confirm", "")
	ada.want(http.StatusConflict, "POST "+path+"/review", `{"fingerprint": "another"}`)
	bob.want(http.StatusForbidden, "POST "+path+"/review", review, "another account")
	ada.want(http.StatusNoContent, "POST "+path+"/review", review)
	bob.want(http.StatusForbidden, "POST "+path+"/confirm", challenges, "another account")
	bob.want(http.StatusForbidden, "POST "+page+"/confirm", "challenge=sales", "another account")
	ada.want(http.StatusBadRequest, "POST "+path+"/confirm", `{"challenges": ["Sales"]}`, "not typed exactly")
	ada.want(http.StatusBadRequest, "POST "+path+"/confirm", "", "not typed exactly")
	ada.want(http.StatusBadRequest, "POST /api/v1/frozen-plans", `{"operation": "everything"}`)
	ada.want(http.StatusOK, "GET /api/v1/models/placed", "", `"state": "live"`)

	run := ada.start("POST "+path+"/confirm", challenges)
	ada.await("GET "+run, `"running": false`)
	server.as("vic").want(http.StatusOK, "GET "+run, "", `"status": "succeeded"`, `"actor": "ada"`, `"remaining": []`)
	ada.want(http.StatusOK, "GET /api/v1/models/placed", "", `"state": "missing"`)
	ada.want(http.StatusConflict, "POST "+path+"/confirm", challenges, "already consumed")
	ada.want(http.StatusConflict, "POST "+page+"/confirm", "challenge=sales", "already consumed")
}

func TestAProxyIsBelievedOnlyFromItsAddress(t *testing.T) {
	s := newSite(t)
	elsewhere := Config{Auth: AuthProxy, TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}
	s.serve(elsewhere).as("ada").with("X-Forwarded-For", "10.0.0.1").want(http.StatusForbidden, "GET /", "", "only through its proxy")
	s.serve(behindProxy).as("ada").as("vic").want(http.StatusUnauthorized, "GET /", "")
}

func (s *site) setPassword(name, password string) {
	_, err := s.accounts().SetPassword(s.t.Context(), name, password)
	must(s.t, err)
}

func (c client) logInAsBob() client {
	cookie := c.want(http.StatusSeeOther, "POST /login", "name=bob&password=right").header.Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly") || !strings.Contains(cookie, "SameSite") {
		c.t.Errorf("the cookie is %q", cookie)
	}
	return c.with("Cookie", strings.Split(cookie, ";")[0])
}

func TestASessionFollowsItsAccount(t *testing.T) {
	s := newSite(t)
	s.setPassword("bob", "right")
	server, second := s.serve(Config{Auth: AuthPassword}), s.serve(Config{Auth: AuthPassword})
	for _, line := range append(lines("x", func(r route) bool { return r.access != anyone }), "GET /metrics") {
		if got := server.do(line, ""); got.status != http.StatusUnauthorized && !strings.HasPrefix(got.header.Get("Location"), "/login") {
			t.Errorf("%s gives %d to nobody", line, got.status)
		}
	}
	server.want(http.StatusOK, "GET /healthz", "")
	server.with("Authorization", "Basic Ym9iOnJpZ2h0").want(http.StatusOK, "GET /metrics", "", "stb_healthy 1")
	server.want(http.StatusUnauthorized, "POST /login", "name=ada&password=", "is wrong") // she has none

	bob := server.logInAsBob()
	second.with(bob.headers...).want(http.StatusOK, "POST /api/v1/audit", "")
	_, err := s.accounts().SetRole(t.Context(), "bob", store.Viewer)
	must(t, err)
	bob.want(http.StatusForbidden, "POST /api/v1/audit", "")
	bob.want(http.StatusOK, "GET /api/v1/runs", "")

	for name, end := range map[string]func(client){
		"logging out":    func(c client) { c.want(http.StatusSeeOther, "POST /logout", "") },
		"a new password": func(client) { s.setPassword("bob", "right") },
		"time":           func(client) { s.advance(core.SessionLife) },
	} {
		bob = server.logInAsBob()
		if end(bob); bob.do("GET /api/v1/runs", "").status != http.StatusUnauthorized {
			t.Errorf("a session outlasts %s", name)
		}
	}
	bob = server.logInAsBob()
	_, err = s.accounts().SetActive(t.Context(), "bob", false)
	must(t, err)
	bob.want(http.StatusUnauthorized, "GET /api/v1/runs", "")
	server.want(http.StatusUnauthorized, "POST /login", "name=bob&password=right")
}

func TestLoginsAreThrottledAcrossServers(t *testing.T) {
	s := newSite(t)
	s.setPassword("bob", "right")
	servers := []client{s.serve(Config{Auth: AuthPassword}), s.serve(Config{Auth: AuthPassword})}
	for i := range 5 {
		servers[i%2].want(http.StatusUnauthorized, "POST /api/v1/login", `{"name": "bob", "password": "wrong"}`)
	}
	servers[1].want(http.StatusTooManyRequests, "POST /login", "name=bob&password=right", "too many")
	s.advance(time.Minute)
	servers[1].logInAsBob()
}

func TestALoginLeadsOnlyToThisSite(t *testing.T) {
	for next, want := range map[string]string{
		"/plan?select=a": "/plan?select=a", "": "/", "https://elsewhere.example": "/", "//elsewhere.example/x": "/x",
		"///elsewhere.example": "/", `/\elsewhere.example`: "/%5Celsewhere.example", "javascript:alert(1)": "/",
	} {
		if got := ownPath(next); got != want {
			t.Errorf("%q leads to %q, want %q", next, got, want)
		}
	}
}

// publicListener claims an address that others could reach.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestWithoutAuthOnlyThisMachineIsServed(t *testing.T) {
	s := newSite(t)
	if err := Serve(t.Context(), publicListener{}, Config{Auth: AuthNone}, nil); err == nil || !strings.Contains(err.Error(), "loopback") {
		t.Errorf("Serve gives %v, want a refusal", err)
	}
	server := s.serve(Config{Auth: AuthNone})
	server.with("Host", "localhost:8080").want(http.StatusOK, "GET /api/v1/project", "", `"name": "ada"`)
	server.with("Host", "192.0.2.1").want(http.StatusForbidden, "GET /", "")
	server.want(http.StatusRequestEntityTooLarge, "POST /api/v1/apply", `{"start_time": "`+strings.Repeat("x", maxBodyBytes)+`"}`)
	server.want(http.StatusBadRequest, "POST /api/v1/apply", `{"selct": ["placed"]}`, "selct")

	_, err := s.accounts().SetRole(t.Context(), "ada", store.Viewer)
	must(t, err)
	server.want(http.StatusForbidden, "POST /api/v1/apply", "")
}

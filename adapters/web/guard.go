package web

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// contentPolicy allows this server's own files, and nothing inline.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// guard applies what holds for every request, whoever sends it.
func (s *server) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		c := &call{server: s, w: w, Request: r}
		switch {
		case !s.isOwnHost(r.Host):
			c.fail(refusal{http.StatusForbidden, "this server does not answer to that host name; `stb dev --host NAME` allows one"})
		case origins.Check(r) != nil:
			c.fail(refusal{http.StatusForbidden, "a request from another origin may change nothing"})
		default:
			ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
			defer cancel()
			r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
			next.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}

// isOwnHost refuses a name that someone else has pointed at this server, to reach it through a visitor's browser.
func (s *server) isOwnHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.IsLoopback() || s.Auth != AuthNone
	}
	return slices.ContainsFunc(append([]string{"localhost"}, s.Hosts...), func(own string) bool { return strings.EqualFold(own, host) })
}

func (s *server) isTrusted(address netip.Addr) bool {
	return slices.ContainsFunc(s.TrustedProxies, func(proxy netip.Prefix) bool { return proxy.Contains(address) })
}

// peer returns the address at the other end of the connection.
func (c *call) peer() netip.Addr {
	address, _ := netip.ParseAddrPort(c.RemoteAddr) // the zero address is trusted by nothing
	return address.Addr().Unmap()
}

// client returns the address that the request began at, as far as a trusted proxy tells.
func (c *call) client() string {
	hops := strings.Split(strings.Join(c.Header.Values("X-Forwarded-For"), ","), ",")
	if last := strings.TrimSpace(hops[len(hops)-1]); last != "" && c.isTrusted(c.peer()) {
		return last
	}
	return c.peer().String()
}

package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/schema"
)

// call is one request.
type call struct {
	*server
	*http.Request
	w        http.ResponseWriter
	identity core.Identity
	opened   *core.Session
	// revision is the project's from before the answer was made, so that an edit meanwhile is noticed.
	revision string
}

// reply is an answer, of which a browser gets the page or the redirect, and a program the data.
type reply struct {
	status      int
	data        any
	page, title string
	redirect    string
	// refresh, if not zero, is how many seconds the page stays as it is.
	refresh int
	// sent is true if the handler has answered by itself.
	sent bool
}

func (s *server) handler(needed access, handle func(*call) (reply, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{server: s, Request: r, w: w, revision: s.watch.revision()}
		defer c.close()
		var answer reply
		err := c.admit(needed)
		if err == nil {
			answer, err = handle(c)
		}
		if err != nil {
			c.fail(err)
		} else if !answer.sent {
			c.send(answer)
		}
	})
}

// session returns the project as its files are now, for the caller.
func (c *call) session() *core.Session {
	if c.opened == nil {
		c.opened = c.open(c.identity.Name, "")
	}
	return c.opened
}

func (c *call) close() {
	if c.opened != nil {
		_ = c.opened.Close() // the answer stands either way
	}
}

func (c *call) send(answer reply) {
	status := cmp.Or(answer.status, http.StatusOK)
	switch {
	case c.isAPI() && answer.data == nil:
		c.w.WriteHeader(http.StatusNoContent)
	case c.isAPI():
		c.w.Header().Set("Content-Type", "application/json")
		c.w.WriteHeader(status)
		encoder := json.NewEncoder(c.w)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(answer.data) // the caller has gone
	case answer.redirect != "":
		http.Redirect(c.w, c.Request, answer.redirect, http.StatusSeeOther)
	default:
		c.render(status, answer)
	}
}

// input is what a request carries: JSON from a program, and a form from a browser.
type input interface{ read(url.Values) }

func (c *call) decode(into input) (err error) {
	if c.isAPI() {
		if c.URL.RawQuery != "" { // a selection that was ignored would rebuild everything
			return refusal{http.StatusBadRequest, "a POST takes its arguments as JSON in the body, not in the query string"}
		}
		decoder := json.NewDecoder(c.Body)
		decoder.DisallowUnknownFields()
		if err = decoder.Decode(into); errors.Is(err, io.EOF) {
			return nil
		}
	} else if err = c.ParseForm(); err == nil {
		into.read(c.PostForm)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal{http.StatusRequestEntityTooLarge, "a request may have at most 64 KiB"}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return refusal{http.StatusBadRequest, fmt.Sprintf("the field %q cannot be a JSON %s", wrong.Field, wrong.Value)}
	}
	if err != nil {
		return refusal{http.StatusBadRequest, "the request cannot be read: " + err.Error()}
	}
	return nil
}

// refusal is an error of HTTP's own making.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	_, locked := errors.AsType[*core.HeldError](err)
	_, mistakes := errors.AsType[schema.Diagnostics](err)
	switch code := fault.CodeOf(err); {
	case errors.Is(err, core.ErrUnknownCaller):
		return http.StatusUnauthorized
	case errors.Is(err, core.ErrThrottled):
		return http.StatusTooManyRequests
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout
	case mistakes, code == fault.Rejected:
		return http.StatusUnprocessableEntity
	case locked, code == fault.Conflict:
		return http.StatusConflict
	case code == fault.Invalid:
		return http.StatusBadRequest
	case code == fault.Denied:
		return http.StatusForbidden
	case code == fault.NotFound:
		return http.StatusNotFound
	case code == fault.Unreachable:
		return http.StatusBadGateway
	default:
		return http.StatusInternalServerError
	}
}

// failure is an error as it is shown.
type failure struct {
	Error       string             `json:"error"`
	Diagnostics schema.Diagnostics `json:"diagnostics"`
}

// failureOf returns nil for nil.
func (s *server) failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	diagnostics, _ := errors.AsType[schema.Diagnostics](err)
	return &failure{Error: s.Redact(err.Error()), Diagnostics: diagnostics.Redacted(s.Redact)}
}

func (c *call) fail(err error) {
	status := statusOf(err)
	answer := reply{status: status, data: c.failureOf(err), page: "failure", title: http.StatusText(status)}
	switch {
	case status == http.StatusUnauthorized && c.Auth == AuthPassword && c.Method == http.MethodGet:
		answer.redirect = "/login?next=" + url.QueryEscape(c.URL.RequestURI())
	case status == http.StatusUnauthorized && c.Auth == AuthPassword:
		answer.redirect = "/login"
	case status == http.StatusTooManyRequests:
		c.w.Header().Set("Retry-After", "60")
	case status == http.StatusUnprocessableEntity && c.Method == http.MethodGet:
		// The page is there, and says what is wrong with the project until that is mended.
		if answer.title = "The project has mistakes"; !c.isAPI() {
			answer.status = http.StatusOK
		}
	case status == http.StatusUnprocessableEntity:
		answer.title = "Nothing was changed"
	}
	c.send(answer)
}

package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/streambuild/stb/core"
)

// access is what a route asks of its caller.
type access int

const (
	anyone access = iota
	reader
	changer
)

const sessionCookie = "stb_session"

// admit finds out who is calling. It reads the account every time, so a change to it counts at once.
func (c *call) admit(needed access) (err error) {
	if needed == anyone {
		return nil
	}
	switch c.Auth {
	case AuthNone:
		c.identity = c.accounts.IdentifyLocal(c.Context())
	case AuthProxy:
		c.identity, err = c.identifyByProxy()
	default:
		c.identity, err = c.identifyByPassword()
	}
	if err == nil && needed == changer && !c.identity.MayChange {
		return refusal{http.StatusForbidden, c.identity.Name + " may only look; this needs the admin role"}
	}
	return err
}

func (c *call) identifyByProxy() (core.Identity, error) {
	switch names := c.Header.Values(c.UserHeader); {
	case !c.isTrusted(c.peer()):
		return core.Identity{}, refusal{http.StatusForbidden, "this server answers only through its proxy"}
	case len(names) != 1 || names[0] == "":
		return core.Identity{}, refusal{http.StatusUnauthorized, "the proxy must send one " + c.UserHeader + " header"}
	default:
		return c.accounts.Identify(c.Context(), names[0])
	}
}

func (c *call) identifyByPassword() (identity core.Identity, err error) {
	if name, password, ok := c.BasicAuth(); ok {
		err = c.whileHashing(func() error {
			identity, err = c.accounts.Authenticate(c.Context(), name, password, c.client())
			return err
		})
		return identity, err
	}
	cookie, err := c.Cookie(sessionCookie)
	if err != nil {
		return identity, core.ErrUnknownCaller
	}
	return c.accounts.Resume(c.Context(), cookie.Value)
}

func (c *call) whileHashing(check func() error) error {
	select {
	case c.hashing <- struct{}{}:
		defer func() { <-c.hashing }()
		return check()
	case <-c.Context().Done():
		return c.Context().Err()
	}
}

// loginForm is the login page.
type loginForm struct {
	Name     string `json:"name"`
	Password string `json:"password"`
	Next     string `json:"-"`
	Problem  string `json:"-"`
}

func (f *loginForm) read(values url.Values) {
	f.Name, f.Password, f.Next = values.Get("name"), values.Get("password"), values.Get("next")
}

func loginPage(c *call) (reply, error) {
	if c.Auth != AuthPassword {
		return reply{redirect: "/"}, nil
	}
	return reply{page: "login", title: "Log in", data: loginForm{Next: c.URL.Query().Get("next")}}, nil
}

func logIn(c *call) (reply, error) {
	var form loginForm
	if err := c.decode(&form); err != nil {
		return reply{}, err
	}
	if c.Auth != AuthPassword {
		return reply{}, refusal{http.StatusNotFound, "this server takes no passwords"}
	}
	var secret string
	err := c.whileHashing(func() (err error) {
		secret, err = c.accounts.LogIn(c.Context(), form.Name, form.Password, c.client())
		return err
	})
	if status := statusOf(err); !c.isAPI() && (status == http.StatusUnauthorized || status == http.StatusTooManyRequests) {
		if form.Password, form.Problem = "", "The name or password is wrong."; status == http.StatusTooManyRequests {
			form.Problem = "There were too many attempts. Try again in a minute."
		}
		return reply{status: status, page: "login", title: "Log in", data: form}, nil
	}
	if err != nil {
		return reply{}, err
	}
	c.setSession(secret, int(core.SessionLife.Seconds()))
	return reply{redirect: ownPath(form.Next)}, nil
}

// ownPath keeps a login from sending anyone on to another site.
func ownPath(next string) string {
	if u, err := url.Parse(next); err == nil && strings.HasPrefix(u.Path, "/") && !strings.HasPrefix(u.Path, "//") {
		return (&url.URL{Path: u.Path, RawQuery: u.RawQuery}).String()
	}
	return "/"
}

func logOut(c *call) (reply, error) {
	if cookie, err := c.Cookie(sessionCookie); err == nil {
		if err := c.accounts.LogOut(c.Context(), cookie.Value); err != nil {
			return reply{}, err
		}
	}
	c.setSession("", -1)
	return reply{redirect: "/login"}, nil
}

func (c *call) setSession(secret string, seconds int) {
	http.SetCookie(c.w, &http.Cookie{
		Name: sessionCookie, Value: secret, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: c.Header.Get("X-Forwarded-Proto") == "https",
	})
}

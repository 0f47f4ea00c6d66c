// Package web serves a project to browsers and to other programs. Each page has
// a twin in the JSON API, and both are one call of the core, which decides everything.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/core"
)

// Auth is a way to tell who is asking.
type Auth string

// The ways.
const (
	AuthNone     Auth = "none"
	AuthPassword Auth = "password"
	AuthProxy    Auth = "proxy"
)

// Config says what a server serves, and to whom.
type Config struct {
	// Environment is that of the process. Each request gets a copy with its own actor.
	Environment core.Environment
	// Redact removes secrets from text.
	Redact func(string) string

	Auth Auth
	// Hosts are the names by which the server is reached, beside localhost and addresses.
	Hosts []string
	// TrustedProxies may name the user in UserHeader, and the client in X-Forwarded-For.
	TrustedProxies []netip.Prefix
	UserHeader     string
}

// The limits on a request. An apply or a destruction is not bound by them.
const (
	maxBodyBytes   = 64 << 10
	maxHeaderBytes = 32 << 10
	readTimeout    = 15 * time.Second
	answerTimeout  = time.Minute
	// shutdownGrace is how long requests may go on after a stop signal.
	shutdownGrace = 2 * time.Second
)

// server is the state that requests share.
type server struct {
	Config
	logger hclog.Logger
	// control is the project as it was at the start. Its store serves accounts
	// and runs, so that people can log in and follow a run while the files are broken.
	control  *core.Session
	accounts core.Accounts
	// hashing bounds the memory that passwords take to check.
	hashing chan struct{}
	pages   pages
	watch   *watch
	jobs    *jobs
}

// Serve answers on listener until ctx ends, and calls ready once it does. It
// then interrupts the runs that it began, and returns when they are recorded.
func Serve(ctx context.Context, listener net.Listener, config Config, ready func()) (err error) {
	if address, ok := listener.Addr().(*net.TCPAddr); config.Auth == AuthNone && (!ok || !address.IP.IsLoopback()) {
		return fmt.Errorf("with --auth none anyone who connects acts as you, so it works on loopback only, not on %s. Use --auth password or proxy", listener.Addr())
	}
	control := core.Open(config.Environment)
	defer func() { _ = control.Close() }() // the outcome stands either way
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	s := &server{Config: config, control: control, logger: hclog.FromContext(ctx), hashing: make(chan struct{}, 2), jobs: newJobs(ctx)}
	s.watch = &watch{open: func() *core.Session { return core.Open(s.Environment) }, redact: s.Redact, lasting: ctx}
	if s.pages, err = parsePages(); err != nil {
		return err
	}
	if s.accounts, err = control.Accounts(ctx); err != nil {
		return err
	}
	if config.Auth != AuthNone {
		if err := s.accounts.RequireAny(ctx); err != nil {
			return err
		}
	}

	httpServer := &http.Server{
		Handler: s.guard(s.routes()), MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout: readTimeout, WriteTimeout: readTimeout + answerTimeout, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    s.logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn}),
	}
	var background sync.WaitGroup
	background.Go(func() { s.sample(ctx) })
	background.Go(func() { s.schedule(ctx) })
	background.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if httpServer.Shutdown(grace) != nil {
			_ = httpServer.Close() // it only repeats the listener's error
		}
	})
	ready()
	if err = httpServer.Serve(listener); errors.Is(err, http.ErrServerClosed) {
		err = ctx.Err()
	}
	stop()
	background.Wait()
	s.jobs.wait()
	return err
}

// open loads the project for an actor. A run that the session makes gets runID, if that is set.
func (s *server) open(user, runID string) *core.Session {
	env := s.Environment
	env.Actor.User, env.RunID = user, runID
	return core.Open(env)
}

const (
	// scheduleActor is the actor of the audits that nobody asked for.
	scheduleActor = "(schedule)"
	scheduleTick  = 250 * time.Millisecond
	scheduleRetry = 15 * time.Second
)

// schedule runs audits when they are due, and looks again when the project changes.
func (s *server) schedule(ctx context.Context) {
	var next time.Time
	var revision string
	for ticks := time.Tick(scheduleTick); ; {
		if current := s.watch.revision(); current != revision || !next.IsZero() && !time.Now().Before(next) {
			session := s.open(scheduleActor, "")
			var err error
			if next, err = session.AuditDue(ctx); err != nil && ctx.Err() == nil {
				s.logger.Warn("scheduled audits could not run", "error", err)
				next = time.Now().Add(scheduleRetry)
			}
			revision, _ = current, session.Close()
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

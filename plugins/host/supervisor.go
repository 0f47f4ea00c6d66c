package host

import (
	"context"
	"sync"

	"github.com/streambuild/stb/plugins/internal/client"
	"github.com/streambuild/stb/plugins/internal/redact"
	"github.com/streambuild/stb/ports/fault"
)

// supervisor keeps one process of a program running.
type supervisor struct {
	host     *Host
	program  program
	launches sync.WaitGroup

	mu     sync.Mutex
	latest *attempt
}

// attempt is one launch. Its outcome is set once done is closed.
type attempt struct {
	restart bool
	done    chan struct{}
	process *process
	err     error
}

// spent reports whether it is time for another launch. A plugin that never
// started is not tried again, so that its every block does not wait for it anew.
func (a *attempt) spent() bool {
	select {
	case <-a.done:
		if a.err != nil {
			return a.restart
		}
		return !a.process.Alive()
	default:
		return false
	}
}

func (s *supervisor) Secrets() *redact.Secrets { return &s.host.secrets }

func (s *supervisor) Conn(ctx context.Context) (*client.Conn, error) {
	p, err := s.running(ctx)
	if err != nil {
		return nil, err
	}
	return p.conn, nil
}

// running returns the live process. A launch is shared, so it carries on when
// one of those who wait for it gives up.
func (s *supervisor) running(ctx context.Context) (*process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a, err := s.current()
	if err != nil {
		return nil, err
	}
	select {
	case <-a.done:
		return a.process, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *supervisor) current() (*attempt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host.life.Err() != nil {
		return nil, stopped(s.program)
	}
	if s.latest == nil || s.latest.spent() {
		a := &attempt{restart: s.latest != nil, done: make(chan struct{})}
		s.latest = a
		s.launches.Go(func() {
			a.process, a.err = launch(s.host, s.program)
			close(a.done)
			if a.err == nil {
				a.process.attend()
			}
		})
	}
	return s.latest, nil
}

// wait returns when every process is gone. The host's life must have ended.
func (s *supervisor) wait() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.launches.Wait()
}

func stopped(p program) error {
	return fault.New(fault.Unreachable, "plugin %s has been stopped", p)
}

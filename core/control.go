package core

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/accounts"
	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/runs"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/schema"
)

// control returns the target's control store.
func (s *Session) control(ctx context.Context) (_ store.Store, err error) {
	if !s.loaded {
		return nil, s.diagnostics.Sorted()
	}
	s.storeMu.Lock()
	defer s.storeMu.Unlock()
	if s.store == nil {
		s.store, err = s.binder.Store(ctx)
	}
	return s.store, err
}

// Accounts returns the accounts of the target's control store, as the session's actor sees them.
func (s *Session) Accounts(ctx context.Context) (Accounts, error) {
	control, err := s.control(ctx)
	return accounts.Directory{Store: control, Actor: s.env.Actor.User, Now: s.env.Now, Random: s.env.Random, Flags: s.env.Flags}, err
}

func (s *Session) history(ctx context.Context) (runs.History, error) {
	control, err := s.control(ctx)
	if err != nil {
		return runs.History{}, err
	}
	scope := store.Scope{Project: s.graph.Project.Name, Target: s.graph.Project.Target.Name, Database: s.graph.Database()}
	return runs.History{Store: control, Scope: scope, Now: s.env.Now, After: s.env.After, Gone: s.env.Gone}, nil
}

// Run is a run with its evidence, of which it has the sort that fits its
// command. An apply or audit that died has none.
type Run struct {
	RunSummary
	Apply        *Result       `json:"apply,omitempty"`
	Audit        *AuditReport  `json:"audit,omitempty"`
	SourceUpdate *SourceUpdate `json:"source_update,omitempty"`
	Destruction  *Evidence     `json:"destruction,omitempty"`
}

// Runs returns the target's newest runs, newest first.
func (s *Session) Runs(ctx context.Context, limit int) ([]RunSummary, error) {
	history, err := s.history(ctx)
	if err != nil {
		return nil, err
	}
	return history.List(ctx, limit)
}

// LastAudit is the newest result of an audit.
type LastAudit struct {
	runs.Audit
	Run string    `json:"run"`
	At  time.Time `json:"at"`
}

// RecentRuns is how far back the newest result of an audit or command is looked for.
const RecentRuns = 1000

// LastAudits returns each audit's newest result among runs, which are newest first.
func LastAudits(recent []RunSummary) map[string]*LastAudit {
	last := make(map[string]*LastAudit)
	for _, run := range slices.Backward(recent) {
		for _, a := range run.Audits {
			last[a.Name] = &LastAudit{a, run.ID, run.EndedAt}
		}
	}
	return last
}

// Run returns one run.
func (s *Session) Run(ctx context.Context, id string) (*Run, error) {
	history, err := s.history(ctx)
	if err != nil {
		return nil, err
	}
	summary, evidence, err := history.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	run := &Run{RunSummary: summary}
	switch summary.Command {
	case commandApply:
		err = json.Unmarshal(evidence, &run.Apply)
	case commandAudit:
		err = json.Unmarshal(evidence, &run.Audit)
	case commandSourceUpdate:
		err = json.Unmarshal(evidence, &run.SourceUpdate)
	default:
		err = json.Unmarshal(evidence, &run.Destruction)
	}
	if err != nil {
		return nil, fmt.Errorf("the evidence of the run %s is damaged: %w", id, err)
	}
	return run, nil
}

const (
	commandApply        = "apply"
	commandAudit        = "audit"
	commandSourceUpdate = "source-update"
)

// recording is a run that goes on whether or not it can be recorded.
type recording[E any] struct {
	record  *runs.Record[*E]
	failure error
}

func beginRecording[E any](ctx context.Context, s *Session, id, command string) *recording[E] {
	history, err := s.history(ctx)
	if err != nil {
		return &recording[E]{failure: err}
	}
	actor := s.env.Actor
	summary := runs.Summary{ID: id, Command: command, Actor: actor.User, Host: actor.Host, PID: actor.PID}
	record, err := runs.Begin[*E](ctx, history, summary, nil)
	return &recording[E]{record, err}
}

// end returns a warning if the run is not in the store.
func (r *recording[E]) end(ctx context.Context, failure error, audited []AuditResult, evidence *E) schema.Diagnostics {
	status := runs.StatusOf(ctx, failure)
	if status == runs.Succeeded && audits.AnyFailed(audited) {
		status = runs.AuditFailed
	}
	if r.failure == nil {
		for _, a := range audited {
			r.record.Summary.Audits = append(r.record.Summary.Audits, runs.Audit{Name: a.Name, Status: a.Status, Violations: a.Violations})
		}
		r.failure = r.record.End(ctx, status, failure, evidence)
	}
	var warnings finding.List
	if r.failure != nil {
		warnings.Add(finding.Warning(finding.BookkeepingFailed, "this run is not recorded: the control store is unavailable").Because("%s", r.failure))
	}
	return warnings.Diagnostics
}

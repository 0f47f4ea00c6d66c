package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/store"
)

func instant(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }

func taken(what, key string) error {
	return fault.New(fault.Conflict, "the %s %q exists already", what, key)
}

const selectAccounts = "SELECT name, role, active, password_hash, created_at FROM stb_accounts"

func readAccount(rows *sql.Rows) (a store.Account, err error) {
	var created int64
	err = rows.Scan(&a.Name, &a.Role, &a.Active, &a.PasswordHash, &created)
	a.CreatedAt = instant(created)
	return a, err
}

func (s *sqlStore) Account(ctx context.Context, name string) (store.Account, error) {
	return one(ctx, s, "account", name, readAccount, selectAccounts+" WHERE name = $1")
}

func (s *sqlStore) Accounts(ctx context.Context) (all []store.Account, err error) {
	err = s.with(ctx, func(db *sql.DB) (err error) {
		all, err = collect(ctx, db, readAccount, selectAccounts)
		return err
	})
	// Here, since databases collate in different ways.
	slices.SortFunc(all, func(a, b store.Account) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

func (s *sqlStore) AddAccount(ctx context.Context, a store.Account) error {
	return s.change(ctx, taken("account", a.Name),
		"INSERT INTO stb_accounts (name, role, active, password_hash, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
		a.Name, string(a.Role), a.Active, a.PasswordHash, a.CreatedAt.UnixMicro())
}

func (s *sqlStore) ChangeAccount(ctx context.Context, name string, change store.AccountChange) error {
	return s.with(ctx, func(db *sql.DB) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // harmless after the commit
		if s.backend.LockAccounts != "" {
			if _, err := tx.ExecContext(ctx, s.backend.LockAccounts); err != nil {
				return err
			}
		}
		all, err := collect(ctx, tx, readAccount, selectAccounts)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(a store.Account) bool { return a.Name == name })
		if i < 0 {
			return notFound("account", name)
		}
		a, err := change.ApplyTo(all[i], all)
		if err != nil {
			return err
		}
		const update = "UPDATE stb_accounts SET role = $1, active = $2, password_hash = $3 WHERE name = $4"
		if _, err := tx.ExecContext(ctx, update, string(a.Role), a.Active, a.PasswordHash, name); err != nil {
			return err
		}
		return tx.Commit()
	})
}

func (s *sqlStore) AddPlan(ctx context.Context, p store.Plan) error {
	reviewed := sql.NullInt64{Int64: p.ReviewedAt.UnixMicro(), Valid: !p.ReviewedAt.IsZero()}
	return s.change(ctx, taken("plan", p.ID),
		"INSERT INTO stb_plans (id, project, target, db, account, expires_at, reviewed_at, consumed_by, document) "+
			"VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING",
		p.ID, p.Scope.Project, p.Scope.Target, p.Scope.Database, p.Account, p.ExpiresAt.UnixMicro(), reviewed, p.ConsumedBy, p.Document)
}

func (s *sqlStore) Plan(ctx context.Context, id string) (store.Plan, error) {
	read := func(rows *sql.Rows) (p store.Plan, err error) {
		var expires int64
		var reviewed sql.NullInt64
		err = rows.Scan(&p.ID, &p.Scope.Project, &p.Scope.Target, &p.Scope.Database, &p.Account, &expires, &reviewed, &p.ConsumedBy, &p.Document)
		if p.ExpiresAt = instant(expires); reviewed.Valid {
			p.ReviewedAt = instant(reviewed.Int64)
		}
		return p, err
	}
	return one(ctx, s, "plan", id, read, "SELECT id, project, target, db, account, expires_at, reviewed_at, consumed_by, document FROM stb_plans WHERE id = $1")
}

func (s *sqlStore) ReviewPlan(ctx context.Context, id string, at time.Time) error {
	return s.changePlan(ctx, id, "UPDATE stb_plans SET reviewed_at = $1 WHERE id = $2 AND consumed_by = ''", at.UnixMicro(), id)
}

func (s *sqlStore) ConsumePlan(ctx context.Context, id, run string, at time.Time) error {
	return s.changePlan(ctx, id,
		"UPDATE stb_plans SET consumed_by = $1 WHERE id = $2 AND consumed_by = '' AND reviewed_at IS NOT NULL AND expires_at > $3",
		run, id, at.UnixMicro())
}

func (s *sqlStore) changePlan(ctx context.Context, id, statement string, args ...any) error {
	if _, err := s.Plan(ctx, id); err != nil { // plans are never deleted, so it is still there below
		return err
	}
	return s.change(ctx, fault.New(fault.Conflict, "the plan %q is consumed, unreviewed or expired", id), statement, args...)
}

func (s *sqlStore) SaveRun(ctx context.Context, r store.Run) error {
	return s.change(ctx, nil,
		"INSERT INTO stb_runs (id, project, target, db, started_at, seen_at, summary, evidence) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) "+
			"ON CONFLICT (id) DO UPDATE SET project = excluded.project, target = excluded.target, db = excluded.db, "+
			"started_at = excluded.started_at, seen_at = excluded.seen_at, summary = excluded.summary, evidence = excluded.evidence",
		r.ID, r.Scope.Project, r.Scope.Target, r.Scope.Database, r.StartedAt.UnixMicro(), r.SeenAt.UnixMicro(), r.Summary, r.Evidence)
}

func (s *sqlStore) TouchRun(ctx context.Context, id string, at time.Time) error {
	return s.change(ctx, notFound("run", id), "UPDATE stb_runs SET seen_at = $1 WHERE id = $2", at.UnixMicro(), id)
}

func readRun(rows *sql.Rows) (r store.Run, err error) {
	var started, seen int64
	err = rows.Scan(&r.ID, &r.Scope.Project, &r.Scope.Target, &r.Scope.Database, &started, &seen, &r.Summary, &r.Evidence)
	r.StartedAt, r.SeenAt = instant(started), instant(seen)
	return r, err
}

func (s *sqlStore) Run(ctx context.Context, id string) (store.Run, error) {
	return one(ctx, s, "run", id, readRun, "SELECT id, project, target, db, started_at, seen_at, summary, evidence FROM stb_runs WHERE id = $1")
}

func (s *sqlStore) Runs(ctx context.Context, scope store.Scope, limit int) (runs []store.Run, err error) {
	const query = "SELECT id, project, target, db, started_at, seen_at, summary, NULL FROM stb_runs " +
		"WHERE project = $1 AND target = $2 AND db = $3 ORDER BY started_at DESC, id DESC LIMIT $4"
	err = s.with(ctx, func(db *sql.DB) (err error) {
		runs, err = collect(ctx, db, readRun, query, scope.Project, scope.Target, scope.Database, max(0, limit))
		return err
	})
	return runs, err
}

func (s *sqlStore) AddToken(ctx context.Context, t store.Token, now time.Time) error {
	if err := s.change(ctx, nil, "DELETE FROM stb_tokens WHERE expires_at <= $1", now.UnixMicro()); err != nil {
		return err
	}
	return s.change(ctx, taken("token", t.Key),
		"INSERT INTO stb_tokens (name, value, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", t.Key, t.Value, t.ExpiresAt.UnixMicro())
}

func (s *sqlStore) Token(ctx context.Context, key string, now time.Time) (store.Token, error) {
	read := func(rows *sql.Rows) (t store.Token, err error) {
		var expires int64
		err = rows.Scan(&t.Key, &t.Value, &expires)
		t.ExpiresAt = instant(expires)
		return t, err
	}
	token, err := one(ctx, s, "token", key, read, "SELECT name, value, expires_at FROM stb_tokens WHERE name = $1")
	if err == nil && !now.Before(token.ExpiresAt) {
		return store.Token{}, notFound("token", key)
	}
	return token, err
}

func (s *sqlStore) DeleteToken(ctx context.Context, key string) error {
	return s.change(ctx, nil, "DELETE FROM stb_tokens WHERE name = $1", key)
}

// Package lock holds a target's lock around a change, and cleans up after an
// owner that could not: it is the one way in which a lock is ever let go.
package lock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// Warehouse is what locking needs of the warehouse.
type Warehouse interface {
	warehouse.Catalog
	warehouse.Executor
	warehouse.Locker
}

// Target is the lock of one database.
type Target struct {
	Warehouse Warehouse
	Database  string
}

// HeldError says who holds a lock that was wanted.
type HeldError struct {
	Database string
	Owner    warehouse.Owner
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("the database %s is locked by %s. Wait for it to finish or, if that process is gone, run `stb unlock %s`",
		e.Database, Describe(e.Owner), e.Owner.ID)
}

// Describe names an owner for people.
func Describe(owner warehouse.Owner) string {
	return fmt.Sprintf("%s (%s, run by %s on %s as process %d) since %s",
		owner.ID, owner.Command, owner.User, owner.Host, owner.PID, owner.Since.UTC().Format(time.RFC3339))
}

// Scratch returns the name of one of an owner's temporary relations.
func (t Target) Scratch(owner, purpose string) warehouse.Name {
	return warehouse.Name{Database: t.Database, Name: warehouse.MetadataPrefix + "tmp_" + owner + "_" + purpose}
}

// State is the state of a lock, as it is reported.
type State struct {
	Locked   bool      `json:"locked"`
	Owner    string    `json:"owner"` // empty if it is free
	Database string    `json:"database"`
	Command  string    `json:"command,omitempty"`
	User     string    `json:"user,omitempty"`
	Host     string    `json:"host,omitempty"`
	PID      int       `json:"pid,omitempty"`
	Since    time.Time `json:"since,omitzero"`
}

// State says who holds the lock.
func (t Target) State(ctx context.Context) (State, error) {
	o, err := t.Warehouse.Holder(ctx, t.Database)
	if err != nil || o == nil {
		return State{Database: t.Database}, err
	}
	return State{Locked: true, Owner: o.ID, Database: t.Database, Command: o.Command, User: o.User, Host: o.Host, PID: o.PID, Since: o.Since}, nil
}

// CheckFree gives a *HeldError if the lock is held.
func (t Target) CheckFree(ctx context.Context) error {
	holder, err := t.Warehouse.Holder(ctx, t.Database)
	if err != nil {
		return err
	}
	if holder != nil {
		return &HeldError{Database: t.Database, Owner: *holder}
	}
	return nil
}

// Hold runs work under the lock. However work ends, the lock is released unless
// something of the owner's may still be running, which the error then says.
func (t Target) Hold(ctx context.Context, owner warehouse.Owner, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A claim that is cut short may still have taken effect, so none is.
	lasting := context.WithoutCancel(ctx)
	if err := t.Warehouse.Claim(lasting, t.Database, owner); err != nil {
		return t.explainClaim(lasting, owner.ID, err)
	}
	err := work()
	if err == nil && t.Warehouse.Release(lasting, t.Database, owner.ID) == nil {
		return nil
	}
	if _, failure := t.Recover(lasting, owner.ID); failure != nil && !errors.Is(failure, ErrFree) {
		return errors.Join(err, fmt.Errorf("the lock was not released: %w. Run `stb unlock %s`", failure, owner.ID))
	}
	return err
}

// explainClaim finds out why a claim failed, and undoes one whose answer was lost.
func (t Target) explainClaim(ctx context.Context, owner string, failure error) error {
	held, ok := errors.AsType[*HeldError](t.CheckFree(ctx))
	switch {
	case ok && held.Owner.ID != owner:
		return held
	case ok:
		failure = errors.Join(failure, t.Warehouse.Release(ctx, t.Database, owner))
	case fault.CodeOf(failure) == fault.Conflict:
		return fault.New(fault.Conflict, "the database %s was locked a moment ago; run the command again", t.Database)
	}
	return fmt.Errorf("take the lock: %w", failure)
}

// ErrFree is the error of recovering a lock that nobody holds.
var ErrFree = errors.New("the target is not locked")

// Recovery says what had to be cleaned up.
type Recovery struct {
	Resumed []string `json:"resumed"` // consumers
	Removed []string `json:"removed"` // temporary relations
}

// Recover stops an owner's queries, resumes the sources that it paused, removes
// its temporary relations and releases its lock. It can be repeated.
func (t Target) Recover(ctx context.Context, owner string) (Recovery, error) {
	recovery := Recovery{Resumed: []string{}, Removed: []string{}}
	holder, err := t.Warehouse.Holder(ctx, t.Database)
	switch {
	case err != nil:
		return recovery, err
	case holder == nil:
		return recovery, ErrFree
	case holder.ID != owner:
		return recovery, fmt.Errorf("the lock belongs to %s, not to %s", Describe(*holder), owner)
	}
	if err := t.Warehouse.Halt(ctx, owner); err != nil {
		return recovery, fmt.Errorf("stop the owner's queries: %w", err)
	}
	snapshot, err := t.Warehouse.Snapshot(ctx, t.Database, nil)
	if err != nil {
		return recovery, fmt.Errorf("look for temporary relations: %w", err)
	}
	for _, op := range t.cleanUp(owner, snapshot) {
		if _, err := t.Warehouse.Execute(ctx, owner, op, nil); err != nil {
			return recovery, fmt.Errorf("clean up: %w", err)
		}
		switch op := op.(type) {
		case warehouse.Resume:
			recovery.Resumed = append(recovery.Resumed, op.Consumer.Name)
		case warehouse.Drop:
			recovery.Removed = append(recovery.Removed, op.Name.Name)
		}
	}
	return recovery, t.Warehouse.Release(ctx, t.Database, owner)
}

// cleanUp lists the ops that remove an owner's leftovers. Views go first, and
// their tables only when that cannot fail the inserts that use them.
func (t Target) cleanUp(owner string, snapshot warehouse.Snapshot) []warehouse.Op {
	prefix := t.Scratch(owner, "")
	var resumes, views, tables []warehouse.Op
	drain := warehouse.Drain{Briefly: true}
	for _, r := range snapshot.Relations {
		// A temporary view may be gone already, so every feed's input is waited at.
		if r.Name.Database == t.Database && !r.Trigger.IsZero() && !slices.Contains(drain.Tables, r.Trigger) {
			drain.Tables = append(drain.Tables, r.Trigger)
		}
		drop := warehouse.Drop{Name: r.Name, Kind: r.Kind}
		switch {
		case r.Name.Database != prefix.Database || !strings.HasPrefix(r.Name.Name, prefix.Name):
		case r.Mark != nil && r.Mark.Role == warehouse.RolePause:
			consumer := warehouse.Name{Database: t.Database, Name: r.Mark.Subject}
			resumes = append(resumes, warehouse.Resume{Consumer: consumer, Record: r.Name})
		case r.Kind == warehouse.KindMaterializedView:
			views = append(views, drop)
		default:
			tables, drain.Tables = append(tables, drop), append(drain.Tables, r.Name)
		}
	}
	if len(tables) == 0 {
		return slices.Concat(resumes, views)
	}
	return slices.Concat(resumes, views, []warehouse.Op{drain}, tables)
}

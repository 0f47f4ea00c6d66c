package clickhouse

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// storedOwner is the comment of the lock table, whose existence is the lock.
type storedOwner struct {
	Format  int    `json:"stb"`
	ID      string `json:"owner"`
	Command string `json:"command"`
	User    string `json:"user"`
	Host    string `json:"host"`
	PID     int    `json:"pid"`
}

func lockTable(database, suffix string) warehouse.Name {
	return warehouse.Name{Database: database, Name: warehouse.MetadataPrefix + "lock" + suffix}
}

func ownerComment(o warehouse.Owner) string {
	return comment(storedOwner{Format: 1, ID: o.ID, Command: o.Command, User: o.User, Host: o.Host, PID: o.PID})
}

// Claim implements warehouse.Locker.
func (s *server) Claim(ctx context.Context, database string, owner warehouse.Owner) error {
	databases, err := s.databases(ctx)
	if err != nil {
		return err
	}
	statements := []string{createToken(lockTable(database, ""), ownerComment(owner))}
	if !slices.Contains(databases, database) { // asked first, since even IF NOT EXISTS needs the grant
		statements = slices.Insert(statements, 0, "CREATE DATABASE IF NOT EXISTS "+identifier(database))
	}
	return s.execAll(ctx, statement{owner: owner.ID}, statements...)
}

// Holder implements warehouse.Locker.
func (s *server) Holder(ctx context.Context, database string) (*warehouse.Owner, error) {
	return s.ownerOf(ctx, lockTable(database, ""))
}

func (s *server) ownerOf(ctx context.Context, table warehouse.Name) (*warehouse.Owner, error) {
	sql := "SELECT comment, metadata_modification_time FROM system.tables WHERE database = " +
		literal(table.Database) + " AND name = " + literal(table.Name)
	var owner *warehouse.Owner
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var text string
		owner = new(warehouse.Owner)
		if err := rows.Scan(&text, &owner.Since); err != nil {
			return err
		}
		var stored storedOwner
		if json.Unmarshal([]byte(text), &stored) != nil || stored.ID == "" {
			return fault.New(fault.Conflict, "%s exists but names no owner; drop it if no stb is running", table)
		}
		*owner = warehouse.Owner{ID: stored.ID, Command: stored.Command, User: stored.User, Host: stored.Host, PID: stored.PID, Since: owner.Since.UTC()}
		return nil
	})
	return owner, err
}

// Release implements warehouse.Locker.
//
// Reading the owner and then dropping the table could drop a lock that changed
// hands in between. So the lock is exchanged for a stand-in, which keeps the
// name taken while the real one is examined in private. The stand-in then leaves
// in one RENAME with the examined table, which only one releaser can have.
func (s *server) Release(ctx context.Context, database, owner string) error {
	lock, private := lockTable(database, ""), lockTable(database, "_"+owner)
	notHeld := fault.New(fault.Conflict, "the lock of %s is not held by %s", database, owner)
	holder, err := s.ownerOf(ctx, lock)
	if err != nil {
		return err
	}
	if holder == nil || holder.ID != owner {
		return notHeld
	}
	st := statement{owner: owner}
	standIn := strings.Replace(createToken(private, ownerComment(*holder)), "TABLE", "TABLE IF NOT EXISTS", 1)
	exchange := "EXCHANGE TABLES " + lock.String() + " AND " + private.String()
	dropPrivate := drop(private, warehouse.KindTable)
	if err := s.execAll(ctx, st, standIn, exchange); fault.CodeOf(err) == fault.NotFound {
		return errors.Join(notHeld, s.execAll(ctx, st, dropPrivate))
	} else if err != nil {
		return err
	}
	taken, err := s.ownerOf(ctx, private)
	if err != nil {
		return err
	}
	if taken != nil && taken.ID != owner {
		return errors.Join(notHeld, s.execAll(ctx, st, exchange, dropPrivate))
	}
	unique := "_" + owner + "_" + uuid.NewString()[:8]
	first, second := lockTable(database, unique+"_a"), lockTable(database, unique+"_b")
	err = s.execAll(ctx, st,
		"RENAME TABLE "+private.String()+" TO "+first.String()+", "+lock.String()+" TO "+second.String(),
		"DROP TABLE "+first.String()+", "+second.String())
	if fault.CodeOf(err) == fault.NotFound {
		return notHeld
	}
	return err
}

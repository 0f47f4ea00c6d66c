package accounts

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/store"
)

// Identity is who is asking, as the store says at this moment.
type Identity struct {
	Name string `json:"name"`
	// MayChange is false for a viewer.
	MayChange bool `json:"may_change"`
}

var (
	// ErrUnknownCaller is the error of a wrong name or password, and of a session that has ended.
	ErrUnknownCaller = errors.New("the name or password is wrong, or the session has ended")
	// ErrThrottled is the error of one attempt too many.
	ErrThrottled = errors.New("there were too many attempts to log in; try again in a minute")
)

// Identify reads the account of someone whom another party vouches for.
func (d Directory) Identify(ctx context.Context, name string) (Identity, error) {
	account, err := d.Store.Account(ctx, name)
	switch {
	case fault.CodeOf(err) == fault.NotFound:
		return Identity{}, fault.New(fault.Denied, "%s has no account. An admin can add one with `stb admin user add`", name)
	case err == nil && !account.Active:
		return Identity{}, fault.New(fault.Denied, "the account %s is disabled", name)
	}
	return identityOf(account), err
}

// IdentifyLocal is Identify for the operating system's user, who needs no account, as on
// the command line. An account that there is, and that is no active admin's, only reads.
func (d Directory) IdentifyLocal(ctx context.Context) Identity {
	account, err := d.Store.Account(ctx, d.Actor)
	return Identity{Name: d.Actor, MayChange: err != nil || account.IsAdmin()}
}

func identityOf(account store.Account) Identity {
	return Identity{Name: account.Name, MayChange: account.IsAdmin()}
}

// Failed attempts count for a minute, against the name and against the address.
const (
	attemptLife        = time.Minute
	attemptsPerName    = 5
	attemptsPerAddress = 20
)

// Authenticate checks a password that came from an address.
func (d Directory) Authenticate(ctx context.Context, name, password, address string) (Identity, error) {
	account, err := d.authenticate(ctx, name, password, address)
	return identityOf(account), err
}

func (d Directory) authenticate(ctx context.Context, name, password, address string) (store.Account, error) {
	ofAddress, err := d.countAttempt(ctx, "address/"+address, attemptsPerAddress)
	if err != nil {
		return store.Account{}, err
	}
	ofName, err := d.countAttempt(ctx, "name/"+name, attemptsPerName)
	if err != nil {
		return store.Account{}, err
	}
	var account store.Account
	if isValidName(name) {
		if account, err = d.Store.Account(ctx, name); err != nil && fault.CodeOf(err) != fault.NotFound {
			return store.Account{}, err
		}
	}
	if !verifyPassword(password, account.PasswordHash) || !account.Active {
		return store.Account{}, ErrUnknownCaller
	}
	return account, errors.Join(d.Store.DeleteToken(ctx, ofAddress), d.Store.DeleteToken(ctx, ofName))
}

// countAttempt takes one of so many places before the password is looked at, so
// that attempts which race, on any servers, cannot exceed the limit.
func (d Directory) countAttempt(ctx context.Context, against string, limit int) (key string, _ error) {
	now := d.Now()
	for place := range limit {
		key = fmt.Sprint("attempt/", digest(against), "/", place)
		if err := d.Store.AddToken(ctx, store.Token{Key: key, ExpiresAt: now.Add(attemptLife)}, now); fault.CodeOf(err) != fault.Conflict {
			return key, err
		}
	}
	return "", ErrThrottled
}

// SessionLife is how long a login lasts.
const SessionLife = 12 * time.Hour

// LogIn checks a password and returns the secret of a new session. The store keeps only its digest.
func (d Directory) LogIn(ctx context.Context, name, password, address string) (secret string, _ error) {
	account, err := d.authenticate(ctx, name, password, address)
	if err != nil {
		return "", err
	}
	random := make([]byte, 32)
	if _, err := io.ReadFull(d.Random, random); err != nil {
		return "", fmt.Errorf("make a session: %w", err)
	}
	secret, now := base64.RawURLEncoding.EncodeToString(random), d.Now()
	return secret, d.Store.AddToken(ctx, store.Token{Key: sessionKey(secret), Value: sessionValue(account), ExpiresAt: now.Add(SessionLife)}, now)
}

// Resume returns the owner of a session. It ends when its account is disabled or gets another password.
func (d Directory) Resume(ctx context.Context, secret string) (Identity, error) {
	var account store.Account
	session, err := d.Store.Token(ctx, sessionKey(secret), d.Now())
	if err == nil {
		_, name, _ := strings.Cut(session.Value, " ")
		account, err = d.Store.Account(ctx, name)
	}
	if fault.CodeOf(err) == fault.NotFound || err == nil && (!account.Active || session.Value != sessionValue(account)) {
		return Identity{}, ErrUnknownCaller
	}
	return identityOf(account), err
}

// LogOut ends a session, if there is one.
func (d Directory) LogOut(ctx context.Context, secret string) error {
	return d.Store.DeleteToken(ctx, sessionKey(secret))
}

func sessionKey(secret string) string { return "session/" + digest(secret) }

func sessionValue(account store.Account) string {
	return digest(account.PasswordHash) + " " + account.Name
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

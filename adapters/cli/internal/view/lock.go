package view

import (
	"fmt"
	"time"

	"github.com/streambuild/stb/core"
)

// Lock says who holds a target's lock.
type Lock core.Lock

func (l Lock) document() any { return core.Lock(l) }

func (l Lock) write(p *page) {
	if !l.Locked {
		p.line(plain("The database " + l.Database + " is not locked."))
		return
	}
	p.line(caution("The database " + l.Database + " is locked."))
	p.table("  ", [][]span{
		{faint("owner"), strong(l.Owner)},
		{faint("command"), plain(l.Command)},
		{faint("run by"), plain(fmt.Sprintf("%s on %s, process %d", l.User, l.Host, l.PID))},
		{faint("since"), plain(l.Since.UTC().Format(time.RFC3339))},
	})
	p.line(plain("If that process is gone, run: "), strong(shellLine([]string{"stb", "unlock", l.Owner})))
}

// Unlocked says what it took to recover an owner's lock.
type Unlocked struct {
	Owner    string
	Recovery core.Recovery
}

func (u Unlocked) document() any {
	return struct {
		Locked   bool   `json:"locked"`
		Owner    string `json:"owner"` // of the lock as it now is: nobody
		Released string `json:"released"`
		core.Recovery
	}{Released: u.Owner, Recovery: u.Recovery}
}

func (u Unlocked) write(p *page) {
	p.line(good("Released the lock of " + u.Owner + "."))
	for _, consumer := range u.Recovery.Resumed {
		p.line(faint("  resumed  "), plain(consumer))
	}
	for _, relation := range u.Recovery.Removed {
		p.line(faint("  removed  "), plain(relation))
	}
	p.diagnostics(u.Recovery.Warnings)
}

// UnlockRefused is a failure to recover a lock, with the lock as it stays.
type UnlockRefused struct {
	core.Lock
	Failure
}

func (u UnlockRefused) document() any { return u }

func (u UnlockRefused) write(p *page) { Lock(u.Lock).write(p) }

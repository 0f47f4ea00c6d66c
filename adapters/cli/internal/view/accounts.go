package view

import "github.com/streambuild/stb/core"

// Account is an account that has just been added or changed.
type Account core.Account

func (v Account) document() any { return core.Account(v) }

func (v Account) write(p *page) { Accounts{core.Account(v)}.write(p) }

// Accounts is a list of accounts.
type Accounts []core.Account

func (v Accounts) document() any { return []core.Account(v) }

func (v Accounts) write(p *page) {
	if len(v) == 0 {
		p.line(plain("There is no account yet. Add one with `stb admin user add NAME --role admin`."))
	}
	var rows [][]span
	for _, account := range v {
		row := []span{strong(account.Name), plain(string(account.Role)), good("active"), {}}
		if !account.Active {
			row[2] = bad("disabled")
		}
		if !account.HasPassword {
			row[3] = faint("no password")
		}
		rows = append(rows, row)
	}
	p.table("", rows)
}

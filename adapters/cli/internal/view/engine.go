package view

// Engine is the state of the embedded ClickHouse. Only its JSON form has the password.
type Engine struct {
	Running     bool   `json:"running"`
	Address     string `json:"address"`
	HTTPAddress string `json:"http_address"`
	Username    string `json:"username"`
	Password    string `json:"password"`
}

func (e Engine) document() any { return e }

func (e Engine) write(p *page) {
	if !e.Running {
		p.line(plain("The embedded ClickHouse is stopped."))
		return
	}
	p.line(good("The embedded ClickHouse is running."))
	p.table("  ", [][]span{
		{faint("native"), plain(e.Address)},
		{faint("HTTP"), plain(e.HTTPAddress)},
		{faint("username"), plain(e.Username)},
		{faint("password"), plain("shown by `stb engine status --json`")},
	})
}

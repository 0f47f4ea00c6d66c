package view

import "github.com/streambuild/stb/schema"

// Validation is the verdict on a project that passed. One that did not is a Failure.
type Validation struct {
	Warnings schema.Diagnostics
}

func (v Validation) document() any {
	return struct {
		Valid       bool               `json:"valid"`
		Diagnostics schema.Diagnostics `json:"diagnostics"`
	}{true, v.Warnings}
}

func (v Validation) write(p *page) {
	p.diagnostics(v.Warnings)
	p.gap()
	if len(v.Warnings) == 0 {
		p.line(good("The project is valid."))
		return
	}
	p.line(good("The project is valid"), plain(", with "+count(len(v.Warnings), "warning")+"."))
}

// Formatting lists the files that were not in the canonical layout.
type Formatting struct {
	Files   []string `json:"files"`
	Written bool     `json:"written"` // false under --check
}

func (f Formatting) document() any { return f }

func (f Formatting) write(p *page) {
	for _, file := range f.Files {
		p.line(plain(file))
	}
}

// Started is a starter project that has just been written.
type Started struct {
	Dir   string   `json:"dir"`
	Files []string `json:"files"`
}

func (s Started) document() any { return s }

func (s Started) write(p *page) {
	for _, file := range s.Files {
		p.line(good("+ " + file))
	}
	next := "stb apply"
	if s.Dir != "." {
		next = "cd " + ShellWord(s.Dir) + " && " + next
	}
	p.line(plain("Next, build its tables: "), strong(next))
}

// Serving says where `stb dev` is listening.
type Serving struct {
	URL  string `json:"url"`
	Auth string `json:"auth"`
}

func (s Serving) document() any { return s }

func (s Serving) write(p *page) {
	p.line(plain("Serving at "), strong(s.URL), plain(" with --auth "+s.Auth+". Ctrl-C stops it."))
}

package view

import "fmt"

// Plugin is an installed plugin.
type Plugin struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Version string `json:"version"`
	Summary string `json:"summary"`
	Path    string `json:"path"`
	Error   string `json:"error,omitempty"` // why it does not start
}

// Plugins is the list of installed plugins.
type Plugins []Plugin

func (list Plugins) document() any { return append([]Plugin{}, list...) }

func (list Plugins) write(p *page) {
	if len(list) == 0 {
		p.line(plain("No plugin is installed beside stb or in the folders of STB_PLUGIN_PATH."))
		return
	}
	rows := [][]span{{strong("KIND"), strong("NAME"), strong("VERSION"), strong("PATH"), strong("ABOUT")}}
	for _, plugin := range list {
		about := plain(plugin.Summary)
		if plugin.Error != "" {
			about = bad(plugin.Error)
		}
		rows = append(rows, []span{plain(plugin.Kind), plain(plugin.Name), plain(plugin.Version), faint(plugin.Path), about})
	}
	p.table("", rows)
}

// Version says which build of stb this is.
type Version struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (v Version) document() any { return v }

func (v Version) write(p *page) {
	p.line(plain(fmt.Sprintf("stb %s (%s, %s)", v.Version, v.Go, v.Platform)))
}

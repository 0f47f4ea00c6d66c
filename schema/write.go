package schema

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Draft is declarations that are to be written as a file.
type Draft struct {
	Sources  []*Source // adopted ones
	Pipeline string
	Models   []*Model
	// KindOf returns "source", "model" or "view" for the name in a reference.
	KindOf func(name string) string
}

// HCL returns the file, in the canonical layout.
func (d Draft) HCL() []byte {
	w := new(writer)
	for _, source := range d.Sources {
		w.block(kindSource, []string{adoptedKind, source.Name}, func() { w.source(source) })
	}
	if len(d.Models) > 0 {
		w.block("pipeline", []string{d.Pipeline}, func() {
			for _, model := range d.Models {
				w.block(d.KindOf(model.Name), []string{model.Name}, func() { w.model(model, d.KindOf) })
			}
		})
	}
	return []byte(unshield(string(hclwrite.Format([]byte(shield(w.String()))))))
}

// Quote returns text as a string of the language.
func Quote(text string) string {
	return unshield(string(hclwrite.TokensForValue(cty.StringVal(shield(text))).Bytes()))
}

type writer struct{ strings.Builder }

func (w *writer) block(kind string, labels []string, body func()) {
	if text := w.String(); text != "" && !strings.HasSuffix(text, "{\n") {
		w.WriteString("\n")
	}
	w.WriteString(kind)
	for _, label := range labels {
		w.WriteString(" " + Quote(label))
	}
	w.WriteString(" {\n")
	body()
	w.WriteString("}\n")
}

// text writes an attribute, unless it is empty.
func (w *writer) text(name, value string) {
	if value != "" {
		fmt.Fprintf(w, "%s = %s\n", name, Quote(value))
	}
}

func (w *writer) source(s *Source) {
	w.text("description", s.Description)
	w.text("database", s.Database)
	w.text("table", s.Table)
	if r := s.Replay; r != nil {
		w.block("replay", nil, func() {
			w.text("mode", string(r.Mode))
			w.text("partition", r.Partition)
			w.text("offset", r.Offset)
			w.text("cursor", r.Cursor)
			w.text("timestamp", r.Timestamp)
		})
	}
}

func (w *writer) model(m *Model, kindOf func(string) string) {
	w.text("description", m.Description)
	w.text("relation_name", m.RelationName)
	w.text("mv_name", m.FeedName)
	if m.Engine != defaultEngine {
		w.text("engine", m.Engine)
	}
	var keys, settings []string
	for _, key := range m.OrderBy {
		keys = append(keys, Quote(key))
	}
	for _, setting := range m.Settings {
		settings = append(settings, setting.Name+" = "+Quote(setting.Value))
	}
	if keys != nil {
		fmt.Fprintf(w, "order_by = [%s]\n", strings.Join(keys, ", "))
	}
	w.text("partition_by", m.PartitionBy)
	w.text("ttl", m.TTL)
	if settings != nil {
		fmt.Fprintf(w, "settings = { %s }\n", strings.Join(settings, ", "))
	}
	w.query(m.SQL, kindOf)
	for _, c := range m.Columns {
		w.block("column", []string{c.Name}, func() {
			w.text("type", c.Type)
			w.text("codec", c.Codec)
			w.text("comment", c.Comment)
		})
	}
	for _, index := range m.Indexes {
		w.block("index", []string{index.Name}, func() {
			w.text("expression", index.Expression)
			w.text("type", index.Type)
			fmt.Fprintf(w, "granularity = %d\n", max(1, index.Granularity))
		})
	}
}

// query writes a heredoc. No literal of the SQL may span lines, since it is indented.
func (w *writer) query(sql SQL, kindOf func(string) string) {
	var text string
	for _, part := range sql.Parts {
		switch r := part.Reference; {
		case r == nil:
			text += strings.NewReplacer("${", "$${", "%{", "%%{").Replace(part.Text)
		case r.Use == UseBare:
			text += fmt.Sprintf("${%s.%s}", kindOf(r.Name), r.Name)
		default:
			text += fmt.Sprintf("${reference(%s.%s)}", kindOf(r.Name), r.Name)
		}
	}
	mark := "SQL"
	for strings.Contains(text, mark) {
		mark += "_"
	}
	const indent = "\n      "
	fmt.Fprintf(w, "sql = <<-%s%s%s\n    %[1]s\n", mark, indent, strings.ReplaceAll(strings.TrimSpace(text), "\n", indent))
}

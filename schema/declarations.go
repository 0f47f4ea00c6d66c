// Package schema is stb's project language: files in, declarations and
// diagnostics out. It knows what may be written and what each name refers to;
// what the declarations mean for a warehouse is the core's business.
//
// The language is a promise. This Go API serves stb's own packages and is not.
package schema

import "time"

// Project is everything declared in a project's files, evaluated for one target.
// Its lists are in the order of file name and line.
type Project struct {
	Name      string
	Target    Target
	Targets   []string
	Sources   []*Source
	Pipelines []*Pipeline
	Models    []*Model // views too
	Audits    []*Audit
	Tests     []*Test
	// Fingerprint is a digest of the text of every HCL file. A sql_file is in its model's SQL.
	Fingerprint string
}

// Target is the selected target, with the local override applied.
type Target struct {
	Name     string
	Database string
	// Production is the `production` attribute of the committed files.
	Production bool
	Warehouse  *PluginBlock // nil for the embedded engine
	Store      *PluginBlock // nil for the project's own SQLite store
	Location   Location
}

// Source is a managed source if Plugin is set, and otherwise an adopted table.
type Source struct {
	Name        string
	Description string
	Plugin      *PluginBlock
	TTL         string
	Database    string // of an adopted table; the target's unless written
	Table       string
	Replay      *Replay // never nil for a managed source
	Locations   Locations
}

// ReplayMode says what orders a source's rows.
type ReplayMode string

// The replay modes.
const (
	ReplayOffsets   ReplayMode = "offsets"
	ReplayCursor    ReplayMode = "cursor"
	ReplayTimestamp ReplayMode = "timestamp"
	ReplayLandedAt  ReplayMode = "landed_at"
)

// Replay is a source's replay block. Only adopted tables name columns.
type Replay struct {
	Mode      ReplayMode
	Partition string
	Offset    string
	Cursor    string
	Timestamp string
	Locations Locations
}

// Pipeline is a named group of models and views.
type Pipeline struct {
	Name        string
	Description string
	Location    Location
}

// Model is a model or, if IsView, a view, which has no storage attributes.
type Model struct {
	Name           string
	Pipeline       string
	IsView         bool
	Description    string
	RelationName   string // empty unless written
	FeedName       string // of its materialized view; empty unless written
	IgnoreLints    []string
	SQL            SQL
	Engine         string // "MergeTree" unless written
	OrderBy        []string
	PartitionBy    string
	TTL            string
	Settings       []Setting // sorted by name
	ReplaySettings []Setting // sorted by name
	Columns        []Column
	Indexes        []Index
	Locations      Locations
}

// Setting is one entry of a settings map. A bool is "1" or "0".
type Setting struct {
	Name  string
	Value string
}

// Column refines one column of a model's result.
type Column struct {
	Name     string
	Type     string
	Codec    string
	Comment  string
	Location Location
}

// Index is a data-skipping index.
type Index struct {
	Name        string
	Expression  string
	Type        string
	Granularity int64
}

// Severity says whether a finding fails the command.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Audit is an audit block. All but its severity, schedule and description is its plugin's.
type Audit struct {
	Name        string
	Description string
	Severity    Severity
	// Every, if not zero, is how often `stb dev` runs it.
	Every    time.Duration
	Plugin   *PluginBlock
	Location Location
}

// SQL is an author's query, cut at its references.
type SQL struct {
	Parts    []Part
	Location Location
	text     excerpt
}

// Part is a reference if Reference is set, and text otherwise.
type Part struct {
	Text      string
	Reference *Reference
}

// Reference is a use of a declared source, model or view.
type Reference struct {
	Name     string
	Use      Use
	Location Location
}

// Use says how a reference was written.
type Use int

// The ways to write a reference.
const (
	UseBare      Use = iota // ${model.x}
	UseReference            // ${reference(model.x)}
	UseMutable              // ${mutable(model.x)}
)

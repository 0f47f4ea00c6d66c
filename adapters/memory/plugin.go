package memory

import (
	"context"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

// version is that of the plugins and of the server.
const version = "memory"

// Warehouse returns the stand-in for "clickhouse". Another name is a fault.NotFound.
func (w *World) Warehouse(_ context.Context, name string) (plugin.Plugin[warehouse.Warehouse], error) {
	return standIn[warehouse.Warehouse]{
		port{w, plugin.KindWarehouse}, "clickhouse", warehouseSchema, newWarehouse,
	}.named(name)
}

// Source returns the stand-in for "kafka" or "file". The latter reads no file, but
// the topic that is named like its first path. Another name is a fault.NotFound.
func (w *World) Source(_ context.Context, name string) (plugin.Plugin[source.Source], error) {
	if name == "file" {
		return standIn[source.Source]{port{w, plugin.KindSource}, name, fileSchema, newFileSource}, nil
	}
	return standIn[source.Source]{port{w, plugin.KindSource}, "kafka", sourceSchema, newSource}.named(name)
}

// Audit returns the stand-in for "sql". Another name is a fault.NotFound.
func (w *World) Audit(_ context.Context, name string) (plugin.Plugin[audit.Audit], error) {
	return standIn[audit.Audit]{port{w, plugin.KindAudit}, "sql", auditSchema, newAudit}.named(name)
}

// Store returns the stand-in for "sqlite" or "postgres", which share one store.
// Another name is a fault.NotFound.
func (w *World) Store(_ context.Context, name string) (plugin.Plugin[store.Store], error) {
	if name == "postgres" {
		return standIn[store.Store]{port{w, plugin.KindStore}, name, postgresSchema, newStore}, nil
	}
	return standIn[store.Store]{port{w, plugin.KindStore}, "sqlite", sqliteSchema, newStore}.named(name)
}

// standIn is a plugin of any kind.
type standIn[T plugin.Instance] struct {
	port      port
	name      string
	schema    func() plugin.Schema
	configure func(port, plugin.Config) (T, error)
}

func (s standIn[T]) named(name string) (plugin.Plugin[T], error) {
	if name != s.name {
		return nil, fault.New(fault.NotFound, "there is no %s plugin %q in memory, only %q", s.port.kind, name, s.name)
	}
	return s, nil
}

func (s standIn[T]) Identify(context.Context) (plugin.Identity, error) {
	return plugin.Identity{
		Kind: s.port.kind, Name: s.name, Version: version, Summary: "An in-memory stand-in, for tests",
	}, nil
}

func (s standIn[T]) Describe(context.Context) (plugin.Schema, error) { return s.schema(), nil }

func (s standIn[T]) Configure(_ context.Context, config plugin.Config) (T, error) {
	return s.configure(s.port, config)
}

func invalid(attribute, message string) error {
	return fault.New(fault.Invalid, "%s", message).At(attribute)
}

// Package ports is the root of the interfaces through which stb's core reaches
// the world, and of the plain values that cross them.
//
// Each port has a package of its own: warehouse, source, audit and store. They share
// plugin (configuration), fault (errors) and sqltext (SQL as text). porttest
// holds one contract suite a port. Nothing here does input or output.
package ports

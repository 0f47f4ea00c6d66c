// Package boundaries holds the architecture's rules about what may depend on
// what, as tests that read the whole repository. It has no other code.
package boundaries

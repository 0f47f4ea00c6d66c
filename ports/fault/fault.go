// Package fault classifies the errors that cross a port, so that the core can
// act on them whichever adapter or process they came from.
package fault

import (
	"errors"
	"fmt"
)

// Code is the class of an error.
type Code int

// The classes. An error with no class is Unknown.
const (
	Unknown     Code = iota
	Invalid          // the configuration or the request is wrong
	Unreachable      // the other side did not answer, or the connection broke
	Denied           // the credentials or their grants were refused
	NotFound         // the thing named does not exist
	Conflict         // the thing exists already, or belongs to someone else
	Rejected         // the other side understood a statement and refused or failed it
	Unsupported      // the adapter or its server cannot do this at all
)

// Error is an error with a class. Its message is written for people.
type Error struct {
	Code    Code
	Message string
	// Attribute names the setting at fault, as "topic" or "sasl.password", so
	// that the message can point at its line. It may be empty.
	Attribute string
}

// New returns an error of the given class.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At returns a copy of e that blames the given attribute.
func (e *Error) At(attribute string) *Error {
	blamed := *e
	blamed.Attribute = attribute
	return &blamed
}

func (e *Error) Error() string { return e.Message }

// CodeOf returns the class of the first *Error in err's chain.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Unknown
}

// AttributeOf returns the attribute that the first *Error in err's chain blames.
func AttributeOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Attribute
	}
	return ""
}

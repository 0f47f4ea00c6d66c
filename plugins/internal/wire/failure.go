package wire

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streambuild/stb/ports/fault"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeError keeps err's whole message, its class, the attribute that it
// blames, and whether a context ended it.
func EncodeError(err error) *pb.Failure {
	m := &pb.Failure{
		Code:      pb.FailureCode(fault.CodeOf(err)),
		Message:   []byte(err.Error()),
		Attribute: []byte(fault.AttributeOf(err)),
	}
	switch {
	case errors.Is(err, context.Canceled):
		m.Interruption = pb.Interruption_INTERRUPTION_CANCELED
	case errors.Is(err, context.DeadlineExceeded):
		m.Interruption = pb.Interruption_INTERRUPTION_TIMED_OUT
	}
	return m
}

// DecodeError is the inverse of EncodeError.
func DecodeError(m *pb.Failure) error {
	err := &fault.Error{Code: fault.Code(m.GetCode()), Message: string(m.GetMessage()), Attribute: string(m.GetAttribute())}
	switch m.GetInterruption() {
	case pb.Interruption_INTERRUPTION_CANCELED:
		return Interrupted(err, context.Canceled)
	case pb.Interruption_INTERRUPTION_TIMED_OUT:
		return Interrupted(err, context.DeadlineExceeded)
	default:
		return err
	}
}

// Interrupted returns an error that reads like err and also matches cause, the
// error of a context.
func Interrupted(err, cause error) error { return interruptedError{err, cause} }

type interruptedError struct{ err, cause error }

func (e interruptedError) Error() string   { return e.err.Error() }
func (e interruptedError) Unwrap() []error { return []error{e.err, e.cause} }

// Status returns the gRPC error that carries err to the host.
func Status(err error) error {
	carrier, marshalErr := status.New(codes.Unknown, "the call failed").WithDetails(EncodeError(err))
	if marshalErr != nil {
		return marshalErr
	}
	return carrier.Err()
}

// FailureOf returns what Status put into a gRPC error. It returns nil if the
// error is gRPC's own.
func FailureOf(err error) *pb.Failure {
	for _, detail := range status.Convert(err).Details() {
		if failure, ok := detail.(*pb.Failure); ok {
			return failure
		}
	}
	return nil
}

// Package wire maps the values of the ports to the messages of the protocol and
// back, and holds the few constants that host and plugin must agree on.
//
// Every Decode function accepts nil, which gives the zero value.
package wire

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// Each converts every element of a list. An empty list gives nil.
func Each[From, To any](list []From, convert func(From) To) []To {
	if len(list) == 0 {
		return nil
	}
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

// EncodeOptional encodes a value that may be absent.
func EncodeOptional[Value, Message any](value *Value, encode func(Value) *Message) *Message {
	if value == nil {
		return nil
	}
	return encode(*value)
}

// DecodeOptional decodes a message that may be absent.
func DecodeOptional[Message, Value any](message *Message, decode func(*Message) Value) *Value {
	if message == nil {
		return nil
	}
	return new(decode(message))
}

// EncodeTime leaves the zero time unset.
func EncodeTime(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

// DecodeTime returns the instant in UTC.
func DecodeTime(m *timestamppb.Timestamp) time.Time {
	if m == nil {
		return time.Time{}
	}
	return m.AsTime()
}

func encodeTexts(texts []string) [][]byte {
	return Each(texts, func(text string) []byte { return []byte(text) })
}

func decodeTexts(texts [][]byte) []string {
	return Each(texts, func(text []byte) string { return string(text) })
}

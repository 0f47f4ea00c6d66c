package wire_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

var allOps = []warehouse.Op{
	warehouse.CreateTable{}, warehouse.Rehearse{}, warehouse.CreateFeed{}, warehouse.CreateView{},
	warehouse.CreateLanding{}, warehouse.CreateConsumer{}, warehouse.CreateLandingFeed{}, warehouse.SetMark{},
	warehouse.Drop{}, warehouse.Truncate{}, warehouse.Pause{}, warehouse.Resume{}, warehouse.Drain{},
	warehouse.OpenBoundary{}, warehouse.SealBoundary{}, warehouse.CaptureBoundary{}, warehouse.CloseBoundary{},
	warehouse.DiscardBoundary{}, warehouse.Replay{}, warehouse.HoldMerges{},
	warehouse.SetTTL{}, warehouse.InsertRows{}, warehouse.Merge{}, warehouse.DropScratch{},
}

var allValues = []plugin.Value{
	plugin.String(""), plugin.Int(0), plugin.Bool(false), plugin.Strings{}, plugin.StringMap{},
	plugin.StringLists{}, plugin.Query{},
}

func TestValuesSurvive(t *testing.T) {
	roundTrip(t, rapid.String(), wire.EncodeIdentity, wire.DecodeIdentity)
	roundTrip(t, rapid.String(), wire.EncodeSchema, wire.DecodeSchema)
	roundTrip(t, anyBytes(), wire.EncodeConfig, wire.DecodeConfig)
	roundTrip(t, anyBytes(), wire.EncodeSnapshot, wire.DecodeSnapshot)
	roundTrip(t, anyBytes(), wire.EncodeHistory, wire.DecodeHistory)
	roundTrip(t, anyBytes(), wire.EncodeProgress, wire.DecodeProgress)
	roundTrip(t, anyBytes(), wire.EncodeOwner, wire.DecodeOwner)
	roundTrip(t, anyBytes(), wire.EncodeAppliedSQL, wire.DecodeAppliedSQL)
	roundTrip(t, anyBytes(), wire.EncodeDelivery, wire.DecodeDelivery)
	roundTrip(t, anyBytes(), wire.EncodeReading, wire.DecodeReading)
	roundTrip(t, anyBytes(), wire.EncodeBatch, wire.DecodeBatch)
	roundTrip(t, anyBytes(), wire.EncodeOwnership, wire.DecodeOwnership)
	roundTrip(t, anyBytes(), wire.EncodeAccount, wire.DecodeAccount)
	roundTrip(t, anyBytes(), wire.EncodeAccountChange, wire.DecodeAccountChange)
	roundTrip(t, anyBytes(), wire.EncodeStoredPlan, wire.DecodeStoredPlan)
	roundTrip(t, anyBytes(), wire.EncodeStoredRun, wire.DecodeStoredRun)
	roundTrip(t, anyBytes(), wire.EncodeToken, wire.DecodeToken)
	roundTrip(t, anyBytes(), wire.EncodeStatements, wire.DecodeStatements)
	roundTrip(t, anyBytes(), wire.EncodeScope, wire.DecodeScope)
	roundTrip(t, anyBytes(), wire.EncodeLanding, wire.DecodeLanding)
	roundTrip(t, anyBytes(), wire.EncodeOffsets, wire.DecodeOffsets)
	roundTrip(t, anyBytes(), wire.EncodeCheck, wire.DecodeCheck)
	roundTrip(t, anyBytes(), wire.EncodeFinding, wire.DecodeFinding)
	roundTrip(t, anyBytes(), wire.EncodeVitals, wire.DecodeVitals)
	roundTrip(t, anyBytes(), wire.EncodeGauge, wire.DecodeGauge)
	roundTrip(t, anyBytes(), wire.EncodePeek, wire.DecodePeek)
	roundTrip(t, anyBytes(), wire.EncodeComparison, wire.DecodeComparison)
	roundTrip(t, anyBytes(), wire.EncodeDifference, wire.DecodeDifference)
	roundTrip(t, anyBytes(), wire.EncodeDefinition, wire.DecodeDefinition)
}

func TestOpsSurvive(t *testing.T) {
	for _, sample := range allOps {
		of := reflect.TypeOf(sample)
		t.Run(of.Name(), rapid.MakeCheck(func(t *rapid.T) {
			want := filler{t, anyBytes()}.make(of, 0).Interface().(warehouse.Op)
			got, err := wire.DecodeOp(transmit(t, wire.EncodeOp(want)))
			if err != nil {
				t.Fatal(err)
			}
			assertSame(t, want, got)
		}))
	}
}

func TestEveryOpAndValueIsTested(t *testing.T) {
	assertSame(t, declared(t, "warehouse", `func \((\w+)\) isOp\(`), typeNames(allOps))
	assertSame(t, declared(t, "plugin", `func \((\w+)\) Type\(`), typeNames(allValues))
}

func TestUnknownOpIsUnsupported(t *testing.T) {
	if _, err := wire.DecodeOp(&pb.Op{}); fault.CodeOf(err) != fault.Unsupported {
		t.Errorf("got %v, want a fault.Unsupported", err)
	}
}

// The mappings convert these by number.
func TestEnumsAgreeWithThePorts(t *testing.T) {
	for code, want := range map[fault.Code]pb.FailureCode{
		fault.Unknown:     pb.FailureCode_FAILURE_CODE_UNSPECIFIED,
		fault.Invalid:     pb.FailureCode_FAILURE_CODE_INVALID,
		fault.Unreachable: pb.FailureCode_FAILURE_CODE_UNREACHABLE,
		fault.Denied:      pb.FailureCode_FAILURE_CODE_DENIED,
		fault.NotFound:    pb.FailureCode_FAILURE_CODE_NOT_FOUND,
		fault.Conflict:    pb.FailureCode_FAILURE_CODE_CONFLICT,
		fault.Rejected:    pb.FailureCode_FAILURE_CODE_REJECTED,
		fault.Unsupported: pb.FailureCode_FAILURE_CODE_UNSUPPORTED,
	} {
		assertSame(t, want, wire.EncodeError(fault.New(code, "")).GetCode())
	}
	for of, want := range map[plugin.Type]pb.AttributeType{
		plugin.TypeString:      pb.AttributeType_ATTRIBUTE_TYPE_STRING,
		plugin.TypeInt:         pb.AttributeType_ATTRIBUTE_TYPE_INT,
		plugin.TypeBool:        pb.AttributeType_ATTRIBUTE_TYPE_BOOL,
		plugin.TypeStrings:     pb.AttributeType_ATTRIBUTE_TYPE_STRINGS,
		plugin.TypeStringMap:   pb.AttributeType_ATTRIBUTE_TYPE_STRING_MAP,
		plugin.TypeStringLists: pb.AttributeType_ATTRIBUTE_TYPE_STRING_LISTS,
		plugin.TypeQuery:       pb.AttributeType_ATTRIBUTE_TYPE_QUERY,
	} {
		schema := wire.EncodeSchema(plugin.Schema{Attributes: []plugin.Attribute{{Type: of}}})
		assertSame(t, want, schema.GetAttributes()[0].GetType())
	}
}

func TestErrorsSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := fault.Code(rapid.IntRange(0, int(fault.Unsupported)).Draw(t, "code"))
		inner := fault.New(code, "%s", anyBytes().Draw(t, "message")).At(anyBytes().Draw(t, "attribute"))
		cause := rapid.SampledFrom([]error{context.Canceled, context.DeadlineExceeded, os.ErrClosed}).Draw(t, "cause")
		want := fmt.Errorf("replaying: %w: %w", inner, cause)

		got := wire.DecodeError(wire.FailureOf(wire.Status(want)))
		assertSame(t, want.Error(), got.Error())
		assertSame(t, code, fault.CodeOf(got))
		assertSame(t, inner.Attribute, fault.AttributeOf(got))
		for _, target := range []error{context.Canceled, context.DeadlineExceeded} {
			assertSame(t, errors.Is(want, target), errors.Is(got, target))
		}
	})
}

func roundTrip[Value any, Message proto.Message](
	t *testing.T, text *rapid.Generator[string], encode func(Value) Message, decode func(Message) Value,
) {
	of := reflect.TypeFor[Value]()
	t.Run(of.String(), rapid.MakeCheck(func(t *rapid.T) {
		want := filler{t, text}.make(of, 0).Interface().(Value)
		assertSame(t, want, decode(transmit(t, encode(want))))

		var absent Message
		var zero Value
		assertSame(t, zero, decode(absent))
	}))
}

func transmit[Message proto.Message](t *rapid.T, sent Message) Message {
	data, err := proto.Marshal(sent)
	if err != nil {
		t.Fatal(err)
	}
	received := sent.ProtoReflect().New().Interface()
	if err := proto.Unmarshal(data, received); err != nil {
		t.Fatal(err)
	}
	return received.(Message)
}

func assertSame[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// declared returns the receivers that pattern finds in a port's source.
func declared(t *testing.T, port, pattern string) []string {
	files, err := filepath.Glob(filepath.Join("../../../ports", port, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
	}
	return slices.Sorted(slices.Values(names))
}

func typeNames[T any](values []T) []string {
	return slices.Sorted(slices.Values(wire.Each(values, func(v T) string { return reflect.TypeOf(v).Name() })))
}

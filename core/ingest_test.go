package core_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
)

func newIngestedSite(t *testing.T) *site {
	s := newSite(t)
	s.CreateTopic("clicks", 1)
	s.write("sources", kafka("clicks", "clicks", `ingest = "stb"`))
	s.pipeline("web", model("seen", from("source.clicks")))
	s.apply(core.Request{})
	return s
}

func (s *site) ingest() error {
	_, err := s.open().Ingest(s.t.Context(), nil, core.IngestOptions{Once: true}, func(core.IngestProgress) {})
	return err
}

func TestIngestLandsEachRecordOnceWhicheverCallFails(t *testing.T) {
	for _, method := range []string{"Bookmarks", "Read", "Land", "Commit"} {
		for _, when := range []memory.Moment{memory.Before, memory.After} {
			t.Run(fmt.Sprint(method, when), func(t *testing.T) {
				s := newIngestedSite(t)
				s.Produce("clicks", memory.Row{Message: "a"}, memory.Row{Message: "b"})
				s.Intercept(func(call memory.Call) memory.Failure {
					if call.Method != method {
						return memory.Failure{}
					}
					s.Intercept(nil)
					return memory.Failure{Err: errBroken, When: when}
				})
				s.must(s.ingest())
				s.holds("raw__clicks", "a", "b")
				s.holds("tbl__seen", "a", "b")
			})
		}
	}
}

func TestAnOvertakenIngesterGoesOnFromTheOthersPlace(t *testing.T) {
	s := newIngestedSite(t)
	s.Produce("clicks", memory.Row{Message: "a"})
	s.before(calls("Land"), func() {
		s.Intercept(nil)
		s.must(s.ingest())
		s.Produce("clicks", memory.Row{Message: "b"})
	})
	s.must(s.ingest())
	s.holds("tbl__seen", "a", "b")
}

func TestIngestOnceGivesUpOnASourceThatStaysAway(t *testing.T) {
	s := newIngestedSite(t)
	s.fail(calls("Read"), memory.Before)
	says(t, fmt.Sprint(s.ingest()), `source "clicks"`, "the connection broke")
	same(t, "the attempts", len(slices.DeleteFunc(s.Calls(), func(c memory.Call) bool { return c.Method != "Read" })), 4)
}

func TestBookmarksOfOneTopicDoNotServeAnother(t *testing.T) {
	s := newIngestedSite(t)
	s.CreateTopic("other", 1)
	s.write("sources", kafka("clicks", "other", `ingest = "stb"`))
	says(t, fmt.Sprint(s.ingest()), "another stream")
	s.refuses(core.Request{}, "source-drift", "another stream")
}

func TestASourcesOwnCancellationIsAFailure(t *testing.T) {
	s := newIngestedSite(t)
	s.Intercept(func(call memory.Call) (failure memory.Failure) {
		if call.Method == "Read" {
			failure.Err = fmt.Errorf("upstream: %w", context.Canceled)
		}
		return failure
	})
	says(t, fmt.Sprint(s.ingest()), `source "clicks": upstream`)
}

func TestASignalEndsAnIngestWhoseSourceHangs(t *testing.T) {
	for _, method := range []string{"Read", "Commit"} {
		s := newIngestedSite(t)
		s.Produce("clicks", memory.Row{Message: "a"})
		s.hurried = true
		ctx, signal := context.WithCancel(t.Context())
		s.before(calls(method), func() { signal(); <-t.Context().Done() })
		if _, err := s.open().Ingest(ctx, nil, core.IngestOptions{}, func(core.IngestProgress) {}); !errors.Is(err, context.Canceled) {
			t.Errorf("with a hung %s: got %v, want the interrupt", method, err)
		}
		signal()
	}
}

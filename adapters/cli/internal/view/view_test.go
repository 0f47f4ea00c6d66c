package view

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streambuild/stb/core"
)

func TestAnyTextIsSafeToShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		if shown := printable(text + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))); !utf8.ValidString(shown) || strings.ContainsFunc(shown, isControl) {
			t.Errorf("printable gave %q", shown)
		}
		var decoded string
		encoded, err := encodeJSON(text, "")
		if err != nil || strings.ContainsFunc(encoded, isControl) || json.Unmarshal([]byte(encoded), &decoded) != nil || decoded != text {
			t.Errorf("encodeJSON gave %q, %v", encoded, err)
		}
	})
}

func TestAShellReadsBackTheCommandLine(t *testing.T) {
	words := []string{"plain", "", "a b", "it's", "$HOME", "*", "~", `a\b`, "--var=x=1,2", "é\n'\x1b1"}
	output, err := exec.Command("bash", "-c", `printf '%s\0' `+shellLine(words)).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(output) != want {
		t.Errorf("got %q, %v; want %q", output, err, want)
	}
}

func TestALogGetsFewLinesOfProgress(t *testing.T) {
	now := time.Unix(1, 0)
	tracker := newTracker(601, true)
	for range 600 {
		step := &core.Step{Action: core.ActionCreate, Relation: "tbl__a"}
		tracker.observe(core.Event{Kind: core.EventStarted, Step: step}, now)
		tracker.observe(core.Event{Kind: core.EventEnded, Step: step}, now)
	}
	replay := &core.Step{Action: core.ActionReplay, Relation: "tbl__a"}
	tracker.observe(core.Event{Kind: core.EventStarted, Step: replay}, now)
	tracker.observe(core.Event{Kind: core.EventAdvanced, Step: replay, Rows: 1e6, Total: 4e6}, now)

	got := append(tracker.due(now.Add(time.Second)), tracker.due(now.Add(10*time.Second))...)
	want := []string{
		"[1/601] Creating tbl__a",
		"[601/601] Replaying into tbl__a",
		"[601/601] Replaying into tbl__a: 1.0M of 4.0M rows, 100.0k/s, 30s left",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

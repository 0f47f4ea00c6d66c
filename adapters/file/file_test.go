package file_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/streambuild/stb/adapters/file"
	"github.com/streambuild/stb/plugins/sdk/sdktest"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

// folder holds files, and remembers how far they have been read.
type folder struct {
	t         *testing.T
	config    plugin.Config
	bookmarks map[int32]source.Bookmark
}

func newFolder(t *testing.T, patterns ...string) *folder {
	config := plugin.Config{Dir: filepath.Join(t.TempDir(), "a [b]*"), Values: map[string]plugin.Value{"paths": plugin.Strings(patterns)}}
	f := &folder{t, config, make(map[int32]source.Bookmark)}
	f.must(os.Mkdir(config.Dir, 0o700))
	return f
}

func (f *folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) path(name string) string { return filepath.Join(f.config.Dir, name) }

func (f *folder) write(name, text string) { f.must(os.WriteFile(f.path(name), []byte(text), 0o600)) }

func (f *folder) append(name, text string) {
	out, err := os.OpenFile(f.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	f.must(err)
	_, err = out.WriteString(text)
	f.must(errors.Join(err, out.Close()))
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a buffer cannot fail
	_ = w.Close()
	return packed.String()
}

func byPartition(a, b source.Bookmark) int { return int(a.Partition - b.Partition) }

// read starts afresh from the bookmarks, and calls after with all messages so far.
func (f *folder) read(ctx context.Context, once bool, after func([]string)) (messages []string, err error) {
	files, err := file.Plugin{}.Configure(ctx, f.config)
	f.must(err)
	err = files.Read(ctx, source.ReadRequest{Once: once, From: slices.SortedFunc(maps.Values(f.bookmarks), byPartition)}, func(batch source.Batch) error {
		for _, r := range batch.Records {
			messages = append(messages, string(r.Value))
			f.bookmarks[r.Partition] = source.Bookmark{Partition: r.Partition, Next: r.Offset + 1, State: batch.States[r.Partition]}
		}
		after(messages)
		return nil
	})
	return messages, err
}

func (f *folder) once() ([]string, error) { return f.read(f.t.Context(), true, func([]string) {}) }

func (f *folder) yields(want ...string) {
	f.t.Helper()
	got, err := f.once()
	f.must(err)
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("the messages (-want +got):\n%s", diff)
	}
}

func TestAcceptance(t *testing.T) {
	sdktest.Source(t, file.Plugin{}, func(t *testing.T) (plugin.Config, func(string)) {
		f := newFolder(t, "*.jsonl")
		return f.config, func(message string) { f.append("a.jsonl", message+"\n") }
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"clean": "a\nb\n", "bom": "\uFEFFa\nb\n", "crlf": "a\r\nb\r\n", "blank": "\na\n \n\r\nb\n\n", "unended": "a\nb",
		"packed.gz": gzipped("\uFEFFa\r\nb"), "members.gz": gzipped("a\n") + gzipped("b\n"),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, "*")
			f.write(name, text)
			f.yields("a", "b")
			f.yields()
		})
	}
}

func TestEachLineLandsOnceWhateverBecomesOfItsFile(t *testing.T) {
	for name, change := range map[string]func(f *folder){
		"appended to": func(f *folder) { f.append("app.log", "c\nd\n") },
		"joined":      func(f *folder) { f.append("app.log", "c\n"); f.write("other.log", "d\n") },
		"truncated":   func(f *folder) { f.write("app.log", "c\nd\n") },
		"renamed out of the pattern": func(f *folder) {
			f.append("app.log", "c\n")
			f.must(os.Rename(f.path("app.log"), f.path("app.log.1")))
			f.write("app.log", "d\n")
		},
		"copied and truncated": func(f *folder) { f.write("app.1.log", "a\nb\nc\n"); f.write("app.log", "d\n") },
		"compressed":           func(f *folder) { f.write("app.log.gz", gzipped("a\nb\nc\n")); f.write("app.log", "d\n") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, "*.log")
			f.write("app.log", "a\nb\n")
			f.yields("a", "b")
			change(f)
			f.yields("c", "d")
			f.yields()
		})
	}
}

func TestAnUnendedLineWaitsWhileFollowing(t *testing.T) {
	f := newFolder(t, "log")
	f.write("log", "a\nhal")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := f.read(ctx, false, func(messages []string) {
		if len(messages) > 1 {
			cancel()
		} else {
			f.append("log", "f\n")
		}
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(got, []string{"a", "half"}) {
		t.Errorf("got %q and %v, want the line whole", got, err)
	}
}

func TestFilesThatOnlyLookRelatedAreEachRead(t *testing.T) {
	f := newFolder(t, "*")
	f.write("x.log.gz", gzipped("old\n"))
	f.write("x.log", "new\n")
	f.write("y.log", "both\n")
	f.write("y.log.gz", gzipped("both\n"))
	f.yields("new", "old", "both")

	f.write("tuesday", "new\nnewer\n")
	f.must(os.Remove(f.path("x.log")))
	f.yields("new", "newer")
}

// follow takes each step when one more batch has come, and ends at the batch after the last.
func (f *folder) follow(steps ...func()) []string {
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	defer cancel()
	steps = append(steps, cancel)
	got, _ := f.read(ctx, false, func([]string) { steps[0](); steps = steps[1:] }) // it ends by cancellation
	return got
}

func TestWhileFollowing(t *testing.T) {
	t.Run("a rotated file's unended line lands", func(t *testing.T) {
		f := newFolder(t, "log")
		f.write("log", "a\nb")
		got := f.follow(func() { f.must(os.Rename(f.path("log"), f.path("log.1"))) })
		if !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("got %q", got)
		}
	})
	t.Run("an emptied file may begin as before", func(t *testing.T) {
		f := newFolder(t, "*")
		f.write("log", "a\n")
		got := f.follow(func() { f.write("log", ""); f.write("other", "b\n") }, func() { f.append("log", "a\nc\n") })
		if !slices.Equal(got, []string{"a", "b", "a", "c"}) {
			t.Errorf("got %q", got)
		}
		f.yields()
	})
}

func TestABadLineIsNamedAndNothingIsSkipped(t *testing.T) {
	for problem, line := range map[string]string{
		"not UTF-8": "caf\xe9", "longer than 8 MiB": strings.Repeat("x", 8<<20+1), "carriage return": "b\rc",
	} {
		t.Run(problem, func(t *testing.T) {
			f := newFolder(t, "log")
			f.write("log", "a\n\n"+line+"\nz\n")
			got, err := f.once()
			if fault.CodeOf(err) != fault.Invalid || !strings.Contains(err.Error(), "log:3: ") || !strings.Contains(err.Error(), problem) || len(got) != 1 {
				t.Fatalf("got %d messages and %v, want the first line and the third one named", len(got), err)
			}
			f.write("log", "a\n\nmended\nz\n")
			f.yields("mended", "z")
		})
	}
}

// FuzzResume reads a text in two goes, cut after a line, and expects what one go gives.
func FuzzResume(f *testing.F) {
	f.Add("\uFEFFa\r\n\n", "b\n c")
	f.Add(strings.Repeat("long line\n", 300), "\xff")
	f.Fuzz(func(t *testing.T, first, second string) {
		whole, halves := newFolder(t, "log"), newFolder(t, "log")
		whole.write("log", first+"\n"+second)
		want, _ := whole.once() // a bad line ends both reads at the same place
		halves.write("log", first+"\n")
		got, _ := halves.once()
		halves.append("log", second)
		rest, _ := halves.once()
		if got = append(got, rest...); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// numbered returns lines that are long enough to tell their file by.
func numbered(from, to int) (lines []string) {
	for n := from; n < to; n++ {
		lines = append(lines, fmt.Sprintf("%0300d", n))
	}
	return lines
}

func textOf(lines []string) string { return strings.Join(lines, "\n") + "\n" }

func TestARotationByCopyingLandsNothingTwiceAtAnyStep(t *testing.T) {
	f := newFolder(t, "app.log*")
	for round := range 3 {
		lines := numbered(round*20, round*20+20)
		f.write("app.log", textOf(lines[:10]))
		f.yields(lines[:10]...)
		f.write("app.log.1", textOf(lines[:6]))
		f.yields()
		f.write("app.log.1", textOf(lines[:10]))
		f.yields()
		f.append("app.log", textOf(lines[10:]))
		f.yields(lines[10:]...)
		f.write("app.log", "")
		f.yields()
		f.write(fmt.Sprintf("app.log.old%d.gz", round), gzipped(textOf(lines[:10])))
		f.must(os.Remove(f.path("app.log.1")))
		f.yields()
	}
}

func TestARotationInTheMidstOfAPass(t *testing.T) {
	f := newFolder(t, "app.log*")
	f.write("app.log", "b\n")
	f.write("app.log.1", "a\n")
	first, err := f.read(t.Context(), true, func([]string) {
		f.must(errors.Join(os.Rename(f.path("app.log.1"), f.path("app.log.2")), os.Rename(f.path("app.log"), f.path("app.log.1"))))
	})
	if f.must(err); !slices.Equal(first, []string{"b"}) {
		t.Errorf("got %q, want only the file that was open", first)
	}
	f.yields("a")
}

func TestASmallFileIsFollowedThroughARenameAndACompression(t *testing.T) {
	f := newFolder(t, "*")
	f.write("current.log", "a\n")
	f.yields("a")
	info, err := os.Stat(f.path("current.log"))
	f.must(err)
	f.write("monday.log.gz", gzipped("a\n"))
	f.must(errors.Join(os.Chtimes(f.path("monday.log.gz"), time.Time{}, info.ModTime()), os.Remove(f.path("current.log")))) // as gzip does
	f.yields()
}

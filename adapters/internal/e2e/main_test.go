package e2e

import (
	"flag"
	"log"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for consumers, so more run at once than there are
	// cores. A -parallel on the command line is read later, and wins.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	testbed.Main(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

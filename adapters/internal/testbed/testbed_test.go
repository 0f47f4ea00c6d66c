package testbed_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestRowsAreText(t *testing.T) {
	got := testbed.ClickHouse(t).Rows(t,
		"SELECT 1, 'a', toNullable(2.5), CAST(NULL, 'Nullable(String)'), [1, 2], toDecimal64(1.5, 2), toInt128(7)")
	want := [][]string{{"1", "a", "2.5", "NULL", "[1 2]", "1.5", "7"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDatabaseIsDroppedAfterItsTest(t *testing.T) {
	server := testbed.ClickHouse(t)
	var name string
	t.Run("owner", func(t *testing.T) {
		name = server.Database(t)
		server.Exec(t, "CREATE DATABASE "+name)
	})
	if server.Value(t, "EXISTS DATABASE "+name) != "0" {
		t.Errorf("%s is still there", name)
	}
}

func TestPrivateEngineConsumesAcrossAKill(t *testing.T) {
	broker := testbed.Kafka(t)
	topic := broker.Topic(t, 2)
	server := testbed.PrivateClickHouse(t)
	server.Exec(t, fmt.Sprintf(`CREATE TABLE queue (m String) ENGINE = Kafka('%s', '%s', '%[2]s', 'RawBLOB')
		SETTINGS kafka_flush_interval_ms = 100`, strings.Join(broker.Brokers, ","), topic))
	server.Exec(t, "CREATE MATERIALIZED VIEW landed ENGINE = MergeTree ORDER BY m AS SELECT m, _partition AS p FROM queue")
	landed := func(want string) func() bool {
		return func() bool {
			return server.Value(t, "SELECT arraySort(groupUniqArray(concat(m, p))) FROM landed") == want
		}
	}

	broker.Produce(t, topic, 0, "a", "b")
	testbed.Eventually(t, "the first messages", landed("[a0 b0]"))
	server.Kill(t)
	broker.Produce(t, topic, 1, "c")
	server.Start(t)
	testbed.Eventually(t, "the message sent in between", landed("[a0 b0 c1]"))
}

func TestEngineDoesNotOutliveAKilledTestBinary(t *testing.T) {
	const victimVariable = "STB_TEST_VICTIM"
	if os.Getenv(victimVariable) != "" {
		fmt.Print(testbed.PrivateClickHouse(t).Address)
		t.Fatal(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1", "STB_TEST_BIN="+filepath.Dir(testbed.Program(t, "stb-engine")))
	address, err := victim.Output()
	if !strings.HasPrefix(string(address), "127.0.0.1:") {
		t.Fatalf("the victim said %q: %v", address, err)
	}
	testbed.Eventually(t, "the engine to give up its port", func() bool {
		listener, err := net.Listen("tcp", string(address))
		return err == nil && listener.Close() == nil
	})
}

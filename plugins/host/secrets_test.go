package host_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/plugins/host"
	"github.com/streambuild/stb/ports/fault"
)

func TestOnePluginsSecretIsHiddenInAllThatAnotherSays(t *testing.T) {
	const password = `swordfish's "<&\ tail`
	var log transcript
	h := newHost(t, host.Options{
		Dirs:   []string{install(t, "stb-source-puppet", "stb-source-twin")},
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Trace, Output: &log}),
	})
	newPuppet(t, h, "puppet", "password", password)
	twin := newPuppet(t, h, "twin", "text", password)

	_, refusal := perform(t.Context(), twin, "leak")
	assertFault(t, refusal, fault.Denied, "refused ?p=[redacted]")
	if got := fault.AttributeOf(refusal); got != "password" {
		t.Errorf("the error blames %q", got)
	}
	await(t, "the printed line", func() bool { return strings.Contains(log.String(), "printed") })
	_, crash := perform(t.Context(), twin, "crash")
	assertFault(t, crash, fault.Unreachable, "panic: lost [redacted]")

	assertContains(t, log.String(), "[INFO]  stb-source-twin: logged [redacted]", "'[redacted]'", "raw [redacted]", "printed [redacted]")
	if all := log.String() + crash.Error(); strings.Contains(all, "swordfish") {
		t.Errorf("the password is in:\n%s", all)
	}
}

func TestLandingsSecretsAreHidden(t *testing.T) {
	h, _ := puppetHost(t)
	answer(t, newPuppet(t, h, "puppet", "text", ""), "echo")
	if got := h.Redact("token = derived-token"); got != "token = [redacted]" {
		t.Errorf("got %q", got)
	}
}

func TestEnvironmentIsAnAllowList(t *testing.T) {
	t.Setenv("KAFKA_PASSWORD", "swordfish")
	t.Setenv("TZ", "Asia/Tokyo")
	h, _ := puppetHost(t)
	environment := answer(t, newPuppet(t, h, "puppet", "text", ""), "environment")
	assertContains(t, environment, "TZ=Asia/Tokyo", "PLUGIN_CLIENT_CERT=") // the latter shows mutual TLS
	if strings.Contains(environment, "swordfish") {
		t.Error("the plugin inherited KAFKA_PASSWORD")
	}
}

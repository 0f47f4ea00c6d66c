package host

import (
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/plugins/internal/wire"
)

// environment returns a plugin's variables. The host's own hold the secrets of
// other plugins, so only those that describe the machine are passed on.
func environment(inherited []string, level hclog.Level) []string {
	if level == hclog.NoLevel || level > hclog.Warn {
		level = hclog.Warn // warnings explain a crash, even if nothing is logged
	}
	env := []string{wire.LogLevelVariable + "=" + level.String()}
	for _, variable := range inherited {
		if name, _, _ := strings.Cut(variable, "="); describesMachine(name) {
			env = append(env, variable)
		}
	}
	return env
}

func describesMachine(name string) bool {
	switch name {
	case "PATH", "HOME", "USER", "TMPDIR", "TZ", "ZONEINFO", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"GODEBUG", "GOMAXPROCS", "GOMEMLIMIT", "GOTRACEBACK", "GOCOVERDIR", "GORACE":
		return true
	default:
		return strings.HasPrefix(name, "LC_")
	}
}

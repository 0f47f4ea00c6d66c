//go:build soak

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// TestSoakInstall runs the starter project from each kind of installation, outside the checkout.
func TestSoakInstall(t *testing.T) {
	checkout, err := filepath.Abs(filepath.Join("..", "..", ".."))
	must(t, err)
	for name, install := range map[string]string{
		"make install": `make -C "$CHECKOUT" install PREFIX="$PWD"`,
		"an archive": `make -C "$CHECKOUT" dist DIST="$PWD/dist" PLATFORMS=` + runtime.GOOS + "_" + runtime.GOARCH + `
			(cd dist && shasum -c SHA256SUMS)
			mkdir bin && tar -xzf dist/*.tar.gz -C bin --strip-components 1`,
		"go install": `export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$CHECKOUT.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/streambuild/stb
			at=$(git -C "$CHECKOUT" rev-parse HEAD)
			GOPRIVATE=github.com/streambuild GOBIN="$PWD/bin" go install github.com/streambuild/stb/cmd/...@$at github.com/streambuild/stb/plugins/...@$at`,
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("sh", "-ec", install+`
				PATH="$PWD/bin:$PATH"
				mkdir project && cd project
				trap 'stb engine stop' EXIT
				stb init && stb apply --auto-approve && stb ingest --once && stb query "SELECT 'orders', sum(orders) FROM view__top_regions"`)
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "CHECKOUT="+checkout)
			if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "orders\t12\n") {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

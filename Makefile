# `make help` lists the targets.

BIN       := $(CURDIR)/bin
TOOLS     := .tools
PROGRAMS  := ./cmd/stb ./cmd/stb-engine ./plugins/stb-...
PREFIX    ?= /usr/local
DIST      ?= dist
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

# Tools stay out of go.mod, so that they do not weigh on those who import the SDK.
# Each has a folder named after its version, so changing one here installs it anew.
GOLANGCI_LINT      := $(TOOLS)/v2.15.0/golangci-lint
BUF                := $(TOOLS)/v1.75.0/buf
PROTOC_GEN_GO      := $(TOOLS)/v1.36.12/protoc-gen-go
PROTOC_GEN_GO_GRPC := $(TOOLS)/v1.6.2/protoc-gen-go-grpc

$(GOLANGCI_LINT):      PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
$(BUF):                PACKAGE := github.com/bufbuild/buf/cmd/buf
$(PROTOC_GEN_GO):      PACKAGE := google.golang.org/protobuf/cmd/protoc-gen-go
$(PROTOC_GEN_GO_GRPC): PACKAGE := google.golang.org/grpc/cmd/protoc-gen-go-grpc

export CGO_ENABLED := 0

.DEFAULT_GOAL := build
.PHONY: build install dist test postgres chromium soak bench race lint generate demo help

build: ## Build stb, stb-engine and every plugin into bin/
	go build -o bin/ $(PROGRAMS)

install: ## Install them into PREFIX/bin
	go build -o "$(DESTDIR)$(PREFIX)/bin/" $(PROGRAMS)

dist: ## Pack them for each platform into dist/, with checksums
	set -e; for platform in $(PLATFORMS); do \
	  GOOS=$${platform%_*} GOARCH=$${platform#*_} go build -trimpath -ldflags=-s -o "$(DIST)/stb_$$platform/" $(PROGRAMS); \
	  cp -R README.md docs "$(DIST)/stb_$$platform/"; \
	  tar -C "$(DIST)" -czf "$(DIST)/stb_$$platform.tar.gz" stb_$$platform; \
	  rm -r "$(DIST)/stb_$$platform"; \
	done
	cd "$(DIST)" && shasum -a 256 stb_*.tar.gz > SHA256SUMS

# Go's test cache cannot tell that a program in bin/ has changed, hence -count=1.
test: build postgres chromium ## Run every test, fetching ClickHouse, PostgreSQL and Chromium if they are missing
	bin/stb-engine fetch
	STB_TEST_BIN="$(BIN)" go test -count=1 -timeout 30m ./...
	go -C examples/source-sqlite test ./...

AS_ROOT     = $(if $(filter 0,$(shell id -u)),,sudo)
APT_INSTALL = $(AS_ROOT) apt-get update -qq && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends

postgres:
	@command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || [ -n "$$STB_TEST_POSTGRES" ] || \
	  { $(APT_INSTALL) postgresql; } || { echo "The tests need PostgreSQL's initdb and postgres on PATH, or STB_TEST_POSTGRES." >&2; exit 1; }

chromium:
	@command -v chromium >/dev/null || command -v google-chrome >/dev/null || \
	  { $(APT_INSTALL) chromium fonts-dejavu-core; } || { echo "The tests need chromium or google-chrome on PATH." >&2; exit 1; }

soak: build ## Rebuild and ingest under live traffic and random kills, and try each installation (about ten minutes)
	bin/stb-engine fetch
	STB_TEST_BIN="$(BIN)" go test -count=1 -v -timeout 1h -tags soak -run TestSoak ./adapters/internal/e2e

bench: build ## Race stb against hand-written scripts (about fifteen minutes; BENCH picks some)
	bin/stb-engine fetch
	STB_TEST_BIN="$(BIN)" go test -timeout 1h -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x ./adapters/internal/bench

race: build ## Run the tests of the core and the plugin host under the race detector (needs a C compiler)
	STB_TEST_BIN="$(BIN)" CGO_ENABLED=1 go test -count=1 -race ./core/... ./plugins/...

lint: $(GOLANGCI_LINT) ## Run golangci-lint
	$(GOLANGCI_LINT) run ./...
	cd examples/source-sqlite && "$(CURDIR)/$(GOLANGCI_LINT)" run ./...

generate: $(BUF) $(PROTOC_GEN_GO) $(PROTOC_GEN_GO_GRPC) ## Regenerate the plugin protocol's Go code
	cd schema/protocol && \
	PATH="$(CURDIR)/$(dir $(PROTOC_GEN_GO)):$(CURDIR)/$(dir $(PROTOC_GEN_GO_GRPC)):$$PATH" "$(CURDIR)/$(BUF)" generate

demo: build ## Stream orders through examples/shop, and change a model while they flow
	go run ./examples/demo

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

$(GOLANGCI_LINT) $(BUF) $(PROTOC_GEN_GO) $(PROTOC_GEN_GO_GRPC):
	GOBIN="$(CURDIR)/$(@D)" go install $(PACKAGE)@$(notdir $(@D))

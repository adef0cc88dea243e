# One set of build flags, so that tests, the demo and releases share Go's cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# The linter caches paths, so a cache shared between clones breaks its exclusions.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/golangci-lint

# Prints the path of a program, which it installs on first use.
TOOL = go -C test run ./cmd/tool
GOBIN = $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)

.PHONY: build install demo sandbox test lint bench dist clean

build:
	go build -o bin/kubectl-autoscale_plus ./cmd/kubectl-autoscale-plus

install:
	go install ./cmd/kubectl-autoscale-plus
	"$(GOBIN)/kubectl-autoscale-plus" setup

demo sandbox bench:
	@go -C test run ./cmd/$@

test:
	go test ./...
	go -C test test -count=1 -timeout=30m -parallel=6 -p=1 ./...

lint:
	go vet ./...
	go -C test vet ./...
	lint="$$($(TOOL) golangci-lint)" && "$$lint" run && cd test && "$$lint" run

# DOWNLOAD_URL is where the archives will be published.
dist:
	goreleaser="$$($(TOOL) goreleaser)" && "$$goreleaser" release --snapshot --clean
	go run ./tools/krewmanifest -download-url="$(DOWNLOAD_URL)"

clean:
	rm -rf .cache bin dist

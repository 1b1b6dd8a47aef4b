VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null))
COMMIT ?= $(shell git rev-parse --verify --quiet HEAD 2>/dev/null)
STAMP = $(if $(VERSION),-X bot/internal/build.version=$(VERSION)) -X bot/internal/build.commit=$(COMMIT)
GOLANGCI_LINT ?= golangci-lint

export CGO_ENABLED = 0

.PHONY: build test race lint

build:
	go build -buildvcs=false -ldflags '-s -w $(STAMP)' -o bin/bot ./cmd/bot

test:
	go test ./...

# The race detector needs a C compiler.
race:
	CGO_ENABLED=1 go test -race ./...

lint:
	$(GOLANGCI_LINT) run ./...

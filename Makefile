VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null))
COMMIT ?= $(shell git rev-parse --verify --quiet HEAD 2>/dev/null)
STAMP = $(if $(VERSION),-X bot/internal/build.version=$(VERSION)) -X bot/internal/build.commit=$(COMMIT)
GOLANGCI_LINT ?= golangci-lint

export CGO_ENABLED = 0

.PHONY: demo fleet-demo build test race lint

build:
	go build -buildvcs=false -ldflags '-s -w $(STAMP)' -o bin/bot ./cmd/bot

# Needs no key or network, and keeps its home and scratch under bin/.
demo: build
	@XDG_CACHE_HOME="$$PWD/bin/demo-cache" bin/bot run start ./examples/changelog/assembly/draft "Draft the changelog." \
		--in examples/changelog/workspace --script examples/changelog/script.json \
		--home bin/demo-home --id-file bin/demo-run
	@printf '\nThe record is %s\n' "bin/demo-home/runs/$$(cat bin/demo-run)/record.jsonl"

# The demo again, on three workers around a NATS server on loopback.
fleet-demo: build
	@command -v nats-server >/dev/null || go build -o bin/nats-server github.com/nats-io/nats-server/v2
	@PATH="$$PWD/bin:$$PATH" examples/changelog/fleet.sh

test:
	go test ./...

# The race detector needs a C compiler.
race:
	CGO_ENABLED=1 go test -race ./...

lint:
	$(GOLANGCI_LINT) run ./...

include soak/targets.mk

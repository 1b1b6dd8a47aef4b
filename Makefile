VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null))
COMMIT ?= $(shell git rev-parse --verify --quiet HEAD 2>/dev/null)
STAMP = $(if $(VERSION),-X bot/internal/build.version=$(VERSION)) -X bot/internal/build.commit=$(COMMIT)
LDFLAGS = -s -w $(STAMP)
GOLANGCI_LINT ?= golangci-lint
PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DISTFLAGS ?= -trimpath
DIST ?= dist

export CGO_ENABLED = 0

.PHONY: demo fleet-demo build manual install dist test race lint

build:
	go build -buildvcs=false -ldflags '$(LDFLAGS)' -o bin/bot ./cmd/bot

# Needs no key or network, and keeps its run in bin/demo.
demo: build
	@rm -rf bin/demo && bin/bot demo bin/demo

# The demo again, on three workers around a NATS server on loopback.
fleet-demo: build
	@command -v nats-server >/dev/null || go build -buildvcs=false -o bin/nats-server github.com/nats-io/nats-server/v2
	@PATH="$$PWD/bin:$$PATH" examples/changelog/fleet.sh

# Man pages and completions, in bin/share.
manual:
	rm -rf bin/share
	go run -buildvcs=false -tags manual -ldflags '$(LDFLAGS)' ./cmd/bot manual bin/share

# Some shells leave the ~ of PREFIX=~/.local for us to expand.
install: export TO = $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ~/,$(HOME)/,$(PREFIX)),$(PREFIX))
install: build manual
	@cd bin && umask 022 && find bot share -type f | while read -r file; do \
		case $$file in bot) to=bin/bot mode=755 ;; *) to=$$file mode=644 ;; esac; \
		mkdir -p "$$TO/$${to%/*}" && install -m $$mode "$$file" "$$TO/$$to" || exit; \
	done
	@echo "Installed $$TO/bin/bot"

dist: build manual
	DIST='$(DIST)' VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' DISTFLAGS='$(DISTFLAGS)' release/dist $(PLATFORMS)

test:
	go test ./...

# The race detector needs a C compiler.
race:
	CGO_ENABLED=1 go test -race ./...

lint:
	$(GOLANGCI_LINT) run ./...

include soak/targets.mk

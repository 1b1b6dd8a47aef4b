.PHONY: soak soak-race bench

SOAK = go build -buildvcs=false -o bin/soak ./soak && bin/soak \
	$(if $(DURATION),-duration $(DURATION)) $(if $(RUNS),-runs $(RUNS)) $(if $(SEED),-seed $(SEED)) \
	$(if $(CASE),-case $(CASE)) $(if $(WORKERS),-workers $(WORKERS))

# make soak DURATION=10m SEED=7
soak: build
	@$(SOAK)

# A race-detector build is too slow to hold to a time limit.
soak-race:
	CGO_ENABLED=1 go build -race -buildvcs=false -o bin/bot-race ./cmd/bot
	@$(SOAK) -bot bin/bot-race -limit 0

# make bench WORKLOADS="hello fan1k" ROUNDS=5
bench: build
	@go build -buildvcs=false -o bin/bench ./soak/bench
	@bin/bench -rounds $(or $(ROUNDS),1) -scale $(or $(SCALE),1) $(WORKLOADS)

.PHONY: soak soak-race soak-fleet bench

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

FLEET = go build -buildvcs=false -o bin/fleet ./soak/fleet && bin/fleet $(if $(ITEMS),-items $(ITEMS))

# make soak-fleet ITEMS=10000 SEED=7
soak-fleet: build
	@$(FLEET) $(if $(SEED),-seed $(SEED))

# make bench WORKLOADS="hello fan1k" ROUNDS=5
bench: build
	@go build -buildvcs=false -o bin/bench ./soak/bench
ifneq ($(strip $(WORKLOADS)),fleet)
	@bin/bench -rounds $(or $(ROUNDS),1) -scale $(or $(SCALE),1) $(filter-out fleet,$(WORKLOADS))
endif
ifneq ($(filter fleet,$(or $(WORKLOADS),fleet)),)
	@$(FLEET) -bench
endif

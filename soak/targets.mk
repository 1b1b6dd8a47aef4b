.PHONY: bench

# make bench WORKLOADS="hello fan1k" ROUNDS=5
bench: build
	@go build -buildvcs=false -o bin/bench ./soak/bench
	@bin/bench -rounds $(or $(ROUNDS),1) -scale $(or $(SCALE),1) $(WORKLOADS)

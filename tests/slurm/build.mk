# make test-slurm: the Slurm recipe on a private one-node cluster. Not part of make test.
.PHONY: test-slurm
test-slurm: all $(SIMULATOR)
	BUILD=$(abspath $(BUILD)) tests/run tests/slurm/slurm.bats

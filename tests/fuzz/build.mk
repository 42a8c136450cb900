# make fuzz [TARGETS="json stream"] [SECONDS=600]: libFuzzer under ASan and UBSan, through clang.
# A target is NAME_fuzz.c, with its seeds in seeds/NAME. The tests replay those without libFuzzer.
FUZZ_TARGETS := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_REPLAYS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%_replay)
TARGETS ?= $(FUZZ_TARGETS)
SECONDS ?= 600

$(FUZZ_REPLAYS): $(BUILD)/tests/fuzz/%_replay: \
		$(call objects_of,tests/fuzz/%_fuzz.c tests/fuzz/fuzz.c tests/fuzz/replay.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(FUZZ_TARGETS:%=$(BUILD)/%_fuzz): $(BUILD)/%_fuzz: \
		$(call objects_of,tests/fuzz/%_fuzz.c tests/fuzz/fuzz.c) $(LIBRARY)
	$(LINK) -fsanitize=fuzzer

test-programs: $(FUZZ_REPLAYS)

.PHONY: fuzz
fuzz:
	@$(MAKE) --no-print-directory CC=clang BUILD=$(BUILD)/fuzz $(TARGETS:%=$(BUILD)/fuzz/%_fuzz) \
		CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
		CFLAGS="-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
	@for target in $(TARGETS); do \
		mkdir -p $(BUILD)/fuzz/found/$$target && \
		$(BUILD)/fuzz/$${target}_fuzz -max_total_time=$(SECONDS) -timeout=60 -max_len=8192 \
			-verbosity=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/fuzz/$$target- \
			$(BUILD)/fuzz/found/$$target tests/fuzz/seeds/$$target/ || exit; \
	done

# Sources are found by their place in the tree, so a new file needs no line here.
# A folder that needs a library says so in its own build.mk.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
ALL_CPPFLAGS = -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DEVTOOLS_VERSION='"$(VERSION)"' \
	$(FEATURES) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) $(CFLAGS)
# Each program keeps only the libraries that it calls, so only trace2ev has the readers'.
ALL_LDFLAGS = -Wl,--as-needed $(LDFLAGS)
LIBS := -llz4 -lxxhash -lcsv -lz -lm
FEATURES :=

# $(call have,HEADER) is "yes" if the compiler finds that header.
have = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo yes)

.DEFAULT_GOAL := all
LIB_SOURCES := $(sort $(wildcard common/*.c format/*.c format/*/*.c))
TOOLS := $(sort $(basename $(notdir $(wildcard tools/*.c))) \
	$(notdir $(patsubst %/,%,$(dir $(wildcard tools/*/*.c)))))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_HELPERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/helpers/*.c))
-include $(wildcard common/build.mk format/*/build.mk tools/*/build.mk)

PROGRAMS := $(TOOLS:%=$(BUILD)/bin/%)
LIBRARY := $(BUILD)/libevtools.a
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LINK = $(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(LIBRARY) $(LIBS) $(LDLIBS)

.PHONY: all test-programs test clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(LIBRARY): $(call objects_of,$(LIB_SOURCES))
	@rm -f $@
	$(AR) qcs $@ $^

$(PROGRAMS): $(BUILD)/bin/%: $$(call objects_of,$$(wildcard tools/$$*.c tools/$$*/*.c)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(UNIT_TESTS) $(TEST_HELPERS): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

test-programs: all $(UNIT_TESTS) $(TEST_HELPERS)

test: test-programs
	BUILD=$(abspath $(BUILD)) tests/run

clean:
	rm -rf $(BUILD)

-include $(wildcard tests/*/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

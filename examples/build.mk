SIMULATOR := $(BUILD)/examples/simulate

$(SIMULATOR): $(call objects_of,$(wildcard examples/simulate/*.c)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

test-programs: $(SIMULATOR)

.PHONY: demo
demo: all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" examples/demo

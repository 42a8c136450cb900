# libevstream. The soname changes only if evstream.h breaks its promise, so it should never change.
SONAME := libevstream.so.1
SHARED_LIBRARY := $(BUILD)/lib/$(SONAME).$(VERSION)
STATIC_LIBRARY := $(BUILD)/lib/libevstream.a
EVSTREAM_LIBS := -llz4 -lxxhash
OBJCOPY ?= objcopy

# Linking fails with an undefined name if a source is missing here.
EVSTREAM_SOURCES := \
	common/base/arena.c \
	common/base/buf.c \
	common/base/crew.c \
	common/base/diag.c \
	common/base/feeder.c \
	common/base/map.c \
	common/base/mem.c \
	common/base/number.c \
	common/base/str.c \
	common/base/text.c \
	common/base/threads.c \
	common/io/file.c \
	common/io/input.c \
	common/io/lz4_blocks.c \
	common/io/lz4_frame.c \
	common/io/draft.c \
	common/io/output.c \
	common/io/progress.c \
	common/io/spool.c \
	format/event/args.c \
	format/event/event.c \
	format/event/facts.c \
	format/event/source.c \
	format/libevstream/bridge.c \
	format/libevstream/read.c \
	format/libevstream/validate.c \
	format/libevstream/write.c \
	format/stream/decoder.c \
	format/stream/digest.c \
	format/stream/head.c \
	format/stream/index_entry.c \
	format/stream/index_file.c \
	format/stream/indexed_input.c \
	format/stream/indexer.c \
	format/stream/reader.c \
	format/stream/reader_records.c \
	format/stream/state.c \
	format/stream/thin.c \
	format/stream/wire.c \
	format/stream/writer.c \
	format/syntax/json/check.c
EVSTREAM_OBJECTS := $(EVSTREAM_SOURCES:%.c=$(BUILD)/obj/pic/%.o)

$(BUILD)/obj/pic/%.o: %.c $(BUILD)/FLAGS.txt
	@mkdir -p $(@D)
	$(call brief,compile,$< (library)) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -fPIC \
		-fno-semantic-interposition -fno-lto -ffunction-sections -MMD -MP -c -o $@ $<

$(SHARED_LIBRARY): $(EVSTREAM_OBJECTS) format/libevstream/exports.map
	@mkdir -p $(@D)
	$(call brief,link) $(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -shared -o $@ $(EVSTREAM_OBJECTS) \
		$(EVSTREAM_LIBS) \
		-Wl,-soname,$(SONAME),--version-script=format/libevstream/exports.map,--gc-sections,-z,defs
	@ln -sf $(@F) $(@D)/$(SONAME)

# One object, so that the internal names can be made local and never clash with a program's.
$(STATIC_LIBRARY): $(EVSTREAM_OBJECTS)
	@mkdir -p $(@D) && rm -f $@
	$(call brief,archive) $(LD) -r -o $(BUILD)/obj/pic/evstream.o $^ && \
		$(OBJCOPY) --wildcard --keep-global-symbol='evs_*' $(BUILD)/obj/pic/evstream.o && \
		$(AR) qcs $@ $(BUILD)/obj/pic/evstream.o

all: $(SHARED_LIBRARY) $(STATIC_LIBRARY)

# It sees the library as any program does.
$(BUILD)/tests/unit/library_test: LIBRARY := $(STATIC_LIBRARY)
$(BUILD)/tests/unit/library_test: $(STATIC_LIBRARY)

# For the example, which includes the header as it is installed.
lint: ALL_CPPFLAGS += -Iformat/libevstream

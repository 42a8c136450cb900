# The demangler comes from GCC's static C++ support library, so trace2ev loads no libstdc++.
ifeq ($(filter demangle,$(WITHOUT)),)
ifneq ($(filter /%,$(shell $(CC) -print-file-name=libsupc++.a 2>/dev/null)),)
FEATURES += -DHAVE_DEMANGLE
LIBS += -lsupc++
endif
endif

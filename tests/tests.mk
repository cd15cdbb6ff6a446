# make demo        trace a bundled workload; installs what is missing, so needs root
# make test        all tests but those that tests/schedule calls slow; likewise
# make test-full   all tests, here and on other kernels; likewise
# make test-unit   the tests that need no root, under ASan and UBSan; installs nothing
# make test-bpf    the tests under real BPF; needs root and installs nothing
# make bench       the speed and memory targets; installs what is missing. PARTS='peers pauses:go' picks.
# FILTER='cpython/* go/*' runs just the tests whose suite/name matches. FULL=1 adds the slow ones.
.PHONY: bench demo test test-full test-unit test-bpf test-programs need-root

# A sub-make inherits the job server if there is one, and otherwise uses every core.
PARALLEL = --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))
TEST_FLAGS := $(USER_FLAGS) -Itests -iquote user $(ENGINE_INCLUDES) \
	-DBPF_OBJECTS='"$(BUILD)/bpf"'
TEST_LIBS = $(shell $(PKG_CONFIG) --libs criterion capstone libcurl zlib)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

UNIT_SOURCES := $(sort $(wildcard tests/runner/*.c tests/unit/*.c)) $(filter-out user/cli/main.c,$(SOURCES))
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/sanitized/%.o)
BPF_TEST_SOURCES := $(sort $(wildcard tests/runner/*.c tests/support/*.c tests/kernel/*.c \
	tests/runtimes/*.c tests/arch/$(ARCH)/*.c))
BPF_TEST_OBJECTS := $(BPF_TEST_SOURCES:%.c=$(BUILD)/%.o) $(filter $(BUILD)/user/base/%,$(OBJECTS))

RUN_TESTS = GCTRACE=$(abspath $(BUILD)/gctrace) /usr/bin/python3 -B tests/runner/run.py
SELECTION = $(if $(FULL),--slow) $(FILTER:%='%')

need-root:
	@[ "$$(id -u)" = 0 ] || { echo 'Tracing needs root: run sudo make $(MAKECMDGOALS)' >&2; exit 1; }

demo: need-root
	$(Q)scripts/setup build demo
	@echo 'building gctrace'
	$(Q)$(MAKE) $(PARALLEL) --silent QUIET=1 all
	$(BUILD)/gctrace -- /usr/bin/python3 demo/orders.py

test: need-root
	$(Q)scripts/setup build test $(if $(FULL)$(FILTER),slow)
	@echo 'building gctrace and its tests'
	$(Q)$(MAKE) $(PARALLEL) --silent QUIET=1 test-programs
	$(Q)$(RUN_TESTS) --unit $(BUILD)/unit-tests --bpf $(BUILD)/bpf-tests $(SELECTION)

test-full: need-root
	$(Q)$(MAKE) --no-print-directory FULL=1 test
	$(Q)$(MAKE) --no-print-directory FULL=1 test-vm
	$(Q)$(MAKE) --no-print-directory FULL=1 test-arm64

bench: need-root
	$(Q)scripts/setup build test bench
	$(Q)$(MAKE) $(PARALLEL) all
	$(Q)GCTRACE=$(abspath $(BUILD)/gctrace) /usr/bin/python3 -B tests/bench/run.py $(PARTS:%='%')

test-programs: $(BUILD)/gctrace $(BUILD)/unit-tests $(BUILD)/bpf-tests

test-unit: $(BUILD)/unit-tests
	$(Q)$(RUN_TESTS) --unit $< $(SELECTION)

test-bpf: $(BUILD)/bpf-tests $(BUILD)/gctrace need-root
	$(Q)$(RUN_TESTS) --bpf $< $(SELECTION)

$(BUILD)/unit-tests: $(UNIT_OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(SANITIZE) -pthread $(LDFLAGS) -o $@ $^ $(LIBS) $(TEST_LIBS)

$(BUILD)/bpf-tests: $(BPF_TEST_OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) -pthread $(LDFLAGS) -o $@ $^ $(LIBS) $(TEST_LIBS)

$(BUILD)/sanitized/%.o: %.c Makefile | $(GENERATED)
	$(call say,CC)
	$(Q)$(CC) $(TEST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(SANITIZE) -MD -MP -c -o $@ $< \
		$(note_strictness)

$(BUILD)/tests/%.o: tests/%.c Makefile
	$(call say,CC)
	$(Q)$(CC) $(TEST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $< \
		$(note_strictness)

-include $(UNIT_OBJECTS:.o=.d) $(BPF_TEST_SOURCES:%.c=$(BUILD)/%.d)

include tests/lint.mk $(wildcard tests/*/*.mk)

# make demo        trace a bundled workload; installs what is missing, so needs root
# make test        all tests; likewise
# make test-unit   the tests that need no root, under ASan and UBSan; installs nothing
# make test-bpf    the tests under real BPF; needs root and installs nothing
# make bench       the speed and memory targets; installs what is missing. PARTS= picks some.
# make lint        formatting, clang-tidy, shellcheck and a build with -Werror
# FILTER='cpython/*' runs only the tests whose suite/name matches.
.PHONY: bench demo test test-unit test-bpf test-programs lint lint-files need-root

# A sub-make inherits the job server if there is one, and otherwise uses every core.
PARALLEL = --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))
TEST_FLAGS := $(USER_FLAGS) -Itests $(ENGINE_INCLUDES)
TEST_LIBS = $(shell pkg-config --libs criterion libcurl zlib)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c)) $(filter-out user/cli/main.c,$(SOURCES))
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/sanitized/%.o)
BPF_TEST_SOURCES := $(sort $(wildcard tests/support/*.c tests/kernel/*.c tests/runtimes/*.c))
BPF_TEST_OBJECTS := $(BPF_TEST_SOURCES:%.c=$(BUILD)/%.o) $(filter $(BUILD)/user/base/%,$(OBJECTS))

# Runs a Criterion program with more options. Criterion reports what a filter leaves out as skipped.
define run_tests
$(Q)GCTRACE=$(abspath $(BUILD)/gctrace) $(1) $(2) --tap=$(1).tap $(if $(FILTER),--filter '$(FILTER)')
$(if $(CI),$(if $(FILTER),,$(Q)! grep '# SKIP' $(1).tap || { echo 'A skip fails in CI.'; exit 1; }))
endef

need-root:
	@[ "$$(id -u)" = 0 ] || { echo 'Tracing needs root: run sudo make $(MAKECMDGOALS)' >&2; exit 1; }

demo: need-root
	$(Q)scripts/setup build demo
	$(Q)$(MAKE) $(PARALLEL) all
	$(BUILD)/gctrace -- /usr/bin/python3 demo/orders.py

test: need-root
	$(Q)scripts/setup build test
	$(Q)$(MAKE) $(PARALLEL) test-programs
	$(Q)$(MAKE) --no-print-directory test-unit
	$(Q)$(MAKE) --no-print-directory test-bpf

bench: need-root
	$(Q)scripts/setup build test bench
	$(Q)$(MAKE) $(PARALLEL) all
	$(Q)GCTRACE=$(abspath $(BUILD)/gctrace) /usr/bin/python3 tests/bench/run.py $(PARTS)

test-programs: $(BUILD)/gctrace $(BUILD)/unit-tests $(BUILD)/bpf-tests

test-unit: $(BUILD)/unit-tests
	$(call run_tests,$<)

# One at a time, because they compare clocks.
test-bpf: $(BUILD)/bpf-tests $(BUILD)/gctrace need-root
	$(call run_tests,$<,--jobs 1)

$(BUILD)/unit-tests: $(UNIT_OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(SANITIZE) -pthread $(LDFLAGS) -o $@ $^ $(LIBS) $(TEST_LIBS)

$(BUILD)/bpf-tests: $(BPF_TEST_OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) -pthread $(LDFLAGS) -o $@ $^ $(LIBS) $(TEST_LIBS)

$(BUILD)/sanitized/%.o: %.c | $(GENERATED)
	$(call say,CC)
	$(Q)$(CC) $(TEST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

$(BUILD)/tests/%.o: tests/%.c
	$(call say,CC)
	$(Q)$(CC) $(TEST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

# Each check of a file leaves a stamp, so only what changed is checked again.
C_FILES := $(sort $(shell find bpf include vmlinux user tests -name '*.[ch]'))
SCRIPTS := .ci/run $(shell grep -rlE '^.!/bin/(ba)?sh' scripts tests demo)
TIDY_STAMPS := $(patsubst %,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = $(if $(filter bpf/%,$<),$(BPF_FLAGS),$(TEST_FLAGS))

lint:
	$(Q)$(MAKE) $(PARALLEL) --keep-going --output-sync lint-files
	$(Q)$(MAKE) $(PARALLEL) WERROR=1 BUILD=$(BUILD)/werror CFLAGS=-O2 SANITIZE= test-programs

lint-files: $(C_FILES:%=$(BUILD)/lint/%.format) $(TIDY_STAMPS) $(BUILD)/lint/shellcheck

$(BUILD)/lint/%.format: % .clang-format
	$(Q)mkdir -p $(@D) && clang-format --dry-run --Werror $< && touch $@

$(BUILD)/lint/%.tidy: % $(wildcard .clang-tidy */.clang-tidy */*/.clang-tidy) | $(GENERATED)
	$(call say,TIDY)
	$(Q)$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	$(Q)clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics && touch $@

$(BUILD)/lint/shellcheck: $(SCRIPTS)
	$(call say,SHELL)
	$(Q)shellcheck $^ && touch $@

-include $(UNIT_OBJECTS:.o=.d) $(BPF_TEST_SOURCES:%.c=$(BUILD)/%.d) $(TIDY_STAMPS:=.d)

include $(wildcard tests/*/*.mk)

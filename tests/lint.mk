# make lint        clang-format, clang-tidy, shellcheck, flake8, the layout, and a build with -Werror
.PHONY: lint lint-files lint-layout

# Each check of a file leaves a stamp, so only what changed is checked again.
C_FILES := $(sort $(shell find bpf include packaging vmlinux user tests -name '*.[ch]'))
SCRIPTS := .ci/run $(shell grep -rlE '^.!/bin/(ba)?sh' scripts packaging tests demo) \
	packaging/completion.bash
PYTHON_FILES := $(sort $(shell find demo scripts tests -name '*.py'))
TIDY_STAMPS := $(patsubst %,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = $(if $(filter bpf/%,$<),$(BPF_FLAGS),$(TEST_FLAGS))

lint:
	$(Q)$(MAKE) $(PARALLEL) --keep-going --output-sync lint-files
	$(Q)$(MAKE) $(PARALLEL) WERROR=1 test-programs

lint-files: $(C_FILES:%=$(BUILD)/lint/%.format) $(TIDY_STAMPS) $(BUILD)/lint/shellcheck \
	$(BUILD)/lint/flake8 lint-layout

lint-layout:
	$(Q)/usr/bin/python3 -B tests/check_layout.py

$(BUILD)/lint/%.format: % .clang-format
	$(Q)mkdir -p $(@D) && clang-format --dry-run --Werror $< && touch $@

$(BUILD)/lint/%.tidy: % $(wildcard .clang-tidy */.clang-tidy */*/.clang-tidy) | $(GENERATED)
	$(call say,TIDY)
	$(Q)$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	$(Q)clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics && touch $@

$(BUILD)/lint/shellcheck: $(SCRIPTS)
	$(call say,SHELL)
	$(Q)shellcheck $^ && touch $@

$(BUILD)/lint/flake8: $(PYTHON_FILES) .flake8
	$(call say,FLAKE8)
	$(Q)flake8 $(PYTHON_FILES) && touch $@

-include $(TIDY_STAMPS:=.d)

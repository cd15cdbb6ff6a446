# make test-fuzz   a short, seeded run of each libFuzzer target; needs no root and installs nothing
# FUZZ_SECONDS=600 runs each for that long instead, from a random seed. FUZZERS= picks some.
.PHONY: test-fuzz fuzz-programs

FUZZERS := usdt gotable planner proc profile recording answers inspection script runtime_memory
FUZZ := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all -fno-omit-frame-pointer
FUZZED := $(filter-out user/cli/main.c,$(shell grep -L 'gctrace\.skel\.h' $(SOURCES))) tests/fuzz/input.c
FUZZ_OBJECTS := $(FUZZED:%.c=$(FUZZ)/%.o) $(PROTOS:=.o)

test-fuzz:
	$(Q)$(MAKE) $(PARALLEL) --output-sync $(FUZZERS:%=fuzz-%)

.PHONY: $(FUZZERS:%=fuzz-%)
$(FUZZERS:%=fuzz-%): fuzz-%: $(FUZZ)/fuzz-% $(FUZZ)/seeds.made
	$(Q)tests/fuzz/run $(FUZZ) $* $(FUZZ_SECONDS)

fuzz-programs: $(FUZZERS:%=$(FUZZ)/fuzz-%) $(FUZZ)/seeds.made

$(FUZZERS:%=$(FUZZ)/fuzz-%): $(FUZZ)/fuzz-%: $(FUZZ)/tests/fuzz/%.o $(FUZZ)/libgctrace.a
	$(call say,LINK)
	$(Q)$(CLANG) $(FUZZ_FLAGS) -pthread $(LDFLAGS) -o $@ $(filter %.o,$^) $(FUZZ)/libgctrace.a \
		-Wl,--as-needed $(LIBS)

$(FUZZ)/fuzz-recording: $(FUZZ)/tests/fuzz/json_mutator.o

$(FUZZ)/libgctrace.a: $(FUZZ_OBJECTS)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(FUZZ)/%.o: %.c | $(GENERATED)
	$(call say,CC)
	$(Q)$(CLANG) $(TEST_FLAGS) $(CPPFLAGS) $(FUZZ_FLAGS) -MD -MP -c -o $@ $<

$(FUZZ)/seeds.made: tests/fuzz/make-seeds $(PROFILES) $(wildcard tests/fuzz/seeds/* \
		tests/samples/* tests/fixtures/*.yaml tests/fixtures/arch/arm64/*) $(addprefix tests/fixtures/,toy.c phases.c symbols.c split-debug)
	$(call say,SEEDS)
	$(Q)$< $(FUZZ)/seeds && touch $@

-include $(FUZZED:%.c=$(FUZZ)/%.d) $(FUZZERS:%=$(FUZZ)/tests/fuzz/%.d)

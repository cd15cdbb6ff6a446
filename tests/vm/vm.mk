# make test-vm     the tests in tests/vm/short on Debian's kernels, under QEMU; installs what is
#                  missing, so needs root. FULL=1 takes tests/vm/full too, and FILTER other tests.
#                  KERNELS=6.1 picks a kernel.
# make test-arm64  the same on arm64, with tests/vm/short-arm64 on one kernel or full-arm64 on both
.PHONY: test-vm test-arm64

test-vm: need-root
	$(Q)scripts/setup build vm
	$(Q)$(MAKE) $(PARALLEL) $(BUILD)/gctrace $(BUILD)/bpf-tests
	$(Q)FILTER='$(FILTER)' tests/vm/run $(BUILD) $(if $(FULL),full,short) $(KERNELS)

test-arm64: need-root
	$(Q)scripts/setup build vm arm64 $(if $(FULL)$(FILTER),slow-vm)
	$(Q)$(MAKE) $(PARALLEL) ARCH=arm64 build/arm64/gctrace build/arm64/bpf-tests
	$(Q)FILTER='$(FILTER)' tests/vm/run-arm64 build/arm64 arm64$(if $(FULL)$(FILTER),-runtimes) \
		tests/vm/$(if $(FULL),full,short)-arm64 $(or $(KERNELS),6.1 $(if $(FULL),6.12))

VM_TEST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard tests/vm/*.c)))

$(BUILD)/bpf-tests: $(VM_TEST_OBJECTS)

-include $(VM_TEST_OBJECTS:.o=.d)

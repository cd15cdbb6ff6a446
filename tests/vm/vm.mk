# make test-vm     the tests in tests/vm/short on Debian's kernels, under QEMU; installs what is
#                  missing, so needs root. FULL=1 takes tests/vm/full too, and FILTER other tests.
#                  KERNELS=6.1 picks a kernel.
.PHONY: test-vm

test-vm: need-root
	$(Q)scripts/setup build vm
	$(Q)$(MAKE) $(PARALLEL) $(BUILD)/gctrace $(BUILD)/bpf-tests
	$(Q)FILTER='$(FILTER)' tests/vm/run $(BUILD) $(if $(FULL),full,short) $(KERNELS)

VM_TEST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard tests/vm/*.c)))

$(BUILD)/bpf-tests: $(VM_TEST_OBJECTS)

-include $(VM_TEST_OBJECTS:.o=.d)

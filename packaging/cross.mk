# For an ARCH that is not this machine's: clang, against the libraries that `scripts/setup arm64` unpacks.
ifneq ($(ARCH),arm64)
$(error ARCH can be $(HOST_ARCH), which is this machine's, or arm64)
endif
BUILD := build/$(ARCH)
TRIPLET := aarch64-linux-gnu
SYSTEM := $(or $(GCTRACE_TEST_CACHE),/var/cache/gctrace-tests)/arm64
CC := clang --target=$(TRIPLET) --sysroot=$(SYSTEM)
LDFLAGS += -fuse-ld=lld
STRIP := $(TRIPLET)-strip
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSTEM) \
	PKG_CONFIG_LIBDIR=$(SYSTEM)/usr/lib/$(TRIPLET)/pkgconfig:$(SYSTEM)/usr/share/pkgconfig pkg-config

ifeq ($(wildcard $(SYSTEM))$(filter clean,$(MAKECMDGOALS)),)
$(error the libraries for $(ARCH) are not in $(SYSTEM); run sudo scripts/setup build $(ARCH))
endif

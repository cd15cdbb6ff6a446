# `make` builds build/gctrace and installs nothing. The targets that say so install what they need.
# make install, make uninstall   under $(DESTDIR)$(PREFIX)
# make deb                       build/gctrace_VERSION_ARCH.deb
# make dist                      build/gctrace-VERSION-MACHINE.tar.gz, which runs where it is unpacked
# make ARCH=arm64                builds for that architecture, in build/arm64; also with dist
VERSION := 0.2.0
HOST_ARCH := $(patsubst aarch64,arm64,$(patsubst x86_64,x86,$(shell uname -m)))
ARCH := $(HOST_ARCH)
BUILD := build
PKG_CONFIG ?= pkg-config
STRIP ?= strip
HOST_TRIPLET := $(shell uname -m)-linux-gnu
TRIPLET := $(HOST_TRIPLET)
ifneq ($(ARCH),$(HOST_ARCH))
include packaging/cross.mk
endif

CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool || echo bpftool)
PROTOC ?= protoc
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local

PACKAGES := libmicrohttpd libbpf libelf libdw yaml-0.1 jansson libisal liblzma libprotobuf-c libseccomp \
	ncursesw
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
USER_FLAGS := -std=gnu11 -D_GNU_SOURCE -DGCTRACE_VERSION='"$(VERSION)"' -Iuser -Iinclude \
	-isystem $(BUILD)/generated -pthread
HARDENING := -fstack-protector-strong
LINK_HARDENING := -Wl,-z,relro,-z,now
LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lZydis -liberty -lunistring -lm
# BTF, DWARF and assertions name source files, and must not say where they were built.
RELATIVE_PATHS := '-ffile-prefix-map=$(CURDIR)=.' -ffile-prefix-map=$(BUILD)=build
ENGINE_INCLUDES := -iquote bpf -iquote bpf/arch/$(ARCH)
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -fdebug-compilation-dir=. -Iinclude \
	-Ivmlinux -Ivmlinux/$(ARCH) $(ENGINE_INCLUDES) -idirafter /usr/include/$(HOST_TRIPLET)

# Every file at any depth, but for what runs only on other architectures.
USER_FILES := $(sort $(shell find user -type f ! -path 'user/arch/*/host.c') user/arch/$(ARCH)/host.c)
PROFILES := $(filter %.yaml,$(USER_FILES))
SOURCES := $(filter %.c,$(USER_FILES))
PROTO_FILES := $(filter %.proto,$(USER_FILES))
PROTOS := $(patsubst %.proto,$(BUILD)/generated/%.pb-c,$(notdir $(PROTO_FILES)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(PROTOS:=.o)
BPF_SOURCES := $(sort $(shell find bpf -name '*.bpf.c'))
BPF_NAMES := $(patsubst %.bpf.c,%,$(notdir $(BPF_SOURCES)))
GENERATED := $(BPF_NAMES:%=$(BUILD)/generated/%.skel.h) $(BUILD)/generated/profiles.inc \
	$(PROTOS:=.h)

Q := $(if $(V),,@)
# Ends each compilation that has our warnings on. One without -Werror leaves a mark, by which a build
# with WERROR=1 knows what it must compile again.
note_strictness = && $(if $(WERROR),rm -f,touch) $@.lax
say = $(if $(V),,@$(if $(QUIET),:,printf) '  %-6s %s\n' $(1) $@;) mkdir -p $(@D)

.DELETE_ON_ERROR:
.SECONDARY: $(BPF_NAMES:%=$(BUILD)/bpf/%.o) $(GENERATED) $(PROTOS:=.c)
.PHONY: all clean deb dist install uninstall FORCE

all: $(BUILD)/gctrace

ifdef WERROR
$(basename $(shell find $(BUILD) -name '*.o.lax' 2>/dev/null)): FORCE
endif

$(BUILD)/gctrace: $(OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LINK_HARDENING) -pthread $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/user/%.o: user/%.c Makefile | $(GENERATED)
	$(call say,CC)
	$(Q)$(CC) $(USER_FLAGS) $(WARNINGS) $(HARDENING) $(RELATIVE_PATHS) $(CPPFLAGS) $(CFLAGS) \
		-MD -MP -c -o $@ $< $(note_strictness)

vpath %.bpf.c $(sort $(dir $(BPF_SOURCES)))
$(BUILD)/bpf/%.o: %.bpf.c Makefile
	$(call say,BPF)
	$(Q)$(CLANG) $(BPF_FLAGS) -Wall -Wextra -Wshadow -Wno-unused-parameter $(if $(WERROR),-Werror) \
		-MD -MP -c -o $@ $< $(note_strictness)

# Linking the one object drops its DWARF and keeps its BTF.
$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.o
	$(call say,SKEL)
	$(Q)$(BPFTOOL) gen object $(<:.o=.linked.o) $<
	$(Q)$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $*_bpf > $@

$(BUILD)/generated/profiles.inc: scripts/embed $(PROFILES)
	$(call say,EMBED)
	$(Q)$^ > $@

vpath %.proto $(sort $(dir $(PROTO_FILES)))
$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto
	$(call say,PROTO)
	$(Q)$(PROTOC) --proto_path=$(<D) --c_out=$(@D) $<

# Generated code is not held to our warnings.
$(BUILD)/generated/%.pb-c.o: $(BUILD)/generated/%.pb-c.c Makefile | $(PROTOS:=.h)
	$(call say,CC)
	$(Q)$(CC) $(USER_FLAGS) $(HARDENING) $(RELATIVE_PATHS) $(CPPFLAGS) $(CFLAGS) \
		-MD -MP -c -o $@ $<

$(BUILD)/unit-tests: $(PROTOS:=.o)

ROOT = $(DESTDIR)$(PREFIX)
MAN_PAGE = $(ROOT)/share/man/man1/gctrace.1
COMPLETION = $(ROOT)/share/bash-completion/completions/gctrace
DOC_FOLDER = $(ROOT)/share/doc/gctrace
# They keep their places, so that the links between them work.
DOCUMENTS = LICENSE $(wildcard README.md CHANGELOG.md) $(shell find docs deploy -type f ! -name gctrace.1)

install: $(BUILD)/gctrace
	$(Q)install -D -m 755 $< '$(ROOT)/bin/gctrace'
	$(Q)install -D -m 644 docs/gctrace.1 '$(MAN_PAGE)'
	$(Q)install -D -m 644 packaging/completion.bash '$(COMPLETION)'
	$(Q)for file in $(DOCUMENTS); do install -D -m 644 $$file '$(DOC_FOLDER)'/$$file || exit; done

uninstall:
	$(Q)rm -f '$(ROOT)/bin/gctrace' '$(MAN_PAGE)' '$(COMPLETION)'
	$(Q)rm -rf '$(DOC_FOLDER)'

deb: $(BUILD)/gctrace
	$(Q)rm -rf $(BUILD)/package
	$(Q)$(MAKE) --no-print-directory -o $< install DESTDIR=$(BUILD)/package/debian/gctrace PREFIX=/usr
	$(Q)packaging/build-deb $(VERSION) $(BUILD)/package $(BUILD)

DIST = gctrace-$(VERSION)-$(firstword $(subst -, ,$(TRIPLET)))

$(BUILD)/launcher: packaging/launcher.c user/base/self.h
	$(call say,CC)
	$(Q)$(CC) $(USER_FLAGS) $(WARNINGS) $(HARDENING) $(RELATIVE_PATHS) -O2 -static -s $(LDFLAGS) -o $@ $<

dist: $(BUILD)/gctrace $(BUILD)/launcher
	$(Q)rm -rf $(BUILD)/$(DIST)
	$(Q)install -D $(BUILD)/launcher $(BUILD)/$(DIST)/gctrace
	$(Q)install -D --strip --strip-program=$(STRIP) $< $(BUILD)/$(DIST)/lib/program
	$(Q)packaging/bundle $(BUILD)/$(DIST) '$(SYSTEM)' $(TRIPLET)
	$(Q)cp --parents $(DOCUMENTS) docs/gctrace.1 $(BUILD)/$(DIST)
	$(Q)tar -C $(BUILD) --owner=0 --group=0 --mode=u=rwX,go=rX --sort=name -czf $(BUILD)/$(DIST).tar.gz $(DIST)
	@echo $(BUILD)/$(DIST).tar.gz

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(BPF_NAMES:%=$(BUILD)/bpf/%.d)
-include tests/tests.mk

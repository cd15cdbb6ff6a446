#include "binary/elf/names.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* The demanglers recurse, so a long name from an untrusted file could overflow the stack. */
#define MAX_MANGLED 1024
/* Each back reference can double a name's length. A name beyond either limit stays mangled. */
#define MAX_DEMANGLED 16384

static size_t length_without_suffixes(const char *symbol)
{
    static const char *const suffixes[] = {
        ".lto_priv.",  ".llvm.",   ".isra.", ".constprop.", ".specialized.",
        ".localalias", ".__uniq.", ".cold",  ".part.",      "@"};
    size_t length = strlen(symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *at = strstr(symbol, suffixes[i]);
        if (at && (size_t)(at - symbol) < length)
            length = (size_t)(at - symbol);
    }
    return length;
}

struct printing {
    jmp_buf too_long;
    size_t length;
    char text[MAX_DEMANGLED];
};

/* The callback form of the demangler allocates nothing, so a longjmp out of it leaks nothing. */
static void print_piece(const char *piece, size_t length, void *context)
{
    struct printing *printing = context;
    if (length > sizeof(printing->text) - printing->length)
        longjmp(printing->too_long, 1);
    memcpy(printing->text + printing->length, piece, length);
    printing->length += length;
}

static char *demangle_cpp(struct arena *arena, const char *symbol)
{
    struct printing printing;
    printing.length = 0;
    if (setjmp(printing.too_long))
        return NULL;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_RET_DROP, print_piece, &printing)
               ? arena_strndup(arena, printing.text, printing.length)
               : NULL;
}

static char *demangle_d(struct arena *arena, const char *symbol)
{
    char *demangled = dlang_demangle(symbol, 0);
    char *name =
        demangled && strlen(demangled) <= MAX_DEMANGLED ? arena_strdup(arena, demangled) : NULL;
    free(demangled);
    return name;
}

static char *demangle(struct arena *arena, const char *symbol)
{
    char *plain = arena_strndup(arena, symbol, length_without_suffixes(symbol));
    if (strlen(plain) <= MAX_MANGLED && text_starts(plain, "_Z"))
        return demangle_cpp(arena, plain) ?: plain;
    if (strlen(plain) <= MAX_MANGLED && text_starts(plain, "_D"))
        return demangle_d(arena, plain) ?: plain;
    return plain;
}

/* Cuts a final "(...)" and any qualifiers after it. Go's "(*T).method" has none. */
static void drop_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || (at[1] && at[1] != ' '))
        return;
    for (int open = 1; at > name;) {
        at--;
        open += (*at == ')') - (*at == '(');
        if (!open) {
            *at = '\0';
            return;
        }
    }
}

char *name_demangle(struct arena *arena, const char *symbol)
{
    char *name = demangle(arena, symbol);
    drop_parameters(name);
    return name;
}

enum name_match name_match(const char *symbol, const char *wanted)
{
    if (strcmp(symbol, wanted) == 0)
        return NAME_EQUALS;
    size_t length = length_without_suffixes(symbol);
    bool is_part = strstr(symbol + length, NAME_PART "."),
         wants_part = text_ends(wanted, NAME_PART);
    if (strstr(symbol + length, ".cold") || is_part != wants_part)
        return NAME_DIFFERS;
    size_t wanted_length = strlen(wanted) - (wants_part ? strlen(NAME_PART) : 0);
    if (length == wanted_length && strncmp(symbol, wanted, length) == 0)
        return NAME_EQUALS;

    struct arena scratch = {0};
    wanted = arena_strndup(&scratch, wanted, wanted_length);
    const char *name =
        text_ends(wanted, ")") ? demangle(&scratch, symbol) : name_demangle(&scratch, symbol);
    enum name_match match = NAME_DIFFERS;
    if (strcmp(name, wanted) == 0)
        match = NAME_EQUALS;
    else if (text_ends(name, wanted) && strchr(".:/", name[strlen(name) - strlen(wanted) - 1]))
        match = NAME_ENDS_WITH;
    else if (text_ends(wanted, "*") && strncmp(name, wanted, wanted_length - 1) == 0)
        match = NAME_STARTS_WITH;
    arena_release(&scratch);
    return match;
}

bool name_is_clone(const char *symbol)
{
    return strstr(symbol, ".isra.") || strstr(symbol, ".constprop.") ||
           strstr(symbol, ".specialized.") || strstr(symbol, NAME_PART ".");
}

char *name_stem(struct arena *arena, const char *wanted)
{
    /* The longest identifier outside any parameter list: mangling keeps identifiers whole. */
    char *name = arena_strdup(arena, wanted);
    drop_parameters(name);
    size_t best = 0, best_length = 0;
    for (size_t at = 0; name[at] && name[at] != '<' && name[at] != '!';) {
        size_t length = 0;
        while (isalnum((unsigned char)name[at + length]) || name[at + length] == '_')
            length++;
        if (length >= best_length) {
            best = at;
            best_length = length;
        }
        at += length ? length : 1;
    }
    return arena_strndup(arena, name + best, best_length);
}

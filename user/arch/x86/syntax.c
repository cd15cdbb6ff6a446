/* Registers and operands of x86-64, as profiles and USDT notes write them. */
#include "arch/x86/x86.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool x86_parse_register(const char **text, struct gct_operand *operand)
{
    size_t length = 0;
    while (isalnum((unsigned char)(*text)[length]))
        length++;
    for (ZydisRegister reg = ZYDIS_REGISTER_AL; reg <= ZYDIS_REGISTER_R15; reg++) {
        const char *name = ZydisRegisterGetString(reg);
        if (!is_high_byte(reg) && strlen(name) == length && strncmp(name, *text, length) == 0) {
            *operand = (struct gct_operand){
                .reg = general(reg),
                .size = (uint8_t)(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8)};
            *text += length;
            return true;
        }
    }
    return false;
}

size_t x86_usdt_argument_length(const char *arguments)
{
    return strcspn(arguments, " ");
}

/* AT&T syntax: $5, %eax, (%rax) or -8(%rbp). */
bool x86_parse_usdt_operand(const char *text, struct gct_operand *operand)
{
    if (*text == '%') {
        text++;
        return x86_parse_register(&text, operand) && !*text;
    }
    char *end;
    int64_t number = strtoll(text + (*text == '$'), &end, 0);
    if (*text == '$') {
        *operand = (struct gct_operand){.reg = GCT_REG_NONE, .offset = number};
        return end > text + 1 && !*end;
    }
    if (strncmp(end, "(%", 2) != 0)
        return false;
    text = end + 2;
    if (!x86_parse_register(&text, operand) || strcmp(text, ")") != 0)
        return false;
    operand->offset = number;
    operand->loads = 1;
    return true;
}

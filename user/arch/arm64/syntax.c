/* Registers and operands of arm64, as profiles and USDT notes write them. */
#include "arch/arm64/arm64.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

/* x0 to x30, w0 to w30, sp, xzr and wzr. */
bool arm64_parse_register(const char **text, struct gct_operand *operand)
{
    const char *name = *text, *end = name;
    struct gct_operand found = {.size = *name == 'w' ? 4 : 8};
    if (text_starts(name, "sp")) {
        found.reg = XSP;
        end += 2;
    } else if (text_starts(name, "xzr") || text_starts(name, "wzr")) {
        found.reg = GCT_REG_NONE;
        end += 3;
    } else if ((*name == 'x' || *name == 'w') && isdigit((unsigned char)name[1])) {
        unsigned long number = strtoul(name + 1, (char **)&end, 10);
        if (number > X30)
            return false;
        found.reg = (uint8_t)number;
    }
    if (end == name || isalnum((unsigned char)*end))
        return false;
    *operand = found;
    *text = end;
    return true;
}

size_t arm64_usdt_argument_length(const char *arguments)
{
    size_t length = strcspn(arguments, " [");
    if (arguments[length] == '[')
        length += strcspn(arguments + length, "]");
    return length + strcspn(arguments + length, " ");
}

static bool parse_number(const char **text, int64_t *number)
{
    const char *start = *text + (**text == '#');
    *number = strtoll(start, (char **)text, 0);
    return *text > start;
}

/* 5, x0, [x0] or [sp, 16]. */
bool arm64_parse_usdt_operand(const char *text, struct gct_operand *operand)
{
    if (*text != '[') {
        *operand = (struct gct_operand){.reg = GCT_REG_NONE};
        int64_t number = 0;
        bool is_read = arm64_parse_register(&text, operand) || parse_number(&text, &number);
        operand->offset = number;
        return is_read && !*text;
    }
    text++;
    int64_t offset = 0;
    if (!arm64_parse_register(&text, operand))
        return false;
    if (*text == ',') {
        text += 1 + strspn(text + 1, " ");
        if (!parse_number(&text, &offset))
            return false;
    }
    operand->offset = offset;
    operand->loads = 1;
    return text_equal(text, "]");
}

/* A profile's YAML, locators and operands. */
#include "profile/profile.h"
#include "base/text.h"
#include "fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    struct profile *profile = profile_parse("input", (const char *)data, size, &error);
    require(profile ? profile->name != NULL : text_starts(error.what, "input"));
    profile_free(profile);
    return 0;
}

#include <criterion/criterion.h>

#include "binary/elf/names.h"

Test(names, a_compilers_copy_of_a_function_has_its_name_and_is_a_clone)
{
    const char *const copies[] = {"sweep.isra.0", "sweep.constprop.2", "sweep.specialized.4"};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        cr_assert_eq(name_match(copies[i], "sweep"), NAME_EQUALS, "%s", copies[i]);
        cr_assert(name_is_clone(copies[i]), "%s", copies[i]);
    }
    cr_assert_not(name_is_clone("sweep.lto_priv.0"));
}

Test(names, a_final_star_stands_for_any_ending_and_loses_to_a_whole_name)
{
    cr_assert_eq(name_match("collect__system_12", "collect__system_*"), NAME_STARTS_WITH);
    cr_assert_eq(name_match("_ZN4Heap7collectEv", "Heap::coll*"), NAME_STARTS_WITH);
    cr_assert_eq(name_match("collect_12.cold", "collect_*"), NAME_DIFFERS);
    cr_assert_eq(name_match("recollect_12", "collect_*"), NAME_DIFFERS);
    cr_assert_eq(name_match("_ZN3PtrdeEv", "Ptr::operator*"), NAME_EQUALS);
}

/* The list of runtimes whose own structures can be read. */
#include "base/text.h"
#include "runtimes/cpython/frames.h"
#include "runtimes/php/frames.h"
#include "runtimes/ruby/frames.h"

const struct interpreter *interpreter_of(const char *runtime)
{
    static const struct interpreter *const known[] = {&cpython_interpreter, &php_interpreter,
                                                      &ruby_interpreter};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_equal(runtime, known[i]->runtime))
            return known[i];
    return NULL;
}

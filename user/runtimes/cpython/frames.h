#pragma once

#include "runtimes/interpreter.h"

extern const struct interpreter cpython_interpreter;

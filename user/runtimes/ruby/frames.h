#pragma once

#include "runtimes/interpreter.h"

extern const struct interpreter ruby_interpreter;

#pragma once

#include "runtimes/interpreter.h"

extern const struct interpreter php_interpreter;

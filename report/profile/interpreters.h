/*
 * Interpreters whose C functions stand in a profile in place of the program's own. Their debug
 * files would not help, so they have remedies of their own.
 */
#pragma once

#include "image/naming/symbolize.h"
#include "report/profile/profile.h"

/* What is missing where that function runs, unless its language's frames were read; or NULL. */
const struct image_lack *interpreter_lack(const struct function *function);

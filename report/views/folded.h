/* Folded stacks: "COMM;OUTERMOST;...;INNERMOST COUNT", a line a distinct stack, in byte order. */
#pragma once

#include "report/profile/profile.h"

#include <stdio.h>

bool folded_write(FILE *out, const struct profile *profile, struct error *error);

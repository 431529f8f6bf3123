/* Reads folded stacks: "outermost;...;innermost COUNT", one a line. */
#pragma once

#include "base/lines.h"
#include "libsample/source.h"

bool folded_recognise(struct lines *preview);

/* Borrows the lines. */
struct source *folded_open(struct lines *lines, struct catalog *catalog);

/* trace-cmd's trace.dat, versions 6 and 7, with the events of all its CPUs and instances merged. */
#pragma once

#include "base/input.h"
#include "libsample/source.h"

bool trace_dat_recognise(struct cursor start);

/* Borrows the input. Damage among the events costs only what it hit, and comes as a loss. */
struct source *trace_dat_open(struct input *input, struct catalog *catalog, struct error *error);

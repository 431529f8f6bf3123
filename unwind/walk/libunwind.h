/* libunwind as a second engine: the oracle that the built-in walker is tested and timed against. */
#pragma once

#include "base/error.h"

struct walk_engine;

/* Fails if libunwind was not built in. It walks only the host's own architecture. */
const struct walk_engine *libunwind_engine(struct error *error);

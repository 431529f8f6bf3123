/* cgprobe's three outputs, on stdout. docs/reference/cgprobe.md gives their shapes. */
#pragma once

#include "image/points/points.h"
#include "image/symbols/demangle.h"

bool print_lines(struct points *points, const char *function, struct error *error);
bool print_functions(struct points *points, const char *glob, enum name_style style,
		     struct error *error);
bool print_sites(struct points *points, const char *spec, enum name_style style,
		 struct error *error);

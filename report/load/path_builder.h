/* Makes the profile's functions, locations and paths of the stacks that were symbolized. */
#pragma once

#include "report/load/stack_symbolizer.h"

struct path_builder;

/* Borrows all. Paths can be asked for once the symbolizer has resolved its frames. */
struct path_builder *path_builder_new(struct profile *profile, struct stack_symbolizer *symbolizer,
				      const struct naming_options *options, unsigned details);
void path_builder_free(struct path_builder *builder);

/* Drops the profile's locations and paths. Its functions keep their ids. */
void path_builder_restart(struct path_builder *builder);

/* With `inlines` come tail callers too. Exact counts are of real calls, and have neither. */
path_id path_builder_path(struct path_builder *builder, stack_id stack, bool inlines);

/* A function that stands for a printable name which is no code. */
function_id path_builder_marker(struct path_builder *builder, const char *name);

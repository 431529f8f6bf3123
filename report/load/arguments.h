/* A command's arguments can hold secrets, so they stay out of files that are made to be sent. */
#pragma once

#include <stddef.h>

/* How much of cgrec's FACT_COMMAND says what was profiled and names the program. */
size_t arguments_start(const char *command);

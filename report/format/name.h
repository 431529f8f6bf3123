/* Fits a function's name into little room, for text, the terminal and pictures alike. */
#pragma once

#include "base/buffer.h"

/*
 * Appends at most `width` characters of a printable name. It loses its arguments first, then its
 * outer scopes, as in "..::push_back", and only then the end of the function's own name.
 */
void name_append_fitted(struct buffer *out, const char *name, size_t width);

/* The option values that have a syntax of their own. Each parser adds to what `options` holds. */
#pragma once

#include "report/cli/options.h"

/* Names with commas between them, or file://PATH with one a line, as in perf. */
bool option_parse_names(struct options *options, const char *text, text_list *names,
			struct error *error);

/* 1,4-7 */
bool option_parse_numbers(struct options *options, const char *text, range_list *ranges,
			  struct error *error);

bool option_parse_percent(const char *text, double most, double *percent, struct error *error);
/* The name of a sort key, for which `word` may be another spelling. */
const char *option_spell_sort_key(const char *word);
bool option_parse_sort(struct options *options, const char *text, struct error *error);
bool option_parse_tree(struct options *options, const char *text, struct error *error);
bool option_parse_time(struct options *options, const char *text, struct error *error);

/* Whether the word after a bare -g is its value, rather than a file. */
bool option_is_tree_value(const char *text);

/* False where the name suggests no format. */
bool option_format_of_path(const char *path, enum format *format);

/* Whether the name promises a kind of file that we do not write, such as a PNG. */
bool option_path_misleads(const char *path);

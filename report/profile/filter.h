/* The filters that go by name: of commands, threads, libraries and functions. */
#pragma once

#include "report/profile/filter_options.h"
#include "report/profile/profile.h"

#include <regex.h>

struct filter;

/* Borrows the profile, which may go on growing. */
struct filter *filter_new(const struct profile *profile, const struct filter_options *options,
			  struct error *error);
void filter_free(struct filter *filter);

bool filter_passes_thread(const struct filter *filter, const struct thread *thread);

/* --focus and --ignore, which look at the whole path. */
bool filter_passes_path(struct filter *filter, path_id path);

/* --dsos and --symbols, which look at the innermost frame. */
bool filter_passes_leaf(struct filter *filter, path_id path);

/* By its name, its symbol, its name without parameters as in perf, or its short name. */
bool filter_function_is_called(const struct function *function, const char *typed);

/* Whether --dsos and --symbols let a function pass. */
bool filter_passes_function(const struct filter_options *options, const struct function *function);

/* Whether the path is in the midst of an interrupt, which is work even in the idle task. */
bool filter_is_interrupt(struct filter *filter, path_id path);

/*
 * Warns of each name that matches nothing in the profile, and gives the nearest that would. True if
 * such a name was meant to select something, rather than to leave it out.
 */
bool filter_warn_unmatched(struct filter *filter);

/* Compiles an extended regular expression, which the caller frees with regfree() on success. */
bool filter_compile(regex_t *regex, const char *pattern, struct error *error);

/* Sets the remedy to the name of the profile's function that is nearest to `typed`. Is false. */
bool filter_suggest_function(const struct profile *profile, const char *typed, struct error *error);

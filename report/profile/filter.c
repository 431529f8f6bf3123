#include "report/profile/filter.h"

#include "base/suggest.h"
#include "base/text.h"
#include "image/symbols/demangle.h"
#include "image/symbols/shared_name.h"

/* Facts about a function. A path has those of all its functions. */
enum trait {
	TRAIT_FOCUSED = 1 << 0,
	TRAIT_IGNORED = 1 << 1,
	TRAIT_INTERRUPT = 1 << 2,
	TRAIT_LISTED = 1 << 3,
};

struct pattern {
	regex_t regex;
	bool compiled;
	bool matched;
};

struct filter {
	const struct profile *profile;
	const struct filter_options *options;
	struct pattern focus;
	struct pattern ignore;
	VECTOR(uint8_t) functions;
	VECTOR(uint8_t) paths;
};

bool filter_compile(regex_t *regex, const char *pattern, struct error *error)
{
	const int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[256];

	if (!code)
		return true;
	regerror(code, regex, reason, sizeof reason);
	error_set(error, "'%s' is not a regular expression: %s", pattern, reason);
	return error_remedy(error,
			    "put a backslash before each of ( ) [ * + that is part of a name");
}

static bool pattern_compile(struct pattern *pattern, const char *text, struct error *error)
{
	pattern->compiled = text && filter_compile(&pattern->regex, text, error);
	return pattern->compiled || !text;
}

static bool pattern_matches(struct pattern *pattern, const char *name)
{
	const bool matches = pattern->compiled && regexec(&pattern->regex, name, 0, NULL, 0) == 0;

	pattern->matched |= matches;
	return matches;
}

struct filter *filter_new(const struct profile *profile, const struct filter_options *options,
			  struct error *error)
{
	struct filter *filter = xcalloc(1, sizeof *filter);

	filter->profile = profile;
	filter->options = options;
	vector_extend_to(&filter->paths, 1);
	if (pattern_compile(&filter->focus, options->focus, error) &&
	    pattern_compile(&filter->ignore, options->ignore, error))
		return filter;
	filter_free(filter);
	return NULL;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	if (filter->focus.compiled)
		regfree(&filter->focus.regex);
	if (filter->ignore.compiled)
		regfree(&filter->ignore.regex);
	vector_fini(&filter->functions);
	vector_fini(&filter->paths);
	free(filter);
}

bool filter_passes_thread(const struct filter *filter, const struct thread *thread)
{
	const struct filter_options *options = filter->options;
	bool listed = !options->comms.count;

	vector_for_each(comm, &options->comms)
		listed |= text_equal(*comm, thread->comm);
	return listed && range_list_passes(&options->pids, thread->pid) &&
	       range_list_passes(&options->tids, thread->tid);
}

bool filter_function_is_called(const struct function *function, const char *typed)
{
	CLEANUP(buffer_fini) struct buffer short_name = { 0 };

	if (text_equal(function->symbol, typed))
		return true;
	if (name_is_shared(function->symbol))
		return shared_name_find(function->symbol, typed, &short_name);
	if (text_starts_with(function->name, typed)) {
		const char *rest = function->name + strlen(typed);

		if (!*rest || *rest == '(' || text_starts_with(rest, " [clone "))
			return true;
	}
	if (!strpbrk(function->name, "(<"))
		return false;
	demangle_append(&short_name, function->symbol, NAME_SHORT);
	return text_equal(buffer_text(&short_name), typed);
}

static bool library_is_called(const struct function *function, const char *typed)
{
	return text_equal(function->library, text_base_name(typed));
}

static bool is_listed(const text_list *names, const struct function *function,
		      bool (*is_called)(const struct function *, const char *))
{
	vector_for_each(name, names)
		if (is_called(function, *name))
			return true;
	return !names->count;
}

bool filter_passes_function(const struct filter_options *options, const struct function *function)
{
	return is_listed(&options->dsos, function, library_is_called) &&
	       is_listed(&options->symbols, function, filter_function_is_called);
}

static bool handles_interrupts(const struct function *function)
{
	static const char *const parts[] = { "softirq",	   "handle_irq", "irq_exit",   "do_IRQ",
					     "_interrupt", "sysvec_",	 "irq_handler" };

	for (size_t i = 0; function->flags & FUNCTION_IN_KERNEL && i < ARRAY_COUNT(parts); i++)
		if (strstr(function->name, parts[i]))
			return true;
	return false;
}

static uint8_t judge_function(struct filter *filter, const struct function *function)
{
	return (pattern_matches(&filter->focus, function->name) ? TRAIT_FOCUSED : 0) |
	       (pattern_matches(&filter->ignore, function->name) ? TRAIT_IGNORED : 0) |
	       (handles_interrupts(function) ? TRAIT_INTERRUPT : 0) |
	       (filter_passes_function(filter->options, function) ? TRAIT_LISTED : 0);
}

static void judge_new_functions(struct filter *filter)
{
	while (filter->functions.count < filter->profile->functions.count) {
		const struct function *function =
			profile_function(filter->profile, (function_id)filter->functions.count);

		vector_push(&filter->functions,
			    function->first ? judge_function(filter, function) : 0);
	}
}

static unsigned path_traits(struct filter *filter, path_id path)
{
	const struct profile *profile = filter->profile;

	judge_new_functions(filter);
	for (path_id id = (path_id)filter->paths.count; id <= path; id++)
		vector_push(&filter->paths,
			    filter->paths.items[profile_path(profile, id)->callers] |
				    filter->functions.items[profile_path_function(profile, id)]);
	return filter->paths.items[path];
}

bool filter_passes_path(struct filter *filter, path_id path)
{
	if (filter->focus.compiled && !(path_traits(filter, path) & TRAIT_FOCUSED))
		return false;
	return !filter->ignore.compiled || !(path_traits(filter, path) & TRAIT_IGNORED);
}

bool filter_passes_leaf(struct filter *filter, path_id path)
{
	const struct profile *profile = filter->profile;

	if (!filter->options->dsos.count && !filter->options->symbols.count)
		return true;
	judge_new_functions(filter);
	for (const path_id physical = profile_physical_path(profile, path);;
	     path = profile_path(profile, path)->callers) {
		if (filter->functions.items[profile_path_function(profile, path)] & TRAIT_LISTED)
			return true;
		if (path == physical)
			return false;
	}
}

bool filter_is_interrupt(struct filter *filter, path_id path)
{
	return path_traits(filter, path) & TRAIT_INTERRUPT;
}

static bool suggest(const struct suggestion *nearest, const char *listing, struct error *error)
{
	if (nearest->best)
		return error_remedy(error, "did you mean '%s'?", nearest->best);
	return error_remedy(error, "'cgreport --stdio -g none -s %s' lists those that have samples",
			    listing);
}

bool filter_suggest_function(const struct profile *profile, const char *typed, struct error *error)
{
	CLEANUP(string_set_fini) struct string_set short_names = { 0 };
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	struct suggestion nearest = suggestion_for(typed);

	vector_for_each(function, &profile->functions) {
		if (!function->first)
			continue;
		buffer_clear(&name);
		demangle_append(&name, function->symbol, NAME_SHORT);
		suggestion_offer(&nearest, string_set_text(&short_names,
							   string_set_intern(&short_names,
									     buffer_text(&name))));
		suggestion_offer(&nearest, function->name);
	}
	return suggest(&nearest, "symbol", error);
}

static bool check_symbol(const struct profile *profile, const char *typed, struct error *error)
{
	vector_for_each(function, &profile->functions)
		if (function->first && filter_function_is_called(function, typed))
			return true;
	error_set(error, "--symbols: no sample is in a function named '%s'", typed);
	return filter_suggest_function(profile, typed, error);
}

static bool check_library(const struct profile *profile, const char *typed, struct error *error)
{
	struct suggestion nearest = suggestion_for(typed);

	vector_for_each(function, &profile->functions) {
		if (library_is_called(function, typed))
			return true;
		if (function->first)
			suggestion_offer(&nearest, function->library);
	}
	error_set(error, "--dsos: no sample is in a library named '%s'", typed);
	return suggest(&nearest, "dso", error);
}

static bool check_comm(const struct profile *profile, const char *typed, struct error *error)
{
	struct suggestion nearest = suggestion_for(typed);

	vector_for_each(thread, &profile->threads) {
		if (text_equal(thread->comm, typed))
			return true;
		suggestion_offer(&nearest, thread->comm);
	}
	error_set(error, "--comms: no sample is of a command named '%s'", typed);
	return suggest(&nearest, "comm", error);
}

static bool warn_of_names(const struct profile *profile, const text_list *names,
			  bool (*check)(const struct profile *, const char *, struct error *))
{
	struct error error;
	bool warned = false;

	vector_for_each(name, names)
		if (!check(profile, *name, &error)) {
			error_print(&error);
			warned = true;
		}
	return warned;
}

static void warn_of_pattern(const struct profile *profile, const char *option, const char *text,
			    const struct pattern *pattern)
{
	struct error error;

	if (!text || pattern->matched)
		return;
	error_set(&error, "%s: no function matches '%s'", option, text);
	filter_suggest_function(profile, text, &error);
	error_print(&error);
}

bool filter_warn_unmatched(struct filter *filter)
{
	const struct filter_options *options = filter->options;
	bool warned = false;

	if (options->focus || options->ignore)
		judge_new_functions(filter);
	warned |= warn_of_names(filter->profile, &options->comms, check_comm);
	warned |= warn_of_names(filter->profile, &options->dsos, check_library);
	warned |= warn_of_names(filter->profile, &options->symbols, check_symbol);
	warn_of_pattern(filter->profile, "--focus", options->focus, &filter->focus);
	warn_of_pattern(filter->profile, "--ignore", options->ignore, &filter->ignore);
	return warned || (options->focus && !filter->focus.matched);
}

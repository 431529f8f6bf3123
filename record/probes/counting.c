/*
 * --count-calls takes the cheapest way that is exact: the program's own hooks, else trampolines,
 * and for the functions that those leave, uprobes or hardware breakpoints.
 */
#include "base/text.h"
#include "image/points/entry.h"
#include "record/perf/kernel.h"
#include "record/probes/hooks.h"
#include "record/probes/state.h"

enum {
	NAMES_SHOWN = 5
};

/* As in "a, b and 3 more". */
static const char *name_functions(const site_list *functions, struct buffer *names)
{
	for (size_t i = 0; i < MIN(functions->count, NAMES_SHOWN); i++)
		buffer_printf(names, "%s%s", i ? ", " : "", functions->items[i].symbol);
	if (functions->count > NAMES_SHOWN)
		buffer_printf(names, " and %zu more", functions->count - NAMES_SHOWN);
	return buffer_text(names);
}

static void warn_of_loops(struct probes *probes, const site_list *functions)
{
	CLEANUP(buffer_fini) struct buffer names = { 0 };

	if (functions->count)
		event_queue_add_urgent_note(
			&probes->queue,
			"the counts of %s are upper bounds, since a loop leads to the first "
			"instruction; build with -pg to tell its rounds from calls",
			name_functions(functions, &names));
}

static bool start_preload(struct probes *probes, const struct patch_plan *plan, struct error *error)
{
	probes->preload =
		preload_new(&probes->subject, plan, probes->options->probes.call_glob, error);
	return probes->preload;
}

/* Registers and one word of the stack hold the return address on every architecture. */
static bool trap_functions(struct probes *probes, const site_list *functions, site_list *looping,
			   struct error *error)
{
	struct perf_request request = { .counter = *catalog_counter(probes->queue.catalog,
								    probes->calls) };

	if (!traps_prepare_user(&probes->traps, &probes->subject, functions, error))
		return false;
	request.counter.call_graph = CALL_GRAPH_NONE;
	perf_attr_add_features(&request.attr, FEATURE_DUMPS);
	vector_for_each(function, functions) {
		struct probe_site site = *function;

		entry_place_trap(probes->subject.binary, &site);
		if (!traps_add_user(&probes->traps, &probes->subject, &site, request, error))
			return false;
		if (site.is_shared)
			vector_push(looping, site);
	}
	return true;
}

/* So that they are not shown as never run. */
static void stop_watching(struct probes *probes, const site_list *functions)
{
	CLEANUP(map_fini) struct map left_out = { 0 };
	size_t kept = 0;

	vector_for_each(function, functions)
		map_set(&left_out, function->address, true);
	vector_for_each(function, &probes->watched)
		if (!map_get(&left_out, function->address))
			probes->watched.items[kept++] = *function;
	probes->watched.count = kept;
}

static void give_up_on(struct probes *probes, const site_list *functions, const struct error *why)
{
	CLEANUP(buffer_fini) struct buffer names = { 0 };

	probes_add_loss(probes, 0);
	event_queue_add_urgent_note(
		&probes->queue, "calls of %s are not counted: no jump fits at the entry, %s; %s",
		name_functions(functions, &names), why->cause, why->remedy);
	stop_watching(probes, functions);
}

/* Functions that have no hook get trampolines where they can. */
static bool count_with_hooks(struct probes *probes, struct error *error)
{
	CLEANUP(patch_plan_fini) struct patch_plan plan = { 0 };
	CLEANUP(vector_fini) site_list without = { 0 };
	CLEANUP(buffer_fini) struct buffer names = { 0 };

	hooks_split_functions(&probes->subject, &probes->watched, &without);
	vector_for_each(function, &without)
		vector_push(&probes->watched, *function);
	if (without.count && *subject_loader(&probes->subject))
		patch_plan_make(&plan, probes->subject.binary, &without);
	warn_of_loops(probes, &plan.looping);
	if (without.count)
		event_queue_add_note(&probes->queue,
				     "calls of %s are not counted, for lack of a hook; build every "
				     "object with the same flag",
				     name_functions(&without, &names));
	stop_watching(probes, &without);
	return start_preload(probes, &plan, error);
}

static bool count_unmodified(struct probes *probes, bool can_preload, struct error *error)
{
	CLEANUP(patch_plan_fini) struct patch_plan plan = { 0 };
	CLEANUP(vector_fini) site_list rest = { 0 };

	vector_for_each(function, &probes->watched)
		vector_push(&rest, *function);
	if (can_preload && *subject_loader(&probes->subject))
		patch_plan_make(&plan, probes->subject.binary, &rest);
	if (probes->options->verbose)
		print_notice("counting %zu functions through trampolines, and %zu through traps",
			     probes->watched.count - rest.count, rest.count);
	/* The library comes first, since it moves those that are loaded after it. */
	if (plan.patches.count && !start_preload(probes, &plan, error))
		return false;

	const bool has_trapped = !rest.count || trap_functions(probes, &rest, &plan.looping, error);

	warn_of_loops(probes, &plan.looping);
	if (has_trapped)
		return true;
	if (plan.patches.count && !probes_need_perf(probes)) {
		give_up_on(probes, &rest, error);
		return true;
	}

	const struct error refusal = *error;

	return error_remedy(error, "%s, or count a dynamic build with -finstrument-functions",
			    refusal.remedy);
}

/* A script, or a stock program such as sh or make, may start programs that have hooks. */
static bool may_be_launcher(const struct probes *probes)
{
	const struct subject *subject = &probes->subject;

	return !probes->options->probes.binary &&
	       (!subject->binary || !elf_file_section(binary_file(subject->binary), ".symtab"));
}

bool probes_prepare_counting(struct probes *probes, struct error *error)
{
	const char *glob = probes->options->probes.call_glob;
	const bool is_command = probes->options->target.kind == TARGET_COMMAND;
	struct subject *subject = &probes->subject;
	const bool can_preload = is_command && preload_is_possible(subject, error);
	const bool has_hooks = is_command && subject->binary && hooks_are_imported(subject);

	probes->calls = edges_intern_counter(probes->queue.catalog, "calls");
	if (subject->binary)
		subject_list_functions(subject, glob, &probes->watched);
	if (has_hooks && can_preload) {
		if (glob && !probes->watched.count &&
		    !subject_explain_no_function(subject, glob, error))
			event_queue_add_note(
				&probes->queue,
				"%s, so only libraries and other programs are counted; %s",
				error->cause, error->remedy);
		return count_with_hooks(probes, error);
	}
	if (is_command && !can_preload && probes->watched.count && *subject_loader(subject))
		print_notice("%s, so slower traps are tried; %s", error->cause, error->remedy);
	if (probes->watched.count)
		return count_unmodified(probes, can_preload, error);
	if (!is_command || !may_be_launcher(probes))
		return subject->binary ? subject_explain_no_function(subject, glob, error)
				       : error_set(error, "%s is not an ELF file", subject->path);
	event_queue_add_note(&probes->queue,
			     "%s has no function to count, so only the programs that it starts are "
			     "counted, if built with -finstrument-functions or -pg; name any other "
			     "with -x",
			     text_base_name(subject->real_path));
	return can_preload && start_preload(probes, &(struct patch_plan){ 0 }, error);
}

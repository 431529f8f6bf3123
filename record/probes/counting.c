/*
 * --count-calls takes the cheapest way that is exact: the program's own hooks, else trampolines,
 * and for the functions that those leave, uprobes or hardware breakpoints.
 */
#include "base/text.h"
#include "record/perf/kernel.h"
#include "record/probes/state.h"

enum {
	NAMES_SHOWN = 5
};

static bool has_compiler_hooks(const struct subject *subject)
{
	static const char *const hooks[] = { "__cyg_profile_func_enter", "mcount", "_mcount",
					     "__fentry__", "__gnu_mcount_nc" };

	for (size_t i = 0; i < ARRAY_COUNT(hooks); i++)
		if (subject_imports(subject, hooks[i]))
			return true;
	return false;
}

/* These hooks name the function of the source, never a copy such as parse.isra.0. */
static void drop_compiler_copies(site_list *functions)
{
	size_t kept = 0;

	vector_for_each(function, functions)
		if (!strchr(function->symbol, '.'))
			functions->items[kept++] = *function;
	functions->count = kept;
}

static bool start_preload(struct probes *probes, const struct patch_plan *plan, struct error *error)
{
	probes->preload =
		preload_new(&probes->subject, plan, probes->options->probes.call_glob, error);
	return probes->preload;
}

/* Registers and one word of the stack hold the return address on every architecture. */
static bool trap_functions(struct probes *probes, const site_list *functions, struct error *error)
{
	struct perf_request request = { .counter = *catalog_counter(probes->queue.catalog,
								    probes->calls) };

	if (!traps_prepare_user(&probes->traps, &probes->subject, functions, error))
		return false;
	request.counter.call_graph = CALL_GRAPH_NONE;
	perf_attr_add_features(&request.attr, FEATURE_DUMPS);
	vector_for_each(function, functions)
		traps_add_user(&probes->traps, &probes->subject, function, request);
	return true;
}

static void give_up_on(struct probes *probes, const site_list *functions, const struct error *why)
{
	CLEANUP(buffer_fini) struct buffer names = { 0 };
	CLEANUP(map_fini) struct map left_out = { 0 };
	size_t kept = 0;

	vector_for_each(function, functions) {
		if (left_out.count < NAMES_SHOWN)
			buffer_printf(&names, "%s%s", names.size ? ", " : "", function->symbol);
		map_set(&left_out, function->address, true);
	}
	if (functions->count > NAMES_SHOWN)
		buffer_printf(&names, " and %zu more", functions->count - NAMES_SHOWN);
	probes_add_shortfall(probes,
			     "calls of %s are not counted: no jump fits at the entry, %s; %s",
			     buffer_text(&names), why->cause, why->remedy);
	vector_for_each(function, &probes->watched)
		if (!map_get(&left_out, function->address))
			probes->watched.items[kept++] = *function;
	probes->watched.count = kept;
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
	if (plan.looping.count)
		event_queue_add_note(
			&probes->queue,
			"a loop leads to the first instruction of %s%s, and each round "
			"counts as a call; build with -pg to tell them apart",
			plan.looping.items[0],
			plan.looping.count > 1 ? " and of other functions" : "");
	/* The library comes first, since it moves those that are loaded after it. */
	if (plan.patches.count && !start_preload(probes, &plan, error))
		return false;
	if (!rest.count || trap_functions(probes, &rest, error))
		return true;
	if (plan.patches.count) {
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
	const bool has_hooks = is_command && subject->binary && has_compiler_hooks(subject);

	probes->calls = edges_intern_counter(probes->queue.catalog, "calls");
	if (subject->binary)
		subject_list_functions(subject, glob, &probes->watched);
	if (has_hooks && can_preload) {
		if (subject_imports(subject, "__cyg_profile_func_enter"))
			drop_compiler_copies(&probes->watched);
		if (glob && !probes->watched.count &&
		    !subject_explain_no_function(subject, glob, error))
			event_queue_add_note(
				&probes->queue,
				"%s, so only libraries and other programs are counted; %s",
				error->cause, error->remedy);
		return start_preload(probes, &(struct patch_plan){ 0 }, error);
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

#include "base/clock.h"
#include "record/probes/state.h"

/* How long counting goes on for processes that outlive the command. */
#define LIVE_TASK_WAIT_NS (2 * NS_PER_SECOND)
/* How long the command's last forks may take to show, or a child's exec to load the library. */
#define SETTLE_NS (100 * NS_PER_MS)

static struct perf_request request_for(struct probes *probes, const char *spec)
{
	return (struct perf_request){
		.counter = { catalog_intern_text(probes->queue.catalog, spec), COUNTER_PROBE,
			     .call_graph = probes->options->call_graph },
	};
}

static bool is_repeated(const word_list *specs, const char *const *spec)
{
	for (const char *const *earlier = specs->items; earlier < spec; earlier++)
		if (strcmp(*earlier, *spec) == 0)
			return true;
	return false;
}

static bool resolve(struct probes *probes, const struct subject *subject, const char *spec,
		    site_list *sites, struct error *error)
{
	const size_t first = sites->count;
	bool is_shared = false, is_optimised = false;

	if (!subject->points || !points_resolve(subject->points, spec, sites, error))
		return false;
	for (size_t i = first; i < sites->count; i++) {
		is_shared |= sites->items[i].is_shared;
		is_optimised |= sites->items[i].is_optimised_line;
	}
	if (is_optimised)
		event_queue_add_note(
			&probes->queue,
			"%s is optimised, so its hits are the runs of its machine code, which may "
			"be more or fewer than the line's; for those, build with -O0",
			spec);
	if (is_shared)
		event_queue_add_urgent_note(&probes->queue, "%s " SHARED_SITE_WARNING, spec);
	return true;
}

static bool add_kernel_probe(struct probes *probes, const char *spec, const site_list *sites,
			     struct error *error)
{
	vector_for_each(site, sites)
		if (!traps_add_kernel(&probes->traps, &probes->kernel, site,
				      request_for(probes, spec), error))
			return false;
	return true;
}

/* With both -x and -k, a place is looked for in the program first. */
static bool prepare_probes(struct probes *probes, struct error *error)
{
	const word_list *specs = &probes->options->probes.specs;
	CLEANUP(vector_fini) site_list user_sites = { 0 };
	CLEANUP(vector_fini) word_list spec_of_site = { 0 };

	vector_for_each(spec, specs) {
		CLEANUP(vector_fini) site_list kernel_sites = { 0 };

		if (is_repeated(specs, spec))
			continue;
		if (!probes->subject.points && !probes->kernel.points) {
			if (!traps_add_kernel_by_name(&probes->traps, *spec,
						      request_for(probes, *spec), error))
				return false;
		} else if (resolve(probes, &probes->subject, *spec, &user_sites, error)) {
			while (spec_of_site.count < user_sites.count)
				vector_push(&spec_of_site, *spec);
		} else if (!probes->kernel.points ||
			   !resolve(probes, &probes->kernel, *spec, &kernel_sites, error) ||
			   !add_kernel_probe(probes, *spec, &kernel_sites, error)) {
			return false;
		}
	}
	if (user_sites.count &&
	    !traps_prepare_user(&probes->traps, &probes->subject, &user_sites, error))
		return false;
	for (size_t i = 0; i < MIN(user_sites.count, spec_of_site.count); i++)
		if (!traps_add_user(&probes->traps, &probes->subject, &user_sites.items[i],
				    request_for(probes, spec_of_site.items[i]), error))
			return false;
	return true;
}

static bool open_subjects(struct probes *probes, struct error *error)
{
	const struct record_options *options = probes->options;
	const struct probe_options *asked = &options->probes;
	const bool probes_kernel = asked->vmlinux || options->target.kind == TARGET_SYSTEM;

	if (asked->vmlinux && (!subject_open(&probes->kernel, asked->vmlinux, error) ||
			       !traps_check_kernel(&probes->kernel, error)))
		return false;
	if (!asked->binary && !asked->count_calls && (!asked->specs.count || probes_kernel))
		return true;
	if (!subject_open_default(&probes->subject, options, error))
		return false;
	if (!asked->specs.count || probes->subject.binary)
		return true;
	error_set(error, "the command %s is not an ELF file", probes->subject.path);
	return error_remedy(error, "name the program to probe with -x BINARY");
}

static bool check_options(const struct record_options *options, struct error *error)
{
	const struct probe_options *asked = &options->probes;

	if (asked->specs.count && asked->count_calls) {
		error_set(error, "--probe and --count-calls would change the same instructions");
		return error_remedy(error, "make two recordings");
	}
	if ((asked->count_calls || asked->count_kernel_calls) &&
	    !record_options_sample_at_once(options)) {
		error_set(error, "exact counts cannot be paused or delayed");
		return error_remedy(error, "leave out --paused and -D, or use --probe");
	}
	if (options->target.cgroup && asked->count_kernel_calls) {
		error_set(error, "ftrace cannot follow a control group");
		return error_remedy(error, "use -p or -a");
	}
	return true;
}

static bool prepare(struct probes *probes, struct error *error)
{
	const struct probe_options *asked = &probes->options->probes;

	if (!check_options(probes->options, error) || !open_subjects(probes, error) ||
	    !prepare_probes(probes, error) ||
	    (asked->count_calls && !probes_prepare_counting(probes, error)))
		return false;
	if (!traps_watch_for_repeats(&probes->traps, &probes->subject))
		event_queue_add_urgent_note(
			&probes->queue,
			"the counts are upper bounds, since Go can repeat a hit and no hardware "
			"breakpoint is left to tell; watch one place fewer, or run cgrec with "
			"sudo");
	if (probes_need_perf(probes) && probes->options->sampler == SAMPLER_PRELOAD) {
		error_set(error, "the preload sampler has no probes");
		return error_remedy(error, "use --sampler perf");
	}
	if (asked->count_calls || asked->count_kernel_calls)
		event_queue_add_note(
			&probes->queue,
			"a tail call counts for the caller of the function that made it");
	if (!asked->count_kernel_calls)
		return true;
	probes->kernel_calls = kernel_calls_new(probes->options, probes->queue.catalog, error);
	return probes->kernel_calls;
}

struct probes *probes_new(const struct record_options *options, struct catalog *catalog,
			  struct error *error)
{
	struct probes *probes = xmalloc(sizeof *probes);

	*probes = (struct probes){
		.options = options,
		.queue.catalog = catalog,
		.traps = { options, &probes->queue },
	};
	if (prepare(probes, error))
		return probes;
	probes_free(probes);
	return NULL;
}

void probes_free(struct probes *probes)
{
	if (!probes)
		return;
	kernel_calls_free(probes->kernel_calls);
	preload_free(probes->preload);
	live_tasks_fini(&probes->live_tasks);
	vector_fini(&probes->watched);
	traps_fini(&probes->traps);
	subject_fini(&probes->kernel);
	subject_fini(&probes->subject);
	event_queue_fini(&probes->queue);
	free(probes);
}

void probes_add_requests(const struct probes *probes, request_list *requests)
{
	vector_for_each(request, &probes->traps.requests)
		vector_push(requests, *request);
}

bool probes_need_perf(const struct probes *probes)
{
	return probes->traps.requests.count;
}

void probes_note_lack_of_perf(struct probes *probes)
{
	if (probes->preload)
		event_queue_add_note(&probes->queue,
				     "without perf events, a run with a cleared environment or as "
				     "another user goes unseen, and is not counted");
}

bool probes_await_children(struct probes *probes)
{
	const struct live_tasks *live_tasks = &probes->live_tasks;

	if (probes->options->target.kind != TARGET_COMMAND)
		return false;
	if (!probes->command_ended_at)
		probes->command_ended_at = clock_now_ns();

	const uint64_t waited = clock_now_ns() - probes->command_ended_at;
	const bool have_all_exited = live_tasks->has_seen_exit && !live_tasks->tasks.count;

	return (!have_all_exited && waited < SETTLE_NS) ||
	       (waited < LIVE_TASK_WAIT_NS && probes_have_live_tasks(probes));
}

bool probes_have_live_tasks(const struct probes *probes)
{
	return (probes->preload && preload_is_in_use(probes->preload)) ||
	       (probes_need_perf(probes) ? probes->live_tasks.tasks.count > 0
					 : live_tasks_still_run(&probes->live_tasks));
}

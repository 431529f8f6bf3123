#include "record/session.h"

#include "base/clock.h"
#include "base/progress.h"
#include "libsample/facts.h"
#include "record/pipeline.h"
#include "record/system/priority.h"
#include "record/target/children.h"
#include "record/target/command.h"
#include "record/target/signals.h"
#include "record/wake_set.h"

#include <config.h>
#include <poll.h>

#define CHILDREN_POLL_NS (5 * NS_PER_MS)
#define CHECK_INTERVAL_NS (200 * NS_PER_MS)
/* How long the recording follows a command that was told to end. */
#define WIND_DOWN_NS NS_PER_SECOND

enum {
	EXIT_TERMINATED = 128 + SIGTERM,
};

struct session {
	struct record_options *options;
	struct pipeline pipeline;
	struct command command;
	struct signals signals;
	struct target_watch watch;
	struct wake_set wakers;
	struct other_children other_children;
	struct progress status;
	struct error error;

	bool sampling;
	bool over;
	bool failed;
	bool ends_command; /* the recording came to its own end, and takes the command with it */

	/* Times, each NEVER while it is not due. */
	uint64_t began;
	uint64_t enable_at;
	uint64_t time_limit;
	uint64_t wind_down_limit;
	uint64_t ending_at; /* the command has ended, but its children may still be counted */
	uint64_t check_at;
};

static void set_sampling(struct session *session, bool sampling)
{
	session->enable_at = NEVER;
	if (sampling == session->sampling)
		return;
	target_watch_update(&session->watch, session->sampling);
	session->sampling = sampling;
	session->pipeline.due = 0; /* the stages must hear of it at once */
	pipeline_set_sampling(&session->pipeline, sampling ? SAMPLING_ON : SAMPLING_OFF);
}

static void print_notes(struct session *session)
{
	if (!session->pipeline.notes.count)
		return;
	progress_clear(&session->status);
	vector_for_each(note, &session->pipeline.notes)
		print_notice("%s", *note);
	session->pipeline.notes.count = 0;
}

static bool prepare(struct session *session, struct background *background)
{
	struct record_options *options = session->options;
	struct error *error = &session->error;

	if (!pipeline_init(&session->pipeline, options, background, error) ||
	    (options->command && !command_fork(&session->command, options->command, error)))
		return false;
	if (options->target.kind == TARGET_COMMAND)
		vector_push(&options->target.tasks, (uint32_t)session->command.pid);
	other_children_init(&session->other_children, &options->target);
	/* What already runs is listed before any sample needs it. */
	return signals_init(&session->signals, session->command.pid, error) &&
	       target_watch_init(&session->watch, &options->target, error) &&
	       pipeline_attach(&session->pipeline, &session->command, error) &&
	       pipeline_pump(&session->pipeline, SIZE_MAX, error) != PULL_FAILED;
}

static void examine_program(struct pipeline *pipeline, const char *name)
{
	AUTO_FREE char *path = command_find_program(name);

	if (!path)
		return;
	image_store_preload(pipeline->images, path);
	if (!pipeline->sampler->lacks_perf_events && command_hides_from_sampling(path))
		event_queue_add_urgent_note(
			&pipeline->own_events,
			"%s is set-ID or unreadable, so the kernel stops sampling "
			"as it starts; record it as its owner, or with sudo cgrec -a",
			path);
}

static bool begin(struct session *session)
{
	const struct record_options *options = session->options;
	struct pipeline *pipeline = &session->pipeline;

	/* A command writes to the same terminal, and a line that is redrawn would garble that. */
	progress_init(&session->status, !options->quiet && !options->command);
	if (options->command && options->target.kind == TARGET_COMMAND)
		examine_program(pipeline, options->command[0]);
	print_notes(session);
	session->sampling = record_options_sample_at_once(options);
	if (session->sampling)
		pipeline_set_sampling(pipeline, SAMPLING_FROM_EXEC);
	if (options->command && !command_release(&session->command, &session->error))
		return false;
	session->began = clock_now_ns();
	session->check_at = session->began + CHECK_INTERVAL_NS;
	session->enable_at = options->delay_ns ? session->began + options->delay_ns : NEVER;
	session->time_limit = options->duration_ns
				      ? session->began + options->delay_ns + options->duration_ns
				      : NEVER;
	session->wind_down_limit = session->ending_at = NEVER;
	return output_begin(pipeline->output, &session->error);
}

static void take_signals(struct session *session, uint64_t now)
{
	const struct signal_news news = signals_take(&session->signals);

	/* As in perf. */
	if (news.disable && session->options->output.overwrite_ns)
		output_ask_to_save(session->pipeline.output);
	else if (news.enable || news.disable)
		set_sampling(session, news.enable);
	if (news.end)
		session->wind_down_limit = MIN(session->wind_down_limit,
					       now + (session->command.pid ? WIND_DOWN_NS : 0));
	if (session->options->command && command_has_ended(&session->command))
		session->ending_at = now;
}

static void show_status(struct session *session, uint64_t now)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	buffer_printf(&text, "%s, %u s: ", session->sampling ? "recording" : "paused",
		      (unsigned)((now - session->began) / NS_PER_SECOND));
	statistics_describe(&session->pipeline.statistics, output_totals(session->pipeline.output),
			    &text);
	progress_show(&session->status, "%s", buffer_text(&text));
}

static void check_periodically(struct session *session, uint64_t now)
{
	session->check_at = now + CHECK_INTERVAL_NS;
	if (session->status.enabled)
		show_status(session, now);
	if (session->options->target.kind != TARGET_COMMAND &&
	    !target_watch_update(&session->watch, session->sampling))
		session->over = session->ends_command = true;
}

static void check_output(struct session *session)
{
	const enum output_state state = output_poll(session->pipeline.output);

	if (state == OUTPUT_OPEN)
		return;
	session->over = true;
	session->ends_command = state == OUTPUT_SHUT_DOWN;
	progress_clear(&session->status);
	if (state == OUTPUT_FULL && !output_totals(session->pipeline.output).samples)
		print_notice("no sample fits within --max-size, so the recording is empty; give "
			     "32K or more, or 256K with --call-graph dwarf");
	else if (state == OUTPUT_FULL)
		print_notice("the recording stops here, to stay within --max-size");
}

static void keep_schedule(struct session *session, uint64_t now)
{
	if (now >= session->enable_at)
		set_sampling(session, true);
	print_notes(session);
	if (now >= session->check_at)
		check_periodically(session, now);
	if (now >= session->ending_at) {
		session->ending_at = now + CHILDREN_POLL_NS;
		session->over |= !WITH_PROBES || !session->pipeline.probes ||
				 !probes_await_children(session->pipeline.probes);
	}
	if (now >= session->time_limit)
		session->over = session->ends_command = true;
	if (now >= session->wind_down_limit)
		session->over = true;
	check_output(session);
}

static uint64_t next_due(const struct session *session)
{
	if (session->over)
		return 0;
	const uint64_t check_at = session->wakers.is_complete ? NEVER : session->check_at;

	return MIN(MIN(MIN(session->enable_at, session->time_limit), check_at),
		   MIN(session->wind_down_limit, session->ending_at));
}

static void record(struct session *session, const struct background *background)
{
	wake_set_init(&session->wakers, session->signals.fd, background, &session->watch);
	priority_raise_thread(PRIORITY_MAIN);
	for (bool is_woken = false; !session->over;) {
		session->over = session->failed =
			!pipeline_work(&session->pipeline, &session->error);

		const uint64_t now = clock_now_ns();

		if (is_woken) {
			wake_set_clear(&session->wakers);
			take_signals(session, now);
			session->check_at = now;
		}
		keep_schedule(session, now);
		is_woken = pipeline_rest(&session->pipeline, next_due(session), session->wakers.fd);
	}
	wake_set_fini(&session->wakers);
}

static void finish(struct session *session)
{
	struct event_queue *facts = &session->pipeline.own_events;
	struct error later;

	progress_clear(&session->status);
	event_queue_add_number(facts, FACT_DURATION, clock_now_ns() - session->began);
	/* The watch does not see all the time of children that ran before. */
	if (session->watch.tasks.count && !session->options->target.has_children) {
		target_watch_update(&session->watch, session->sampling);
		event_queue_add_number(facts, FACT_USER_TIME, session->watch.user_ns);
		event_queue_add_number(facts, FACT_KERNEL_TIME, session->watch.kernel_ns);
	}
	other_children_advise(&session->other_children, session->pipeline.statistics.samples,
			      session->watch.user_ns + session->watch.kernel_ns, facts);
	if (!pipeline_finish(&session->pipeline, session->failed ? &later : &session->error))
		session->failed = true;
	print_notes(session);
}

/* The command outlives a recording that ends early, and keeps its terminal and its status. */
static void await_command(struct session *session)
{
	struct command *command = &session->command;
	const bool ending = session->ends_command && !command_has_ended(command);

	if (ending) {
		kill(command->pid, SIGTERM);
		kill(command->pid, SIGCONT);
	}
	while (!command_has_ended(command)) {
		poll(&(struct pollfd){ session->signals.fd, POLLIN }, 1, -1);
		signals_take(&session->signals);
	}
	command_reap(command);
	if (ending && command->status == EXIT_TERMINATED)
		command->status = 0;
}

static int run(struct session *session, struct background *background)
{
	if (!prepare(session, background) || !begin(session)) {
		error_print(&session->error);
		return session->command.status ? session->command.status : EXIT_CGREC_FAILED;
	}
	record(session, background);
	finish(session);
	if (session->failed)
		error_print(&session->error);
	if (session->command.pid)
		await_command(session);
	if (session->failed)
		return EXIT_CGREC_FAILED;
	output_await_hooks(session->pipeline.output);
	statistics_print_losses(&session->pipeline.statistics, session->pipeline.output);
	if (!session->options->quiet)
		statistics_print_summary(&session->pipeline.statistics, session->pipeline.output);
	return session->command.status;
}

int session_run(struct record_options *options, struct background *background)
{
	struct session session = { .options = options, .signals.fd = -1 };
	const int status = run(&session, background);

	pipeline_fini(&session.pipeline);
	command_reap(&session.command);
	signals_fini(&session.signals);
	target_watch_fini(&session.watch);
	other_children_fini(&session.other_children);
	return status;
}

#include "record/stat/stat.h"

#include "base/clock.h"
#include "base/file.h"
#include "record/remote/client.h"
#include "record/sampler.h"
#include "record/stat/print.h"
#include "record/target/command.h"
#include "record/target/signals.h"
#include "record/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

/* How soon the end of a task that is no child of ours is seen. */
#define CHECK_INTERVAL_NS (50 * NS_PER_MS)

struct stat_session {
	struct stat_options options;
	struct counters counters;
	struct stat_results results;
	struct count *counts; /* by line: as last read, and as last added to the results */
	struct count *earlier;
	VECTOR(struct tally) tallies; /* those of the results */
	FILE *out;
	int status;
	bool interrupted;
	struct error error;
};

struct run {
	struct stat_session *session;
	struct command command;
	struct signals signals;
	struct target_watch watch;
	struct rlimit descriptor_limit; /* the user's, which the next command must get */

	uint64_t began;
	uint64_t counted_from; /* the start of what is not yet in the results */
	uint64_t intervals;
	bool over;
	bool ends_command;
	/* Times, each NEVER while it is not due. */
	uint64_t enable_at;
	uint64_t print_at;
	uint64_t time_limit;
};

static void run_fini(struct run *run)
{
	counters_close(&run->session->counters);
	command_reap(&run->command);
	signals_fini(&run->signals);
	target_watch_fini(&run->watch);
	setrlimit(RLIMIT_NOFILE, &run->descriptor_limit);
}

/* The threads are known only once their counters are open. */
static void make_lines(struct stat_session *session)
{
	const size_t count = counters_line_count(&session->counters);

	vector_extend_to(&session->tallies, count);
	session->results.tallies = session->tallies.items;
	free(session->counts);
	free(session->earlier);
	session->counts = xcalloc(count, sizeof *session->counts);
	session->earlier = xcalloc(count, sizeof *session->earlier);
}

static bool prepare(struct run *run, bool from_exec)
{
	struct stat_session *session = run->session;
	struct stat_options *options = &session->options;
	struct error *error = &session->error;
	const rlim_t most = run->descriptor_limit.rlim_max;

	if (options->command && !command_fork(&run->command, options->command, error))
		return false;
	if (options->target.kind == TARGET_COMMAND) {
		options->target.tasks.count = 0;
		vector_push(&options->target.tasks, (uint32_t)run->command.pid);
	}
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });
	return signals_init(&run->signals, run->command.pid, error) &&
	       (options->target.kind == TARGET_COMMAND ||
		target_watch_init(&run->watch, &options->target, error)) &&
	       counters_open(&session->counters, options, from_exec, error);
}

static bool begin(struct run *run)
{
	struct stat_session *session = run->session;
	const struct stat_options *options = &session->options;
	const bool at_once = !options->paused && !options->delay_ns;
	const bool from_exec = at_once && options->target.kind == TARGET_COMMAND;

	if (!prepare(run, from_exec))
		return false;
	make_lines(session);
	run->began = run->counted_from = clock_now_ns();
	if (at_once && !from_exec)
		counters_switch(&session->counters, true);
	if (options->command && !command_release(&run->command, &session->error)) {
		session->status = run->command.status;
		return false;
	}

	const uint64_t start = run->began + options->delay_ns;

	run->enable_at = options->delay_ns ? start : NEVER;
	run->print_at = options->interval_ns ? start + options->interval_ns : NEVER;
	run->time_limit = options->duration_ns ? start + options->duration_ns : NEVER;
	return true;
}

/* Adds what was counted up to `now`, and last read. */
static void add_results(struct run *run, uint64_t now, const uint64_t *cpu_ns)
{
	struct stat_session *session = run->session;
	const struct counters *counters = &session->counters;
	const uint64_t elapsed = now - run->counted_from;

	for (size_t i = 0; i < session->tallies.count; i++) {
		const enum count_source source =
			counters->events.items[i % counters->events.count].source;
		const struct count *total = &session->counts[i], *earlier = &session->earlier[i];
		struct count count = { total->value - earlier->value,
				       total->enabled_ns - earlier->enabled_ns,
				       total->running_ns - earlier->running_ns };

		if (source == SOURCE_ELAPSED)
			count = (struct count){ elapsed, elapsed, elapsed };
		else if (source != SOURCE_KERNEL && cpu_ns)
			count = (struct count){ cpu_ns[source == SOURCE_SYSTEM_TIME], elapsed,
						elapsed };
		tally_add(&session->results.tallies[i], &count, !session->options.no_scale);
		session->earlier[i] = *total;
	}
	mean_add(&session->results.elapsed_ns, (double)elapsed);
	run->counted_from = now;
}

static void print_interval(struct run *run, uint64_t now)
{
	struct stat_session *session = run->session;
	struct stat_results *results = &session->results;

	vector_for_each(tally, &session->tallies)
		*tally = (struct tally){ 0 };
	results->elapsed_ns = (struct mean){ 0 };
	counters_read(&session->counters, session->counts);
	add_results(run, now, NULL);
	stat_print_interval(session->out, &session->options, &session->counters, results,
			    run->intervals++, now - run->began);
}

static void take_signals(struct run *run)
{
	const struct signal_news news = signals_take(&run->signals);

	if (news.enable || news.disable)
		counters_switch(&run->session->counters, news.enable);
	run->session->interrupted |= news.end;
	run->over |= news.end && !run->command.pid;
}

static void keep_schedule(struct run *run, uint64_t now)
{
	const struct stat_options *options = &run->session->options;

	if (now >= run->enable_at) {
		counters_switch(&run->session->counters, true);
		run->counted_from = now;
		run->enable_at = NEVER;
	}
	if (now >= run->time_limit || !target_watch_update(&run->watch, false))
		run->over = run->ends_command = true;
	if (run->over || now < run->print_at)
		return;
	run->print_at += ((now - run->print_at) / options->interval_ns + 1) * options->interval_ns;
	/* The last interval is printed as the run ends. */
	if (run->intervals + 1 == options->interval_count || ferror(run->session->out))
		run->over = run->ends_command = true;
	else
		print_interval(run, now);
}

static bool await_signal(const struct run *run, uint64_t timeout_ns)
{
	return sampler_poll(&(struct pollfd){ .fd = run->signals.fd, .events = POLLIN }, 1,
			    MIN(timeout_ns, NS_PER_SECOND));
}

/* Returns the time of the end. */
static uint64_t watch(struct run *run)
{
	uint64_t now = clock_now_ns();

	while (!run->over) {
		const uint64_t check_at = run->watch.tasks.count ? now + CHECK_INTERVAL_NS : NEVER;
		const uint64_t due =
			MIN(MIN(run->enable_at, run->print_at), MIN(run->time_limit, check_at));
		const bool signalled = await_signal(run, due - MIN(due, now));

		now = clock_now_ns();
		run->over = run->command.pid && command_has_ended(&run->command);
		if (signalled)
			take_signals(run);
		keep_schedule(run, now);
	}
	return now;
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

/* Gives the command's user and system time. */
static void await_command(struct run *run, uint64_t cpu_ns[2])
{
	struct command *command = &run->command;
	const bool ending = run->ends_command && !command_has_ended(command);
	struct rusage before, after;

	if (ending) {
		kill(command->pid, SIGTERM);
		kill(command->pid, SIGCONT);
	}
	while (!command_has_ended(command))
		if (await_signal(run, NEVER))
			take_signals(run);
	getrusage(RUSAGE_CHILDREN, &before);
	command_reap(command);
	getrusage(RUSAGE_CHILDREN, &after);
	cpu_ns[0] = timeval_ns(after.ru_utime) - timeval_ns(before.ru_utime);
	cpu_ns[1] = timeval_ns(after.ru_stime) - timeval_ns(before.ru_stime);
	/* A run that failed is not hidden by a later one. */
	if (!run->session->status && !(ending && command->status == 128 + SIGTERM))
		run->session->status = command->status;
}

static bool run_once(struct stat_session *session)
{
	CLEANUP(run_fini) struct run run = { .session = session, .signals.fd = -1 };
	uint64_t cpu_ns[2] = { 0 };

	getrlimit(RLIMIT_NOFILE, &run.descriptor_limit);
	if (!begin(&run))
		return false;

	const uint64_t end = watch(&run);

	counters_switch(&session->counters, false);
	if (session->options.interval_ns)
		print_interval(&run, end);
	if (run.command.pid)
		await_command(&run, cpu_ns);
	if (session->options.interval_ns)
		return true;
	counters_read(&session->counters, session->counts);
	add_results(&run, end, session->options.target.kind == TARGET_COMMAND ? cpu_ns : NULL);
	mean_add(&session->results.user_ns, (double)cpu_ns[0]);
	mean_add(&session->results.system_ns, (double)cpu_ns[1]);
	return true;
}

static bool run_hook(struct stat_session *session, const char *option, const char *line)
{
	const char *const words[] = { "/bin/sh", "-c", line, NULL };
	struct command hook = { 0 };

	if (!line)
		return true;

	const bool ran = command_fork(&hook, words, &session->error) &&
			 command_release(&hook, &session->error);

	command_reap(&hook);
	return ran &&
	       (!hook.status || error_set(&session->error, "the command of %s exited with %d",
					  option, hook.status));
}

static bool run_all(struct stat_session *session)
{
	sigset_t blocked;

	/* Each command must find the signals as the user left them. */
	sigprocmask(SIG_SETMASK, NULL, &blocked);
	for (uint64_t i = 0; i < session->options.runs && !session->interrupted; i++) {
		sigprocmask(SIG_SETMASK, &blocked, NULL);
		if (!run_hook(session, "--pre", session->options.pre))
			return false;
		if (session->options.syncs)
			sync();
		if (!run_once(session))
			return false;
		if (session->options.post)
			sigprocmask(SIG_SETMASK, &blocked, NULL);
		if (!run_hook(session, "--post", session->options.post))
			return false;
	}
	return true;
}

/* stderr gets a stream of its own too, whose buffer keeps lines whole. */
static bool open_output(struct stat_session *session)
{
	const char *path = session->options.output_path;

	session->out = path ? fopen(path, session->options.append ? "ae" : "we")
			    : fdopen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
	return session->out ||
	       error_set_system(&session->error, errno, "cannot write to %s", path ?: "stderr");
}

static bool count(struct stat_session *session)
{
	const struct stat_options *options = &session->options;

	if (!counters_choose(&session->counters, options, &session->error) || !open_output(session))
		return false;
	if (options->output_path && !options->json)
		fprintf(session->out, "# started on %s\n", ctime(&(time_t){ time(NULL) }));
	if (!options->json && !options->separator)
		setlocale(LC_NUMERIC, "");
	if (!run_all(session))
		return false;
	if (!options->interval_ns)
		stat_print_totals(session->out, options, &session->counters, &session->results);
	return (fflush(session->out) == 0 && !ferror(session->out)) || errno == EPIPE ||
	       error_set_system(&session->error, errno, "cannot write the counts");
}

static void stat_session_fini(struct stat_session *session)
{
	file_fclosep(&session->out);
	vector_fini(&session->tallies);
	free(session->counts);
	free(session->earlier);
	counters_fini(&session->counters);
	stat_options_fini(&session->options);
}

static bool count_remotely(struct stat_session *session, char *const *argv)
{
	const struct stat_options *options = &session->options;

	if (options->output_path && !open_output(session))
		return false;
	session->status = remote_run(&(struct remote_job){ .destination = options->remote,
							   .argv = argv,
							   .has_command = options->command,
							   .counts = session->out });
	return true;
}

int stat_run(int argc, char *const *argv, const char *result_path)
{
	CLEANUP(stat_session_fini) struct stat_session session = { 0 };
	const enum cli_result result =
		stat_options_parse(&session.options, argc, argv, &session.error);
	const bool is_remote = session.options.remote && !result_path;

	if (result_path && session.options.output_path)
		session.options.output_path = result_path;
	if (result == CLI_ANSWERED ||
	    (result == CLI_DONE && (is_remote ? count_remotely(&session, argv) : count(&session))))
		return session.status;
	error_print(&session.error);
	return session.status ?: EXIT_CGREC_FAILED;
}

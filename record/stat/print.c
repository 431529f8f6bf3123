#include "record/stat/print.h"

#include "base/text.h"

#include <math.h>

enum {
	INTERVALS_PER_HEADING = 25,
	FIGURE_COLUMNS = 35,
};

struct line {
	const struct stat_event *event;
	const struct tally *tally;
	struct figure figure;
	const char *absence; /* in place of the value, or NULL */
	double value;
	int decimals;
	bool has_spread;
	const char *time; /* of an interval's end, or NULL */
};

static void print_for_people(FILE *out, const struct line *line, bool big_numbers)
{
	const struct figure *figure = &line->figure;
	const double spread = mean_error_percent(&line->tally->counted);
	int width = 0;

	if (line->time)
		fprintf(out, "%16s ", line->time);
	if (line->absence)
		fprintf(out, "%18s", line->absence);
	else
		fprintf(out, big_numbers ? "%'18.*f" : "%18.*f", line->decimals, line->value);
	fprintf(out, " %-4s %-32s", line->event->unit, line->event->name);
	if (figure->unit)
		width = fprintf(out, " # %*.*f%s %s", 5 + figure->decimals, figure->decimals,
				figure->value,
				figure->is_percent     ? "%"
				: figure->decimals < 3 ? " "
						       : "",
				figure->unit);
	fprintf(out, "%*s", MAX(FIGURE_COLUMNS - width, 0), "");
	if (spread > 0)
		fprintf(out, "  ( +-%6.2f%% )", spread);
	if (tally_running_percent(line->tally) < 100)
		fprintf(out, "  (%.2f%%)", tally_running_percent(line->tally));
	putc('\n', out);
}

static void print_fields(FILE *out, const struct line *line, const char *separator)
{
	if (line->time)
		fprintf(out, "%16s%s", line->time, separator);
	if (line->absence)
		fputs(line->absence, out);
	else
		fprintf(out, "%.*f", line->decimals, line->value);
	fprintf(out, "%s%s%s%s", separator, line->event->unit, separator, line->event->name);
	if (line->has_spread)
		fprintf(out, "%s%.2f%%", separator, mean_error_percent(&line->tally->counted));
	fprintf(out, "%s%.0f%s%.2f%s", separator, line->tally->running_ns.value, separator,
		tally_running_percent(line->tally), separator);
	if (line->figure.unit)
		fprintf(out, "%.*f", line->figure.decimals, line->figure.value);
	fprintf(out, "%s%s\n", separator, line->figure.unit ?: "");
}

/* `text` is printable. */
static void print_json_text(FILE *out, const char *key, const char *text)
{
	fprintf(out, ", \"%s\" : \"", key);
	for (; *text; text++)
		fprintf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
	putc('"', out);
}

static void print_json(FILE *out, const struct line *line)
{
	putc('{', out);
	if (line->time)
		fprintf(out, "\"interval\" : %s, ", line->time);
	if (line->absence)
		fprintf(out, "\"counter-value\" : \"%s\"", line->absence);
	else
		fprintf(out, "\"counter-value\" : \"%f\"", line->value);
	print_json_text(out, "unit", line->event->unit);
	print_json_text(out, "event", line->event->name);
	if (line->has_spread)
		fprintf(out, ", \"variance\" : %.2f", mean_error_percent(&line->tally->counted));
	fprintf(out, ", \"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, \"metric-value\" : %f",
		line->tally->running_ns.value, tally_running_percent(line->tally),
		line->figure.value);
	print_json_text(out, "metric-unit", line->figure.unit ?: "");
	fputs("}\n", out);
}

static void print_lines(FILE *out, const struct stat_options *options,
			const struct counters *counters, const struct stat_results *results,
			const char *time)
{
	for (size_t i = 0; i < counters->events.count; i++) {
		const struct stat_event *event = &counters->events.items[i];
		struct line line = {
			.event = event,
			.tally = &results->tallies[i],
			.value = results->tallies[i].counted.value * event->scale,
			.decimals = event->scale > floor(event->scale) ? 2 : 0,
			.has_spread = options->runs > 1,
			.time = time,
		};

		if (event->state == COUNT_UNSUPPORTED)
			line.absence = "<not supported>";
		else if (!line.tally->counted.count)
			line.absence = "<not counted>";
		else
			line.figure = figure_derive(counters, results->tallies, i,
						    results->elapsed_ns.value);
		if (options->json)
			print_json(out, &line);
		else if (options->separator)
			print_fields(out, &line, options->separator);
		else
			print_for_people(out, &line, !options->no_big_numbers);
	}
}

static void print_heading(FILE *out, const struct stat_options *options, uint64_t runs)
{
	const struct target *target = &options->target;
	const id_list *ids = target->kind == TARGET_SYSTEM ? &target->cpus : &target->tasks;
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	if (target->kind == TARGET_COMMAND) {
		for (const char *const *word = options->command; *word; word++) {
			buffer_append_text(&text, word == options->command ? "'" : " ");
			text_append_printable(&text, *word);
		}
	} else if (target->kind == TARGET_SYSTEM) {
		buffer_append_text(&text, ids->count ? "'CPU(s) " : "'system wide");
	} else {
		buffer_printf(&text, "%s id '",
			      target->kind == TARGET_THREADS ? "thread" : "process");
	}
	for (size_t i = 0; target->kind != TARGET_COMMAND && i < ids->count; i++)
		buffer_printf(&text, "%s%u", i ? "," : "", ids->items[i]);
	fprintf(out, "\n Performance counter stats for %s'", buffer_text(&text));
	if (runs > 1)
		fprintf(out, " (%u runs)", (unsigned)runs);
	fputs(":\n\n", out);
}

static void print_times(FILE *out, const struct stat_options *options,
			const struct stat_results *results)
{
	const double elapsed = results->elapsed_ns.value / NS_PER_SECOND;
	const double error = mean_error(&results->elapsed_ns) / NS_PER_SECOND;

	if (results->elapsed_ns.count > 1) {
		/* Enough for three digits of the error. */
		int decimals = 2;

		for (uint64_t unit = NS_PER_SECOND;
		     unit > 100 && error * NS_PER_SECOND < (double)unit; unit /= 10)
			decimals++;
		fprintf(out, "%18.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n", decimals,
			elapsed, decimals, error, mean_error_percent(&results->elapsed_ns));
		return;
	}
	fprintf(out, "%18.9f seconds time elapsed\n\n", elapsed);
	if (options->target.kind == TARGET_COMMAND)
		fprintf(out, "%18.9f seconds user\n%18.9f seconds sys\n\n\n",
			results->user_ns.value / NS_PER_SECOND,
			results->system_ns.value / NS_PER_SECOND);
}

static void print_remedy(FILE *out, const struct counters *counters)
{
	vector_for_each(event, &counters->events)
		if (event->state == COUNT_FORBIDDEN) {
			fputs("Switches and migrations happen in the kernel; to count them, run: "
			      "sudo sysctl kernel.perf_event_paranoid=1\n",
			      out);
			return;
		}
}

void stat_print_totals(FILE *out, const struct stat_options *options,
		       const struct counters *counters, const struct stat_results *results)
{
	const bool for_people = !options->json && !options->separator;

	if (for_people)
		print_heading(out, options, results->elapsed_ns.count);
	print_lines(out, options, counters, results, NULL);
	if (!for_people)
		return;
	if (counters->events.count)
		putc('\n', out);
	print_times(out, options, results);
	print_remedy(out, counters);
}

void stat_print_interval(FILE *out, const struct stat_options *options,
			 const struct counters *counters, const struct stat_results *results,
			 uint64_t number, uint64_t time_ns)
{
	AUTO_FREE char *time =
		xasprintf("%llu.%09llu", time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND);

	if (!options->json && !options->separator && number % INTERVALS_PER_HEADING == 0)
		fputs("#           time             counts unit events\n", out);
	print_lines(out, options, counters, results, time);
	fflush(out);
}

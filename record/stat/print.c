#include "record/stat/print.h"

#include "base/text.h"

#include <math.h>

enum {
	INTERVALS_PER_HEADING = 25,
	FIGURE_COLUMNS = 35,
};

struct line {
	const struct stat_event *event;
	const struct counted_part *part; /* or NULL */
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
	if (line->part && line->part->comm)
		fprintf(out, "%16s-%-8u ", line->part->comm, line->part->id);
	else if (line->part)
		fprintf(out, "CPU%-7u ", line->part->id);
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

/* A thread chooses its own name, which must not add a field. */
static void print_part_field(FILE *out, const struct counted_part *part, const char *separator)
{
	for (const char *at = part->comm; at && *at; at++)
		putc(*at == *separator ? '_' : *at, out);
	fprintf(out, "%s%u%s", part->comm ? "-" : "CPU", part->id, separator);
}

static void print_fields(FILE *out, const struct line *line, const char *separator)
{
	if (line->time)
		fprintf(out, "%16s%s", line->time, separator);
	if (line->part)
		print_part_field(out, line->part, separator);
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
static void print_json_escaped(FILE *out, const char *text)
{
	for (; *text; text++)
		fprintf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
}

static void print_json_text(FILE *out, const char *key, const char *text)
{
	fprintf(out, ", \"%s\" : \"", key);
	print_json_escaped(out, text);
	putc('"', out);
}

static void print_json(FILE *out, const struct line *line)
{
	putc('{', out);
	if (line->time)
		fprintf(out, "\"interval\" : %s, ", line->time);
	if (line->part && line->part->comm) {
		fputs("\"thread\" : \"", out);
		print_json_escaped(out, line->part->comm);
		fprintf(out, "-%u\", ", line->part->id);
	} else if (line->part) {
		fprintf(out, "\"cpu\" : \"%u\", ", line->part->id);
	}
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

static struct line make_line(const struct counters *counters, const struct stat_results *results,
			     size_t part, size_t index)
{
	const struct stat_event *event = &counters->events.items[index];
	const struct tally *tallies = &results->tallies[part * counters->events.count];
	struct line line = {
		.event = event,
		.part = counters->parts.count ? &counters->parts.items[part] : NULL,
		.tally = &tallies[index],
		.value = tallies[index].counted.value * event->scale,
		.decimals = event->scale > floor(event->scale) ? 2 : 0,
	};

	if (event->state == COUNT_UNSUPPORTED)
		line.absence = "<not supported>";
	else if (!line.tally->counted.count)
		line.absence = "<not counted>";
	else
		line.figure = figure_derive(counters, tallies, index, results->elapsed_ns.value);
	return line;
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return COMPARE(b->value, a->value) ?: COMPARE(a->part->id, b->part->id);
}

static void print_lines(FILE *out, const struct stat_options *options,
			const struct counters *counters, const struct stat_results *results,
			const char *time)
{
	for (size_t i = 0; i < counters->events.count; i++) {
		const bool is_split = counters->events.items[i].source == SOURCE_KERNEL;
		CLEANUP(vector_fini) VECTOR(struct line) lines = { 0 };

		for (size_t part = 0; part < (is_split ? counters_part_count(counters) : 1); part++)
			vector_push(&lines, make_line(counters, results, part, i));
		if (options->per_thread)
			vector_sort(&lines, compare_lines);
		vector_for_each(line, &lines) {
			line->has_spread = options->runs > 1;
			line->time = time;
			if (options->json)
				print_json(out, line);
			else if (options->separator)
				print_fields(out, line, options->separator);
			else
				print_for_people(out, line, !options->no_big_numbers);
		}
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
		fprintf(out, "#           time %s            counts unit events\n",
			options->per_thread ? "            comm-pid      "
			: options->per_cpu  ? "CPU        "
					    : "");
	print_lines(out, options, counters, results, time);
	fflush(out);
}

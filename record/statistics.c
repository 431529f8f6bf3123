#include "record/statistics.h"

#include "base/number.h"
#include "base/text.h"

void statistics_fini(struct statistics *statistics)
{
	vector_fini(&statistics->weights);
}

static void count_sample(struct statistics *statistics, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const struct counter *counter = catalog_counter(statistics->catalog, sample->counter);

	statistics->samples += sample->count;
	statistics->calls += counter_traits(counter)->has_calls ? sample->calls : 0;
	if (sample->end == STACK_NOT_WALKED)
		statistics->unwalked += sample->count;
	/* cgreport's table leaves the idle task out. */
	if (counter_traits(counter)->is_periodic && !event->task.pid && !event->task.tid)
		return;
	vector_extend_to(&statistics->weights, (size_t)sample->counter + 1);

	struct counter_weights *weights = &statistics->weights.items[sample->counter];

	weights->all += sample->period;
	if (sample->end == STACK_ROOT)
		weights->whole += sample->period;
	else if (sample->end == STACK_NOT_SAMPLED)
		weights->not_sampled += sample->period;
	else if (stack_end_is_cut(sample->end))
		weights->cut += sample->period;
}

void statistics_count_event(struct statistics *statistics, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE) {
		count_sample(statistics, event);
	} else if (event->kind == EVENT_LOSS && event->loss.cause == LOSS_THROTTLED) {
		statistics->throttled += event->loss.count;
	} else if (event->kind == EVENT_LOSS && event->loss.cause == LOSS_TRACE_OVERRUN) {
		statistics->missed += event->loss.count;
	} else if (event->kind == EVENT_LOSS) {
		statistics->lost += event->loss.count;
	}
}

/* Rounded down, so that 100% means all. */
static unsigned whole_tenths(const struct counter_weights *weights)
{
	const double share = (double)weights->whole / (double)(weights->whole + weights->cut);

	return weights->cut ? MIN((unsigned)(1000 * share), 999) : 1000;
}

/* The figure of the event that cgreport shows first, and that of the worst other if it is lower. */
static void describe_stacks(const struct statistics *statistics, struct buffer *text)
{
	const struct counter_weights *weights = statistics->weights.items;
	counter_id first = 0, worst = 0;

	for (counter_id id = 1; id < statistics->weights.count; id++) {
		if (!weights[id].whole && !weights[id].cut)
			continue;
		if (!first || counter_rank(catalog_counter(statistics->catalog, id)) <
				      counter_rank(catalog_counter(statistics->catalog, first)))
			first = id;
		if (!worst || whole_tenths(&weights[id]) < whole_tenths(&weights[worst]))
			worst = id;
	}
	if (!first)
		return;

	const unsigned tenths = whole_tenths(&weights[first]),
		       least = whole_tenths(&weights[worst]);

	buffer_printf(text, "%u.%u%% whole stacks", tenths / 10, tenths % 10);
	if (least < tenths)
		buffer_printf(text, " (%s: %u.%u%%)",
			      catalog_text(statistics->catalog,
					   catalog_counter(statistics->catalog, worst)->name),
			      least / 10, least % 10);
	buffer_append_text(text, ", ");
}

static void describe_not_sampled(const struct statistics *statistics, struct buffer *text)
{
	vector_for_each(weights, &statistics->weights) {
		const double percent =
			100 * (double)weights->not_sampled / (double)MAX(weights->all, 1);

		if (percent >= NOT_SAMPLED_NOTABLE_PERCENT) {
			buffer_printf(text, "%.1f%% of the CPU time not sampled, ", percent);
			return;
		}
	}
}

void statistics_describe(const struct statistics *statistics, struct output_totals totals,
			 struct buffer *text)
{
	/* A counted call is stored as a sample too. */
	const uint64_t samples = totals.samples - MIN(totals.samples, statistics->calls);
	const uint64_t lost =
		statistics->lost + statistics->throttled + statistics->missed + totals.dropped;

	if (statistics->calls)
		buffer_printf(text, "%s call%s, ", number_format_count(statistics->calls).text,
			      statistics->calls == 1 ? "" : "s");
	if (samples || !statistics->calls)
		buffer_printf(text, "%s sample%s, ", number_format_count(samples).text,
			      samples == 1 ? "" : "s");
	buffer_printf(text, "%s lost, ", number_format_count(lost).text);
	if (statistics->unwalked)
		buffer_append_text(text, "stacks left for cgreport to walk, ");
	else if (totals.samples)
		describe_stacks(statistics, text);
	describe_not_sampled(statistics, text);
	buffer_append_text(text, number_format_size(totals.bytes).text);
}

void statistics_print_losses(const struct statistics *statistics, const struct output *output)
{
	const struct output_totals totals = output_totals(output);
	const char *slower =
		catalog_has_fixed_period(statistics->catalog) ? "a larger -c" : "a lower -F";

	if (statistics->lost)
		print_notice("the kernel dropped %s samples; use %s, a larger -m, or shorter "
			     "dumps such as --call-graph auto,8192",
			     number_format_count(statistics->lost).text, slower);
	if (statistics->missed)
		print_notice("%s hits or calls were lost, so the counts are lower bounds; watch "
			     "fewer functions, or for probes use a larger -m or --call-graph fp",
			     number_format_count(statistics->missed).text);
	if (statistics->throttled)
		print_notice("the kernel throttled about %s samples; use %s, or run: sudo "
			     "sysctl kernel.perf_cpu_time_max_percent=75 "
			     "kernel.perf_event_max_sample_rate=100000",
			     number_format_count(statistics->throttled).text, slower);
	if (totals.dropped)
		print_notice("the output could not take %s samples; write to a faster place, or "
			     "raise any --max-size",
			     number_format_count(totals.dropped).text);
}

void statistics_print_summary(const struct statistics *statistics, const struct output *output)
{
	const char *file = output_report_argument(output);
	const bool is_default = text_equal(file, "cg.data");
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	statistics_describe(statistics, output_totals(output), &text);
	print_notice("%s; view with: cgreport%s%s", buffer_text(&text), is_default ? "" : " ",
		     is_default ? "" : file);
}

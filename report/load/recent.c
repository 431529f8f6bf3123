#include "report/load/recent.h"

#include "base/text.h"
#include "libsample/facts.h"

enum {
	EVENT_LIMIT = 1000 * 1000,
	FACT_LIMIT = 256,
};

/* A fraction of the size of a `struct event`. */
struct recent_event {
	uint64_t time;
	uint64_t count;
	uint64_t period;
	uint64_t calls;
	struct single_wait wait;
	struct task task;
	uint32_t cpu;
	counter_id counter;
	stack_id stack;
	uint8_t end_or_cause;
	bool is_loss;
};

struct recent_fact {
	uint64_t time;
	uint64_t number;
	struct task task;
	string_id key;
	string_id text;
};

void recent_fini(struct recent *recent)
{
	vector_fini(&recent->events);
	vector_fini(&recent->facts);
}

static bool is_of_whole_run(const char *key)
{
	return text_equal(key, FACT_DURATION) || text_equal(key, FACT_USER_TIME) ||
	       text_equal(key, FACT_KERNEL_TIME);
}

static void add_fact(struct recent *recent, struct catalog *catalog, const struct event *event)
{
	if (recent->facts.count < FACT_LIMIT && !is_of_whole_run(event->fact.key))
		vector_push(&recent->facts,
			    (struct recent_fact){
				    .time = event->time,
				    .number = event->fact.number,
				    .task = event->task,
				    .key = catalog_intern_text(catalog, event->fact.key),
				    .text = catalog_intern_text(catalog, event->fact.text),
			    });
}

void recent_add(struct recent *recent, struct catalog *catalog, const struct event *event)
{
	struct recent_event kept = { .time = event->time, .task = event->task, .cpu = event->cpu };

	if (event->kind == EVENT_SAMPLE) {
		kept.count = event->sample.count;
		kept.period = event->sample.period;
		kept.calls = event->sample.calls;
		kept.wait = event->sample.wait;
		kept.counter = event->sample.counter;
		kept.stack = event->sample.stack;
		kept.end_or_cause = (uint8_t)event->sample.end;
		vector_push(&recent->events, kept);
	} else if (event->kind == EVENT_LOSS) {
		kept.count = event->loss.count;
		kept.end_or_cause = (uint8_t)event->loss.cause;
		kept.is_loss = true;
		vector_push(&recent->events, kept);
	} else if (event->kind == EVENT_FACT) {
		add_fact(recent, catalog, event);
	}
}

void recent_drop_before(struct recent *recent, uint64_t time)
{
	struct recent_event *events = recent->events.items;
	size_t first = recent->events.count - MIN(recent->events.count, EVENT_LIMIT);

	while (first < recent->events.count && events[first].time < time)
		first++;
	recent->events.count -= first;
	if (first)
		memmove(events, events + first, recent->events.count * sizeof *events);
}

void recent_copy(struct recent *copy, const struct recent *recent)
{
	copy->events.count = copy->facts.count = 0;
	vector_for_each(event, &recent->events)
		vector_push(&copy->events, *event);
	vector_for_each(fact, &recent->facts)
		vector_push(&copy->facts, *fact);
}

void recent_keep_stacks(struct recent *recent, struct stack_sweep *sweep)
{
	vector_for_each(event, &recent->events)
		event->stack = stack_sweep_keep(sweep, event->stack);
}

static struct event fact_event(const struct catalog *catalog, const struct recent_fact *fact)
{
	return (struct event){
		.kind = EVENT_FACT,
		.time = fact->time,
		.cpu = CPU_UNKNOWN,
		.task = fact->task,
		.fact = { catalog_text(catalog, fact->key), catalog_text(catalog, fact->text),
			  fact->number },
	};
}

static struct event full_event(const struct recent_event *kept)
{
	struct event event = { .kind = kept->is_loss ? EVENT_LOSS : EVENT_SAMPLE,
			       .time = kept->time,
			       .cpu = kept->cpu,
			       .task = kept->task };

	if (kept->is_loss)
		event.loss = (struct loss){ (enum loss_cause)kept->end_or_cause, kept->count };
	else
		event.sample = (struct sample){ .counter = kept->counter,
						.count = kept->count,
						.period = kept->period,
						.calls = kept->calls,
						.wait = kept->wait,
						.stack = kept->stack,
						.end = (enum stack_end)kept->end_or_cause };
	return event;
}

static enum pull replay_next(struct source *source, struct event *event, struct error *error)
{
	struct recent_replay *replay = (struct recent_replay *)source;
	const struct recent *recent = replay->recent;
	const size_t index = replay->next++;

	(void)error;
	if (index < recent->facts.count)
		*event = fact_event(replay->catalog, &recent->facts.items[index]);
	else if (index - recent->facts.count < recent->events.count)
		*event = full_event(&recent->events.items[index - recent->facts.count]);
	else
		return PULL_END;
	return PULL_EVENT;
}

struct recent_replay recent_replay(const struct recent *recent, const struct catalog *catalog)
{
	return (struct recent_replay){ .source.next = replay_next,
				       .recent = recent,
				       .catalog = catalog };
}

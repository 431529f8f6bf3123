#include "report/load/aggregator.h"

_Static_assert(sizeof(struct aggregator_key) == 20 && sizeof(struct owner) == 40,
	       "keys are compared as bytes");

void aggregator_fini(struct aggregator *aggregator)
{
	vector_fini(&aggregator->rows);
	vector_fini(&aggregator->counters);
	vector_fini(&aggregator->moments);
	key_set_fini(&aggregator->owners);
	vector_fini(&aggregator->first_rows);
	id_index_fini(&aggregator->later_rows);
}

static uint32_t intern_owner(struct aggregator *aggregator, const struct task *task, string_id host,
			     program_id program, unsigned details)
{
	struct owner owner = { .task.comm = task->comm,
			       .program = program,
			       .slice = aggregator->slice,
			       .is_idle_task = !task->pid && !task->tid };

	if (details & DETAIL_THREADS) {
		owner.task = *task;
		owner.host = host;
	} else if (!task->comm) {
		owner.task.tid = task->tid;
	}
	owner.task.user = details & DETAIL_LINES ? task->user : 0;
	if (!key_set_count(&aggregator->owners) ||
	    memcmp(aggregator_owner(aggregator, aggregator->last_owner), &owner, sizeof owner) != 0)
		aggregator->last_owner = key_set_intern(&aggregator->owners, &owner, sizeof owner);
	return aggregator->last_owner;
}

static bool row_has_key(const struct aggregator *aggregator, uint32_t row,
			const struct aggregator_key *key)
{
	return memcmp(&aggregator->rows.items[row].key, key, sizeof *key) == 0;
}

static uint32_t add_row(struct aggregator *aggregator, const struct aggregator_key *key)
{
	vector_push(&aggregator->rows, (struct aggregator_row){ .key = *key });
	return (uint32_t)aggregator->rows.count - 1;
}

/* Most stacks belong to one command and event, and are found without hashing. */
static uint32_t intern_row(struct aggregator *aggregator, const struct aggregator_key *key)
{
	uint32_t *first = &aggregator->first_rows.items[key->stack], row;

	if (!*first)
		*first = add_row(aggregator, key) + 1;
	if (row_has_key(aggregator, *first - 1, key))
		return *first - 1;

	struct id_probe probe = id_probe_start(hash_bytes(key, sizeof *key));

	while (id_index_next(&aggregator->later_rows, &probe, &row))
		if (row_has_key(aggregator, row, key))
			return row;
	row = add_row(aggregator, key);
	id_index_add(&aggregator->later_rows, probe, row);
	return row;
}

static void note_period(struct aggregator *aggregator, const struct sample *sample)
{
	vector_extend_to(&aggregator->counters, (size_t)sample->counter + 1);

	struct aggregator_counter *counter = &aggregator->counters.items[sample->counter];

	if (sample->end == STACK_NOT_SAMPLED) {
		counter->has_not_sampled = true;
		return;
	}
	if (!counter->has_samples && sample->count) {
		counter->has_samples = true;
		counter->period = sample->period / sample->count;
	}
	counter->period_varies |= sample->period != counter->period * sample->count;
	counter->samples += sample->count;
	counter->period_sum += sample->period;
}

/* With many stacks each look-up misses the cache twice, and in a batch those misses overlap. */
void aggregator_flush(struct aggregator *aggregator)
{
	const size_t count = aggregator->batch_count;
	const struct aggregator_row *batch = aggregator->batch;
	stack_id highest = 0;

	for (size_t i = 0; i < count; i++)
		highest = MAX(highest, batch[i].key.stack);
	vector_extend_to(&aggregator->first_rows, (size_t)highest + 1);
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&aggregator->first_rows.items[batch[i].key.stack]);
	for (size_t i = 0; i < count; i++) {
		const uint32_t first = aggregator->first_rows.items[batch[i].key.stack];

		if (first) {
			__builtin_prefetch(&aggregator->rows.items[first - 1].weight);
			__builtin_prefetch(&aggregator->rows.items[first - 1].key.end);
		}
	}
	for (size_t i = 0; i < count; i++) {
		const uint32_t row = intern_row(aggregator, &batch[i].key);

		weight_add(&aggregator->rows.items[row].weight, &batch[i].weight);
		if (aggregator->moments.count)
			aggregator->moments.items[aggregator->moments.count - count + i].entry =
				row;
	}
	aggregator->batch_count = 0;
}

void aggregator_add(struct aggregator *aggregator, const struct event *event, string_id host,
		    program_id program, unsigned details)
{
	const struct sample *sample = &event->sample;

	aggregator->batch[aggregator->batch_count++] = (struct aggregator_row){
		.weight = { sample->count, sample->period, sample->calls },
		.key = {
			.stack = sample->stack,
			.counter = sample->counter,
			.owner = intern_owner(aggregator, &event->task, host, program, details),
			.cpu = details & DETAIL_CPUS ? event->cpu : CPU_UNKNOWN,
			.run = aggregator->run,
			.end = (uint8_t)sample->end,
			.is_stitched = sample->stitched_frames != 0,
			.wait_flags = details & DETAIL_SINGLE_WAITS ? sample->wait.flags & WAIT_FLAGS : 0,
		},
	};
	note_period(aggregator, sample);
	if (details & DETAIL_MOMENTS)
		vector_push(&aggregator->moments,
			    (struct moment){ .time = event->time,
					     .value = sample->period,
					     .cpu = event->cpu,
					     .samples = (uint32_t)MIN(sample->count, UINT32_MAX) });
	if (aggregator->batch_count == AGGREGATOR_BATCH_SIZE)
		aggregator_flush(aggregator);
}

void aggregator_coarsen(struct aggregator *aggregator, unsigned details)
{
	aggregator_flush(aggregator);

	CLEANUP(aggregator_fini) struct aggregator old = *aggregator;

	*aggregator = (struct aggregator){ .run = old.run };
	vector_for_each(counter, &old.counters)
		vector_push(&aggregator->counters, *counter);
	vector_extend_to(&aggregator->first_rows, old.first_rows.count);
	vector_for_each(row, &old.rows) {
		const struct owner *owner = aggregator_owner(&old, row->key.owner);

		aggregator->slice = owner->slice;
		row->key.owner = intern_owner(aggregator, &owner->task, owner->host, owner->program,
					      details);

		const uint32_t index = intern_row(aggregator, &row->key);

		weight_add(&aggregator->rows.items[index].weight, &row->weight);
	}
}

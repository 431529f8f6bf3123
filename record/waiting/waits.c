#include "record/waiting/waits.h"

void waits_watch(struct waits *waits, struct waiter *waiter)
{
	if (!waiter->is_watched)
		vector_push(&waits->watched, waiter->thread->tid);
	waiter->is_watched = true;
}

static struct sample *add_sample(struct waits *waits, const struct waiter *waiter,
				 struct wait_stack stack)
{
	const struct task task = { .pid = waiter->thread->process->pid,
				   .tid = waiter->thread->tid,
				   .comm = waiter->comm };
	struct sample *sample = &event_queue_add(&waits->queue, EVENT_SAMPLE, task)->sample;

	if (!stack.stack)
		stack.stack = catalog_named_stack(
			waits->queue.catalog,
			stack.end == STACK_PREEMPTED ? "[waiting for a CPU]" : "[wait not seen]");
	*sample = (struct sample){ .counter = waits->counter,
				   .stack = stack.stack,
				   .end = stack.end };
	return sample;
}

void waits_give(struct waits *waits, const struct waiter *waiter, struct wait_stack stack,
		uint64_t length, uint32_t flags)
{
	if (!length)
		return;

	struct sample *sample = add_sample(waits, waiter, stack);

	sample->count = 1;
	sample->period = length;
	sample->wait.flags = flags;
}

/* Whether the newest sample holds all of that wait, and nothing else. */
static bool is_just_given(const struct waits *waits, const struct waiter *waiter,
			  struct wait_stack stack, struct single_wait wait)
{
	if (event_queue_is_empty(&waits->queue))
		return false;

	const struct event *last = &vector_last(&waits->queue.events);

	return last->kind == EVENT_SAMPLE && last->task.tid == waiter->thread->tid &&
	       last->sample.period == wait.length && last->sample.wait.flags == wait.flags &&
	       stack.stack && last->sample.stack == stack.stack;
}

void waits_give_single(struct waits *waits, const struct waiter *waiter, struct wait_stack stack,
		       struct single_wait wait)
{
	if (is_just_given(waits, waiter, stack, wait))
		vector_last(&waits->queue.events).sample.wait = wait;
	else
		add_sample(waits, waiter, stack)->wait = wait;
}

void waits_give_account(struct waits *waits, struct waiter *waiter)
{
	struct account *account = &waiter->account;

	account_share_out(account);
	for (size_t i = 0; i < account->count; i++)
		waits_give(waits, waiter, account->entries[i].stack, account->entries[i].weight, 0);
	waits_give(waits, waiter, (struct wait_stack){ .end = STACK_WAIT_MISSED }, account->missed,
		   0);
	waits_give(waits, waiter, (struct wait_stack){ .end = STACK_PREEMPTED },
		   waiter->preempted_ns, WAIT_PREEMPTED);
	memset(account, 0, offsetof(struct account, entries));
	waiter->preempted_ns = 0;
}

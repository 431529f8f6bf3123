#include "record/waiting/waits.h"

void waits_watch(struct waits *waits, struct waiter *waiter)
{
	if (!waiter->is_watched)
		vector_push(&waits->watched, waiter->thread->tid);
	waiter->is_watched = true;
}

void waits_give(struct waits *waits, const struct waiter *waiter, struct wait_stack stack,
		uint64_t length)
{
	const struct task task = { .pid = waiter->thread->process->pid,
				   .tid = waiter->thread->tid,
				   .comm = waiter->comm };

	if (!length)
		return;
	if (!stack.stack)
		stack.stack = catalog_named_stack(
			waits->queue.catalog,
			stack.end == STACK_PREEMPTED ? "[waiting for a CPU]" : "[wait not seen]");
	event_queue_add(&waits->queue, EVENT_SAMPLE, task)->sample = (struct sample){
		.counter = waits->counter,
		.count = 1,
		.period = length,
		.stack = stack.stack,
		.end = stack.end,
	};
}

void waits_give_account(struct waits *waits, struct waiter *waiter)
{
	struct account *account = &waiter->account;

	account_share_out(account);
	for (size_t i = 0; i < account->count; i++)
		waits_give(waits, waiter, account->entries[i].stack, account->entries[i].weight);
	waits_give(waits, waiter, (struct wait_stack){ .end = STACK_WAIT_MISSED }, account->missed);
	waits_give(waits, waiter, (struct wait_stack){ .end = STACK_PREEMPTED },
		   waiter->preempted_ns);
	memset(account, 0, offsetof(struct account, entries));
	waiter->preempted_ns = 0;
}

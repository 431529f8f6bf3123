#include "record/waiting/account.h"

enum {
	/* A total that expects fewer ticks may well get none, and scaling would then be biased. */
	LEAST_TICKS_TO_SCALE = 4,
};

void account_add_ticks(struct account *account, struct wait_stack stack, uint64_t weight)
{
	size_t index = 0;

	while (index < account->count && (account->entries[index].stack.stack != stack.stack ||
					  account->entries[index].stack.end != stack.end))
		index++;
	if (index == account->count)
		account->entries[account->count++] = (struct account_entry){ .stack = stack };
	account->entries[index].weight += weight;
}

static uint64_t seen_weight(const struct account *account)
{
	uint64_t seen = 0;

	for (size_t i = 0; i < account->count; i++)
		seen += account->entries[i].weight;
	return seen;
}

void account_forget_stacks(struct account *account)
{
	account->missed += seen_weight(account);
	account->count = 0;
}

void account_share_out(struct account *account)
{
	const uint64_t total = account->total, seen = seen_weight(account);

	if (total < LEAST_TICKS_TO_SCALE * account->tick_weight)
		return;
	/* A missed tick may have hit any stack, so none of the seen ones gets its time. */
	account->missed = seen ? MIN(account->missed, total - MIN(total, seen)) : total;
	for (size_t i = 0; i < account->count; i++)
		account->entries[i].weight =
			(uint64_t)((double)account->entries[i].weight / (double)seen *
				   (double)(total - account->missed));
}

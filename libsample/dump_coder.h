/*
 * Stores registers and stack dumps as differences. Each of a few slots remembers a thread's last
 * registers and a shadow of its stack, indexed by address, so only the words that changed are
 * written. One coder either encodes or decodes; all zero is a fresh one.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "libsample/event.h"

enum {
	STORED_DUMP_LIMIT = 1024 * 1024,
	DUMP_SLOT_COUNT = 64,
};

struct dump_slot;
struct word_history;

struct dump_coder {
	struct dump_slot *slots[DUMP_SLOT_COUNT];
	uint64_t uses; /* encoding: the clock by which the oldest slot is found */
	struct word_history *history;
	struct user_state user; /* decoding: what the last sample points to */
	bool is_out_of_step;	/* decoding: a dump could not be followed */
	struct buffer dump;
	VECTOR(uint64_t) chain;
};

void dump_coder_fini(struct dump_coder *coder);

/* Appends the sample's `user` and `user_chain`. */
void dump_coder_encode(struct dump_coder *coder, uint32_t tid, const struct sample *sample,
		       struct buffer *out);

/*
 * Fills them, borrowed until the next call, or fails the cursor. Returns the number of the dump's
 * architecture. If that is unknown, so is the size of its words, and with it the state that later
 * dumps are coded against: this dump and all later ones then fill nothing.
 */
uint32_t dump_coder_decode(struct dump_coder *coder, struct cursor *in, struct sample *sample);

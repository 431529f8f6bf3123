/*
 * The proof that what is read after a sample was there at the sample.
 *
 * HotSpot frees code or a class that a thread is running only in a later collection of the old
 * generation, or before version 20 in a later sweep of the code cache. It counts those before it
 * frees. An epoch is a time in which the count stood still. A thing is proven if the sample and
 * the reading fall in one epoch, or if the same thing was read both before the sample and after.
 */
#pragma once

#include "runtime/hotspot/layout.h"

struct jvm;

struct epoch {
	uint64_t count;
	uint64_t since; /* when it was first seen; 0 while nothing has been counted */
};

enum {
	COLLECTOR_COUNT = 2,
	/* The count of `classes` rises by this much or more in two collections. */
	TWO_COLLECTIONS = 3,
};

struct epochs {
	struct epoch code;
	struct epoch classes;
	uint64_t polled_at;

	bool has_sought_collectors;
	uint64_t collectors[COLLECTOR_COUNT]; /* the addresses of their counters, or 0 */
};

struct proof {
	uint64_t from; /* the thing was at its address between these times */
	uint64_t until;
	uint64_t count; /* of the epoch in which it was last read */
	bool lasts;	/* it was running in that epoch, so it stays until that ends */
};

/* Brings the epochs up to now. False if the process cannot be read. */
bool epochs_poll(struct jvm *jvm);

/* Whether the sample is in the epoch, as far as that was last polled. */
bool epoch_has_sample(const struct jvm *jvm, const struct epoch *epoch);

/* For the sample, and with no reading. */
bool proof_holds(const struct jvm *jvm, const struct epoch *epoch, const struct proof *proof);

/*
 * After a reading that began at `began`, and a poll. `is_same`: it found the thing that the proof
 * is about. Returns whether that holds now.
 */
bool proof_renew(const struct jvm *jvm, const struct epoch *epoch, struct proof *proof,
		 uint64_t began, bool is_same);

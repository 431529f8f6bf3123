/* Copies binaries and their debug files into the cache, away from the thread that records. */
#pragma once

#include "image/errand.h"
#include "image/locate.h"

struct keeping {
	struct build build; /* its strings outlive the keeper */
	int fd;
	uint32_t pid; /* of a process that mapped it */
};

typedef VECTOR(struct keeping) keeping_list;

/* All zero is an idle keeper. */
struct keeper {
	keeping_list waiting;
	keeping_list current; /* the errand's */
	struct errand errand;
};

/* Finishes all copies first. */
void keeper_fini(struct keeper *keeper);

/* Takes over the descriptor. */
void keeper_add(struct keeper *keeper, struct keeping keeping);

/* Looks in the cache for what is waiting, and starts on the rest if the last copies are done. */
void keeper_continue(struct keeper *keeper);

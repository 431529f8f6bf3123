/*
 * Reads the stack of a blocked thread, which is neither stopped nor woken. /proc gives its sp, its
 * pc and the arguments of its system call, unless the kernel gave all its registers as it left the
 * CPU. The walk reads as much of the stack as it needs, and an interpreter's frames are added.
 *
 * The thread may run on meanwhile, so the caller must find out whether it did.
 */
#pragma once

#include "record/waiting/task_files.h"
#include "unwind/walk/stack_memo.h"

struct wait_stack {
	stack_id stack; /* 0 where `end` says why there is none */
	enum stack_end end;
};

struct stack_reader {
	struct image_store *images;
	struct source *runtimes; /* that stage, or NULL */
	bool walks;		 /* or else gives the pc alone */
	struct task_files calls;
	struct walker walker;
	struct walk walk;
	struct stack_memo memo;
	struct buffer window;
};

void stack_reader_init(struct stack_reader *reader, struct image_store *images,
		       struct source *runtimes, bool walks);
void stack_reader_fini(struct stack_reader *reader);

/* After catalog_forget_stacks(). */
void stack_reader_forget_stacks(struct stack_reader *reader);

/* To be called about once a second, since JIT code changes and file pages add up. */
void stack_reader_trim(struct stack_reader *reader);

/*
 * False if the thread is not blocked, which is not asked if its `registers` are given. `root_sp`
 * keeps where its stack ends from one call to the next, and starts as 0. `read_by` is when the last
 * byte had been read.
 */
bool stack_reader_read(struct stack_reader *reader, const struct thread *thread,
		       const struct registers *registers, uint64_t *root_sp,
		       struct wait_stack *stack, uint64_t *read_by);

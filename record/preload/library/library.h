/*
 * The library that samples a program from inside. Each thread has a timer on its own user-mode CPU
 * time. That clock advances only at a kernel tick that finds the thread in user code, so the signal
 * never meets a system call. The handler copies the registers and the stack into the pool.
 *
 * The library is linked against no C library, so that any glibc or musl can load it.
 */
#pragma once

#include "record/preload/kernel_call.h"
#include "record/preload/pool.h"
#include "record/preload/program.h"

#include <signal.h>
#include <string.h>
#include <time.h>

/* The heap's library shares some files, and this makes a function that it lacks a link error. */
#pragma GCC visibility push(hidden)

/*
 * glibc keeps this one for set*id calls, and musl for cancellation. Neither lets a program catch,
 * block or wait for it, both handlers ignore a timer's, and Go leaves it alone.
 */
#define SAMPLE_SIGNAL 33

#ifdef SYS_mmap2
#undef SYS_mmap
#define SYS_mmap SYS_mmap2
#endif

#ifdef SYS_getresuid32
#undef SYS_getresuid
#define SYS_getresuid SYS_getresuid32
#endif

/* 32-bit musl has other names for the calls that take `struct kernel_time`. */
#ifndef SYS_clock_gettime
#define SYS_clock_gettime SYS_clock_gettime32
#define SYS_timer_settime SYS_timer_settime32
#endif

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

#define SET_SYSCALL_USER_DISPATCH 59 /* for prctl, since Linux 5.11 */

#define EXPORTED __attribute__((visibility("default")))

/* The definition that ours hides. */
#define NEXT(name) ((__typeof__(&(name)))next_function(NEXT_##name))

// clang-format off
#define NEXT_FUNCTIONS(X) \
	X(_exit) X(dl_iterate_phdr) X(dlclose) X(execve) X(execvpe) X(fexecve) X(ioctl) X(mlockall) \
	X(popen) X(posix_spawn) X(posix_spawnp) X(prctl) X(pthread_create) X(setresuid) X(setreuid) \
	X(setuid) X(sigaction) X(sigaltstack) X(syscall) X(system) X(ptrace) X(epoll_pwait) X(ppoll) \
	X(pselect) X(signalfd) X(sigpending) X(sigsuspend) X(sigtimedwait) X(sigwait) X(sigwaitinfo) \
	X(pthread_sigmask) X(sigprocmask) X(signal) X(dlopen) \
	/* Some C libraries lack the rest. */ \
	X(thrd_create) X(epoll_pwait2) X(__ppoll_chk) X(__ppoll64) X(__ppoll64_chk) \
	X(__ppoll_time64) X(__pselect64) X(__pselect_time64) X(__sigtimedwait64) \
	X(__sigtimedwait_time64)
// clang-format on

enum next_function {
#define AS_ENUMERATOR(name) NEXT_##name,
	NEXT_FUNCTIONS(AS_ENUMERATOR) NEXT_COUNT
};

/* The header of 32-bit musl would make it a function that glibc lacks. */
EXPORTED void *find_symbol(void *handle, const char *name) __asm__("dlsym");

void *next_function(enum next_function function);

static inline bool is_mapping_error(long result)
{
	return result < 0 && result > -4096;
}

/* As the kernel's older calls take it. */
struct kernel_time {
	long seconds;
	long nanoseconds;
};

struct process_state {
	bool is_active;	 /* else the library makes no system call, and passes all on unchanged */
	bool is_trusted; /* to install no filter by a call of its own */
	uint32_t pid;
	struct pool *pool;
	uint32_t block_count;
	struct injection injection;

	uint32_t busy_count;	 /* of the threads between process_enter() and process_leave() */
	uint32_t changing_count; /* of the threads inside dlclose or exec */
	bool owes_maps;		 /* a sample was taken since the maps were last sent */
};

extern struct process_state process;

bool process_has_glibc(void);
bool process_has_sanitizer(void);
void process_call_in_children(void (*after_fork)(void));

/* False if the library is not active. Otherwise it stays so until process_leave(). */
bool process_enter(void);
void process_leave(void);

/* Also false in a child that only shares or copied our memory, as after vfork or a raw clone. */
bool process_is_sampled(void);

/* Ends sampling in this process and in all that it starts, and tells cgrec why. */
void process_withdraw(enum obstacle obstacle);

struct thread {
	struct thread *next, *previous;
	pid_t tid;
	long timer;	     /* or -1 */
	bool is_timed;	     /* the timer runs */
	uint64_t covered_ns; /* by its samples */
	uintptr_t stack_top;
	stack_t signal_stack;
	union {
		void *(*start)(void *argument);
		int (*start_c11)(void *argument);
	};
	void *argument;
};

/* Whether the path still leads to our pool: not after a chroot or setuid, or once cgrec is gone. */
bool process_reaches_pool(void);

/* A descriptor, or a negative number. */
long process_open_pool(void);

/* In a pid namespace of its own, the process has ids that mean others to cgrec. */
bool process_has_recorders_pids(void);

/* Fills `process.injection`, and takes it out of the environment. False if there is none. */
bool process_take_injection(char **environment);

/* Whether the program, or a library of its own, can do without libc what we must hear of. */
bool own_calls_may_harm(void);

bool threads_init(uintptr_t stack_top);
void threads_restart_after_fork(void);
void threads_stop_timers(void);

/* After that: until no other thread has yet to return from a sample's handler. */
void threads_await_handlers(void);

/* Stops this thread's timer and discards its sample if it blocks our signal, or else starts it. */
void threads_follow_mask(void);

/* For a handler that was entered with our signal blocked. If true, call the second at its end. */
bool threads_enter_handler(bool stays_blocked);
void threads_leave_handler(void);

/* Puts the program's own signal handlers in the place of their aliases. */
void handlers_restore(void);

/* Follows the mask before a direct system call that would notice a pending sample. */
void masks_before_call(long number);

/* And after a call that changed it. Returns that call's result. */
long masks_after_change(long result);

/* Installs the handler, again if libc has put its own in its place. */
void sample_claim_signal(void);

/* A record on its way into the pool. */
struct writer {
	struct pool_record *record;
	uint32_t first, last; /* blocks */
	uint8_t *at, *end;
	uint32_t size;
};

/* `wanted` is how much will probably follow. At least a struct pool_sample fits. */
bool writer_begin(struct writer *writer, enum pool_record_kind kind, size_t wanted);

/* How much may be written at `writer->at`, up to `wanted`. 0 if the pool is full. */
size_t writer_room(struct writer *writer, size_t wanted);

static inline void writer_advance(struct writer *writer, size_t size)
{
	writer->at += size;
	writer->size += (uint32_t)size;
}

void writer_publish(struct writer *writer);

/* A whole record. `text` may be empty. */
void writer_send(enum pool_record_kind kind, uint32_t value, const char *text);

/* Sends the memory map if samples need it, since cgrec may come too late to read it. */
void maps_send(void);
void maps_end_epoch(void);

/* Around whatever may take code away. */
void maps_begin_change(void);
void maps_end_change(void);

uint64_t read_clock_ns(clockid_t clock);

#pragma GCC visibility pop

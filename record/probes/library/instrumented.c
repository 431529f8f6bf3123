/*
 * The hooks of -finstrument-functions.
 *
 * The compiler also calls them around inlined code, but then names the caller of the function that
 * hosts it. So each thread keeps a stack of open calls, to find the true caller of inlined code.
 * A real call needs only its return address, so stale entries that longjmp or an exception left
 * behind do no harm as long as they are not taken for the running frame.
 */
#include "record/probes/library/library.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum {
	OPEN_CALL_LIMIT = sizeof(void *) == 8 ? 1024 * 1024 : 32 * 1024,
	/* Pushed arguments move the stack pointer this far within a frame. */
	STACK_SLACK = 128,
	PROLOGUE_SIZE_LIMIT = 512,
};

struct open_call {
	uintptr_t function;
	uintptr_t return_address; /* of the frame that it runs in */
	uintptr_t hook_site;
	uintptr_t sp;
	size_t host; /* the index of the frame's real call, which may be this one */
};

static THREAD_LOCAL struct {
	struct open_call *calls;
	size_t depth;
	size_t capacity;
	bool has_tried;
} open;

static pthread_key_t exit_key;

EXPORTED void __cyg_profile_func_enter(void *function, void *return_address);
EXPORTED void __cyg_profile_func_exit(void *function, void *return_address);

static void free_calls(void *calls)
{
	open.depth = open.capacity = 0;
	munmap(calls, OPEN_CALL_LIMIT * sizeof *open.calls);
}

__attribute__((constructor)) static void make_exit_key(void)
{
	pthread_key_create(&exit_key, free_calls);
}

static __attribute__((noinline)) void allocate_calls(void)
{
	const int saved_errno = errno;

	open.has_tried = true;
	open.calls = mmap(NULL, OPEN_CALL_LIMIT * sizeof *open.calls, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (open.calls != MAP_FAILED) {
		open.capacity = OPEN_CALL_LIMIT;
		pthread_setspecific(exit_key, open.calls);
	}
	errno = saved_errno;
}

static bool has_ended(const struct open_call *old, const struct open_call *call)
{
	if (old->return_address == call->return_address)
		return old->sp + STACK_SLACK < call->sp;
	return old->sp <= call->sp;
}

/* The hook of a real call is in its function's prologue, with no other function's in between. */
static bool runs_in_frame(const struct open_call *call, const struct open_call *host)
{
	if (call->return_address != host->return_address || call->hook_site == host->hook_site)
		return false;
	return call->hook_site - call->function >= PROLOGUE_SIZE_LIMIT ||
	       (call->function < host->hook_site && host->hook_site < call->hook_site);
}

/* Returns how many of the open calls enclose this one, and finds its host. */
static size_t place_call(struct open_call *call)
{
	const struct open_call *calls = open.calls;
	size_t depth = open.depth;

	while (depth && has_ended(&calls[depth - 1], call))
		depth--;
	if (depth && runs_in_frame(call, &calls[calls[depth - 1].host])) {
		call->host = calls[depth - 1].host;
		/* Inlined code cannot be inside itself: it was left by a jump. */
		for (size_t i = call->host + 1; i < depth; i++)
			if (calls[i].hook_site == call->hook_site)
				return i;
		return depth;
	}
	if (depth && calls[calls[depth - 1].host].sp <= call->sp)
		depth = calls[depth - 1].host;
	call->host = depth;
	return depth;
}

void __cyg_profile_func_enter(void *function, void *return_address)
{
	struct open_call call = {
		.function = (uintptr_t)function,
		.return_address = (uintptr_t)return_address,
		.hook_site = (uintptr_t)__builtin_extract_return_addr(__builtin_return_address(0)),
		.sp = (uintptr_t)__builtin_frame_address(0),
	};

	if (UNLIKELY(!open.has_tried))
		allocate_calls();

	const size_t depth = place_call(&call);
	const bool is_real = call.host == depth;

	count_call(is_real ? call.return_address : open.calls[depth - 1].function, is_real,
		   call.function);
	if (UNLIKELY(depth >= open.capacity))
		return;
	/* A signal handler that comes before the depth is raised uses the same place. */
	open.calls[depth] = call;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	open.depth = depth + 1;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	open.calls[depth] = call;
}

void __cyg_profile_func_exit(void *function, void *return_address)
{
	const uintptr_t sp = (uintptr_t)__builtin_frame_address(0);

	(void)return_address;
	for (size_t depth = open.depth; depth; depth--) {
		if (open.calls[depth - 1].function == (uintptr_t)function) {
			open.depth = depth - 1;
			return;
		}
		if (open.calls[depth - 1].sp > sp + STACK_SLACK)
			return;
	}
}

// Faults in functions' first instructions. Exits with 0 if each handler saw what it does unpatched.
#include <csignal>
#include <cstdint>
#include <sys/mman.h>
#include <ucontext.h>

#define KEPT extern "C" __attribute__((noipa))

#ifdef __x86_64__
#define PC(context) (static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_RIP])
enum {
	BEFORE_LOAD = 2,
	LOAD_SIZE = 2
};
asm(".type load_or_zero, @function; load_or_zero: xor %eax, %eax; mov (%rdi), %eax; ret\n"
    ".size load_or_zero, . - load_or_zero\n"
    ".type call_through, @function; call_through: .cfi_startproc; push %rax; push %rax; push %rax\n"
    ".cfi_def_cfa_offset 32; call *(%rdi); add $24, %rsp; .cfi_def_cfa_offset 8; ret; "
    ".cfi_endproc\n"
    ".size call_through, . - call_through");
#else
#define PC(context) (static_cast<ucontext_t *>(context)->uc_mcontext.pc)
enum {
	BEFORE_LOAD = 0,
	LOAD_SIZE = 4
};
asm(".type load_or_zero, %function; load_or_zero: ldr w1, [x0]; mov w0, #0; ret\n"
    ".size load_or_zero, . - load_or_zero\n"
    ".type call_through, %function; call_through: .cfi_startproc; ldr x16, [x0]; br x16\n"
    ".cfi_endproc; .size call_through, . - call_through");
#endif

extern "C" int load_or_zero(const int *);
extern "C" int call_through(const void *);

static void *page;
static volatile uintptr_t faulted_at;

KEPT int load(const int *pointer)
{
	return *pointer + 1;
}

KEPT int seven()
{
	return 7;
}

static void throw_up(int)
{
	throw 1;
}

static void step_over(int, siginfo_t *, void *context)
{
	faulted_at = PC(context);
	PC(context) += LOAD_SIZE;
}

static void unprotect(int)
{
	mprotect(page, 1, PROT_READ);
}

template <typename Call> static bool throws(Call call)
{
	try {
		call();
	} catch (int) {
		return true;
	}
	return false;
}

int main()
{
	struct sigaction action = {}, old;

	action.sa_handler = throw_up;
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	if (!throws([] { load(nullptr); }) || !throws([] { call_through(nullptr); }))
		return 1;

	action.sa_sigaction = step_over;
	action.sa_flags = SA_SIGINFO;
	sigaction(SIGSEGV, &action, &old);
	if (old.sa_handler != throw_up || (old.sa_flags & SA_SIGINFO))
		return 2;
	if (load_or_zero(nullptr) != 0 || faulted_at != uintptr_t(load_or_zero) + BEFORE_LOAD)
		return 3;

	page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*static_cast<int (**)()>(page) = seven;
	mprotect(page, 1, PROT_NONE);
	if (uintptr_t(signal(SIGSEGV, unprotect)) != uintptr_t(step_over))
		return 4;
	return call_through(page) == 7 ? 0 : 5;
}

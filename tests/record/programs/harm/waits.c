/* Waits, which must run to their time-outs, and must reach them. */
#include "harm.h"

#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

enum {
	WAIT_MS = 2,
	WAIT_US = WAIT_MS * 1000,
};

#define WAIT_TIME (&(struct timespec){ .tv_nsec = WAIT_US * 1000 })

/* For calls that count in kernel ticks, which may end a wait a little early. */
#define ALWAYS(condition)                                                                          \
	while (goes_on())                                                                          \
	EXPECT(condition)

#define TIMES_OUT(condition)                                                                       \
	while (goes_on()) {                                                                        \
		const int64_t began = now_us();                                                    \
                                                                                                   \
		EXPECT(condition);                                                                 \
		EXPECT(now_us() - began >= WAIT_US);                                               \
	}

static sigset_t *all_signals(void)
{
	static sigset_t all;

	sigfillset(&all);
	return &all;
}

static void in_epoll(void)
{
	const int fd = epoll_create1(0);

	TIMES_OUT(epoll_wait(fd, &(struct epoll_event){ 0 }, 1, WAIT_MS) == 0)
}

static void in_poll(void)
{
	TIMES_OUT(poll(NULL, 0, WAIT_MS) == 0)
}

static void in_select(void)
{
	TIMES_OUT(select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = WAIT_US }) == 0)
}

static void in_sleep(void)
{
	TIMES_OUT(nanosleep(WAIT_TIME, NULL) == 0)
}

static void in_futex(void)
{
	TIMES_OUT(syscall(SYS_futex, &(int){ 0 }, FUTEX_WAIT, 0, WAIT_TIME) < 0 &&
		  errno == ETIMEDOUT)
}

/* A signal that came while all were blocked would end these at once. */
static void in_ppoll_unblocking(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_BLOCK, all_signals(), NULL);
	TIMES_OUT(ppoll(NULL, 0, WAIT_TIME, &none) == 0)
}

static void in_sigtimedwait(void)
{
	sigprocmask(SIG_BLOCK, all_signals(), NULL);
	TIMES_OUT(sigtimedwait(all_signals(), NULL, WAIT_TIME) < 0 && errno == EAGAIN)
}

static void on_signalfd(void)
{
	struct pollfd polled = { .fd = signalfd(-1, all_signals(), 0), .events = POLLIN };

	sigprocmask(SIG_BLOCK, all_signals(), NULL);
	TIMES_OUT(poll(&polled, 1, WAIT_MS) == 0)
}

static void in_socket_read(void)
{
	const struct timeval limit = { .tv_usec = WAIT_US };
	int ends[2];

	EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	EXPECT(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
	ALWAYS(read(ends[0], &(char){ 0 }, 1) < 0 && errno == EAGAIN);
}

static void in_semaphore(void)
{
	const int id = semget(IPC_PRIVATE, 1, 0600);
	bool timed_out = true;

	while (id >= 0 && timed_out && goes_on())
		timed_out = semtimedop(id, &(struct sembuf){ .sem_op = -1 }, 1, WAIT_TIME) < 0 &&
			    errno == EAGAIN;
	semctl(id, 0, IPC_RMID);
	EXPECT(timed_out);
}

static void in_aio(void)
{
	aio_context_t context = 0;

	if (syscall(SYS_io_setup, 1, &context) == 0)
		ALWAYS(syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){ 0 },
			       WAIT_TIME) == 0);
}

static void send_ignored_signals(void)
{
	kill(getppid(), SIGWINCH);
	kill(getppid(), SIGCHLD);
	kill(getppid(), SIGURG);
	kill(getppid(), SIGUSR1);
	usleep(300);
}

/* If each signal began the time-out anew, the wait would never end. */
static void among_ignored_signals(void)
{
	const int fd = epoll_create1(0);

	signal(SIGUSR1, SIG_IGN);
	start_child(send_ignored_signals);
	ALWAYS(epoll_wait(fd, &(struct epoll_event){ 0 }, 1, 200) == 0);
}

static void read_among_ignored_signals(void)
{
	static char data[1024 * 1024];
	const int fd = open("/dev/urandom", O_RDONLY);

	signal(SIGUSR1, SIG_IGN);
	start_child(send_ignored_signals);
	ALWAYS(read(fd, data, sizeof data) == sizeof data);
}

static void stop_and_continue(void)
{
	kill(getppid(), SIGSTOP);
	usleep(1);
	kill(getppid(), SIGCONT);
	usleep(1);
}

/* The kernel resumes these after a stop, unless a handler runs just then. */
static void among_stops(void)
{
	prctl(PR_SET_TIMERSLACK, 1000);
	start_child(stop_and_continue);
	TIMES_OUT(poll(NULL, 0, WAIT_MS) == 0 && usleep(10 * WAIT_US) == 0)
}

const struct trial wait_trials[] = {
	TRIAL(in_epoll),
	TRIAL(in_poll),
	TRIAL(in_select),
	TRIAL(in_sleep),
	TRIAL(in_futex),
	TRIAL(in_ppoll_unblocking),
	TRIAL(in_sigtimedwait),
	TRIAL(on_signalfd),
	TRIAL(in_socket_read),
	TRIAL(in_semaphore),
	TRIAL(in_aio),
	TRIAL(among_ignored_signals),
	TRIAL(read_among_ignored_signals),
	TRIAL(among_stops),
	{ 0 },
};

/* Long calls, which return a short count if anything interrupts them. */
#include "harm.h"

#include <pty.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

enum {
	SMALL = 64 * 1024,
	LARGE = 1024 * 1024,
};

static char data[LARGE];
static int ends[2];

static void drain(void)
{
	EXPECT(read(ends[0], data, SMALL) > 0);
}

static void drain_slowly(void)
{
	drain();
	usleep(6000);
}

static void feed(void)
{
	EXPECT(write(ends[1], data, 4096) == 4096);
}

static void write_all(void (*reader)(void), int size)
{
	start_child(reader);
	while (goes_on())
		EXPECT(write(ends[1], data, (size_t)size) == size);
}

static void pipe_write(void)
{
	EXPECT(pipe(ends) == 0);
	write_all(drain, LARGE);
}

static void slow_pipe_write(void)
{
	EXPECT(pipe(ends) == 0);
	write_all(drain_slowly, 4 * SMALL);
}

static void socket_write(void)
{
	EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	write_all(drain, LARGE);
}

static void terminal_write(void)
{
	EXPECT(openpty(&ends[0], &ends[1], NULL, NULL, NULL) == 0);
	memset(data, 'a', SMALL);
	write_all(drain, SMALL);
}

static void receive_all(void)
{
	EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	start_child(feed);
	while (goes_on())
		EXPECT(recv(ends[0], data, LARGE, MSG_WAITALL) == LARGE);
}

static void read_device(const char *path)
{
	const int fd = open(path, O_RDONLY);

	while (goes_on())
		EXPECT(read(fd, data, LARGE) == LARGE);
}

static void read_zeros(void)
{
	read_device("/dev/zero");
}

static void read_random(void)
{
	read_device("/dev/urandom");
}

static void get_random(void)
{
	while (goes_on())
		EXPECT(getrandom(data, SMALL, 0) == SMALL);
}

static void open_two_files(void)
{
	ends[0] = memfd_create("from", 0);
	ends[1] = memfd_create("to", 0);
	EXPECT(write(ends[0], data, LARGE) == LARGE);
}

static void send_file(void)
{
	for (open_two_files(); goes_on(); lseek(ends[1], 0, SEEK_SET))
		EXPECT(sendfile(ends[1], ends[0], &(off_t){ 0 }, LARGE) == LARGE);
}

static void copy_range(void)
{
	for (open_two_files(); goes_on();)
		EXPECT(syscall(SYS_copy_file_range, ends[0], &(int64_t){ 0 }, ends[1],
			       &(int64_t){ 0 }, LARGE, 0) == LARGE);
}

const struct trial transfer_trials[] = {
	TRIAL(pipe_write),
	TRIAL(slow_pipe_write),
	TRIAL(socket_write),
	TRIAL(terminal_write),
	TRIAL(receive_all),
	TRIAL(read_zeros),
	TRIAL(read_random),
	TRIAL(get_random),
	TRIAL(send_file),
	TRIAL(copy_range),
	{ 0 },
};

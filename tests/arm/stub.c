#include "tests/arm/stub.h"

#include "base/vector.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	READ_SIZE = 4096,
	TRAILER_SIZE = 3, /* '#' and the checksum */
	RETRY_US = 5000,
};

static _Noreturn void run_qemu(char *const *command, char *socket_path)
{
	VECTOR(char *) words = { 0 };

	vector_push(&words, command[0]);
	vector_push(&words, "-g");
	vector_push(&words, socket_path);
	do
		vector_push(&words, *++command);
	while (*command);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(words.items[0], words.items);
	_exit(127);
}

bool stub_start(struct stub *stub, char *const *command, struct error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	bool connected = false;

	snprintf(address.sun_path, sizeof address.sun_path, "stub-%d", getpid());
	*stub = (struct stub){ .pid = fork() };
	if (stub->pid == 0)
		run_qemu(command, address.sun_path);
	stub->socket = socket(AF_UNIX, SOCK_STREAM, 0);
	if (stub->pid < 0)
		return error_set_system(error, errno, "cannot fork");
	while (!connected) {
		if (waitpid(stub->pid, NULL, WNOHANG) != 0) {
			stub->pid = -1;
			return error_set(error, "cannot run %s", command[0]);
		}
		usleep(RETRY_US);
		connected = connect(stub->socket, (struct sockaddr *)&address, sizeof address) == 0;
	}
	unlink(address.sun_path);
	return true;
}

void stub_fini(struct stub *stub)
{
	if (stub->pid > 0) {
		kill(stub->pid, SIGKILL);
		waitpid(stub->pid, NULL, 0);
	}
	close(stub->socket);
	buffer_fini(&stub->reply);
}

const char *stub_ask(struct stub *stub, const char *format, ...)
{
	struct buffer *packet = &stub->reply;
	va_list arguments;
	uint8_t checksum = 0;

	/* The last answer is acknowledged only now, which saves a write. */
	buffer_clear(packet);
	buffer_append_text(packet, "+$");
	va_start(arguments, format);
	buffer_vprintf(packet, format, arguments);
	va_end(arguments);
	for (size_t i = 2; i < packet->size; i++)
		checksum += packet->bytes[i];
	buffer_printf(packet, "#%02x", checksum);
	send(stub->socket, packet->bytes, packet->size, MSG_NOSIGNAL);

	buffer_clear(packet);
	while (packet->size < TRAILER_SIZE || packet->bytes[packet->size - TRAILER_SIZE] != '#') {
		const ssize_t count =
			read(stub->socket, buffer_reserve(packet, READ_SIZE), READ_SIZE);

		if (count <= 0)
			return "";
		packet->size += (size_t)count;
	}
	packet->size -= TRAILER_SIZE;

	const char *start = strchr(buffer_text(packet), '$');

	return start ? start + 1 : "";
}

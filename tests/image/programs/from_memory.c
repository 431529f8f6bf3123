/* Runs a program from a memfd, so that no path ever leads to it. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const int copy = memfd_create("program", MFD_CLOEXEC);
	const int original = open(argv[argc - 1], O_RDONLY);

	while (sendfile(copy, original, NULL, 1 << 20) > 0)
		continue;
	unlink(argv[argc - 1]);
	return fexecve(copy, argv + argc - 1, environ);
}

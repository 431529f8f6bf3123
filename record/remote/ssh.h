/*
 * One ssh connection, in which a shell on the board says what machine it is, saves the program that
 * it is sent, runs it as the agent, and removes it. Nothing that the user typed passes through
 * that shell.
 */
#pragma once

#include "base/error.h"
#include "record/remote/link.h"

#include <sys/types.h>
#include <termios.h>

/* Exit statuses of that shell. */
#define BOARD_HAS_NO_FOLDER 100
#define BOARD_HAS_NO_ROOM 101

enum {
	MACHINE_NAME_SIZE = 32
};

struct ssh {
	pid_t pid; /* or 0 */
	struct link link;
	int status;   /* once it has ended */
	int terminal; /* while ssh may ask for a password there, or -1 */
	struct termios terminal_modes;
};

/* ssh inherits the signals that are blocked, so that Ctrl-C does not cut the link. */
bool ssh_init(struct ssh *ssh, const char *destination, struct error *error);

/* Gives the board a few seconds to clean up, unless it is `abandoned`, and ends ssh. */
void ssh_end(struct ssh *ssh, bool abandoned);
void ssh_fini(struct ssh *ssh);

/* True once the shell has named the machine, after whatever the login prints. */
bool ssh_take_machine(struct ssh *ssh, char machine[MACHINE_NAME_SIZE]);

/* Send nothing more until the agent greets. */
bool ssh_send_program(struct ssh *ssh, const char *path, struct error *error);

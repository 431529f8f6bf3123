/* An option that can be turned on, turned off, or left to a default that depends on the input. */
#pragma once

enum choice {
	CHOICE_DEFAULT,
	CHOICE_NO,
	CHOICE_YES,
};

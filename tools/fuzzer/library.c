/* The second file of a program that is split for the link. */
#define LIBRARY
#include "library.h"

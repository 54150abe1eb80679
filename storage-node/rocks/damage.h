/* damage.h: the domain of errors that mean a store's files are damaged, and not merely out of reach. */
#pragma once

#include <glib.h>

#define STORE_DAMAGE g_quark_from_static_string("tercet-store-damage")

/* https.h: TLS for libmicrohttpd, which uses GnuTLS. Each handshake takes the certificate of the moment. */
#pragma once

#include <microhttpd.h>

#include "common/runtime/vault.h"

/* Options for the one daemon of a process that serves HTTPS. Keeps the pointer. */
const struct MHD_OptionItem *https_options(const struct secrets *secrets);

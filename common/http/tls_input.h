/* tls_input.h: feeds a client's bytes to GnuTLS, and bounds what they make it hold.
 *
 * Left alone, version 3.7 gathers a handshake message of up to 16 MiB before it looks at it. It also copies
 * an unfinished record anew, beside a fresh buffer of 16 KiB, for every piece that arrives. */
#pragma once

#include <gnutls/gnutls.h>

#include "common/http/clients.h"

struct tls_input;

struct tls_input *tls_input_new(gnutls_session_t session, struct client *client);
/* The session reads no more. */
void tls_input_free(struct tls_input *input);
/* What was read has come out as HTTP. GnuTLS allows none of that within a handshake message. */
void tls_input_used(struct tls_input *input);

#include "common/http/https.h"

#include <gnutls/abstract.h>
#include <string.h>

#define PRIORITIES                                                                                         \
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:+CHACHA20-POLY1305:" \
    "-KX-ALL:+ECDHE-ECDSA:+ECDHE-RSA:%SERVER_PRECEDENCE"

enum {
    CHAIN_MAX = 16
};

static const struct secrets *served; /* libmicrohttpd gives the callback no argument of ours. */

/* The session gets copies of its own, so a reload need not wait for handshakes under way. */
static int choose_certificate(G_GNUC_UNUSED gnutls_session_t session,
                              G_GNUC_UNUSED const struct gnutls_cert_retr_st *request,
                              gnutls_pcert_st **chain, unsigned *chain_length, gnutls_ocsp_data_st **staples,
                              unsigned *staple_count, gnutls_privkey_t *key, unsigned *flags)
{
    const gnutls_datum_t pem = {(unsigned char *)served->https_pem, strlen(served->https_pem)};
    *staples = NULL;
    *staple_count = 0;
    *flags = GNUTLS_CERT_RETR_DEINIT_ALL;
    *chain_length = CHAIN_MAX;
    *chain = gnutls_calloc(CHAIN_MAX, sizeof **chain);
    *key = NULL;
    if (gnutls_privkey_init(key) == 0 &&
        gnutls_privkey_import_x509_raw(*key, &pem, GNUTLS_X509_FMT_PEM, NULL, 0) == 0 &&
        gnutls_pcert_list_import_x509_raw(*chain, chain_length, &pem, GNUTLS_X509_FMT_PEM, 0) >= 0)
        return 0;
    gnutls_privkey_deinit(*key);
    (gnutls_free)(*chain);
    return -1;
}

const struct MHD_OptionItem *https_options(const struct secrets *secrets)
{
    static const struct MHD_OptionItem options[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK2, 0, (void *)choose_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    served = secrets;
    return options;
}

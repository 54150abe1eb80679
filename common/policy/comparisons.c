#include "common/policy/comparisons.h"

#include <arpa/inet.h>
#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    IPV4_BITS = 32,
    IPV6_BITS = 128,
};

static enum truth match_text(const char *actual, const char *wanted, G_GNUC_UNUSED const char *orders)
{
    return truth_of(strcmp(actual, wanted) == 0);
}

static enum truth match_folded(const char *actual, const char *wanted, G_GNUC_UNUSED const char *orders)
{
    g_autofree char *folded_actual = g_utf8_casefold(actual, -1);
    g_autofree char *folded_wanted = g_utf8_casefold(wanted, -1);
    return truth_of(strcmp(folded_actual, folded_wanted) == 0);
}

static enum truth match_pattern(const char *actual, const char *wanted, G_GNUC_UNUSED const char *orders)
{
    return truth_of(g_pattern_match_simple(wanted, actual));
}

static enum truth match_boolean(const char *actual, const char *wanted, G_GNUC_UNUSED const char *orders)
{
    if (g_ascii_strcasecmp(wanted, "true") != 0 && g_ascii_strcasecmp(wanted, "false") != 0)
        return TRUTH_UNKNOWN;
    return truth_of(g_ascii_strcasecmp(actual, wanted) == 0);
}

static enum truth match_order(double actual, double wanted, const char *orders)
{
    if (!isfinite(actual) || !isfinite(wanted))
        return TRUTH_UNKNOWN;
    return truth_of(strchr(orders, "<=>"[1 + (actual > wanted) - (actual < wanted)]) != NULL);
}

static double parse_number(const char *text)
{
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    return end != text && *end == '\0' ? number : NAN;
}

static enum truth match_number(const char *actual, const char *wanted, const char *orders)
{
    return match_order(parse_number(actual), parse_number(wanted), orders);
}

/* Seconds since 1970, or an ISO 8601 date with or without its time. */
static double parse_date(const char *text)
{
    const double seconds = parse_number(text);
    if (!isnan(seconds))
        return seconds;
    g_autofree char *whole = g_strconcat(text, strchr(text, 'T') == NULL ? "T00:00:00" : "", NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, utc);
    return time == NULL ? NAN : (double)g_date_time_to_unix(time);
}

static enum truth match_date(const char *actual, const char *wanted, const char *orders)
{
    return match_order(parse_date(actual), parse_date(wanted), orders);
}

/* An IPv4 network is held in its IPv6-mapped form. */
struct network {
    struct in6_addr address;
    guint64 prefix_bits;
};

static bool parse_network(const char *text, struct network *network)
{
    const char *slash = strchr(text, '/');
    const bool ipv4 = strchr(text, ':') == NULL;
    const guint64 bits = ipv4 ? IPV4_BITS : IPV6_BITS;
    network->prefix_bits = bits;
    if (slash != NULL && !g_ascii_string_to_unsigned(slash + 1, 10, 0, bits, &network->prefix_bits, NULL))
        return false;
    network->prefix_bits += IPV6_BITS - bits;
    g_autofree char *address =
        g_strdup_printf("%s%.*s", ipv4 ? "::ffff:" : "", (int)strcspn(text, "/"), text);
    return (!ipv4 || strchr(address, '.') != NULL) && inet_pton(AF_INET6, address, &network->address) == 1;
}

static enum truth match_network(const char *actual, const char *wanted, G_GNUC_UNUSED const char *orders)
{
    struct network host;
    struct network network;
    if (!parse_network(actual, &host) || !parse_network(wanted, &network))
        return TRUTH_UNKNOWN;
    if (IN6_IS_ADDR_V4MAPPED(&host.address) != IN6_IS_ADDR_V4MAPPED(&network.address))
        return TRUTH_FALSE;
    for (size_t bit = 0; bit < network.prefix_bits; bit++) {
        if ((host.address.s6_addr[bit / 8] ^ network.address.s6_addr[bit / 8]) & (0x80 >> bit % 8))
            return TRUTH_FALSE;
    }
    return TRUTH_TRUE;
}

static const struct comparison comparisons[] = {
    {"StringEquals", match_text, "", false},
    {"StringNotEquals", match_text, "", true},
    {"StringEqualsIgnoreCase", match_folded, "", false},
    {"StringNotEqualsIgnoreCase", match_folded, "", true},
    {"StringLike", match_pattern, "", false},
    {"StringNotLike", match_pattern, "", true},
    {"ArnEquals", match_pattern, "", false},
    {"ArnNotEquals", match_pattern, "", true},
    {"ArnLike", match_pattern, "", false},
    {"ArnNotLike", match_pattern, "", true},
    {"Bool", match_boolean, "", false},
    {"Null", match_boolean, "", false},
    {"IpAddress", match_network, "", false},
    {"NotIpAddress", match_network, "", true},
    {"NumericEquals", match_number, "=", false},
    {"NumericNotEquals", match_number, "=", true},
    {"NumericLessThan", match_number, "<", false},
    {"NumericLessThanEquals", match_number, "<=", false},
    {"NumericGreaterThan", match_number, ">", false},
    {"NumericGreaterThanEquals", match_number, ">=", false},
    {"DateEquals", match_date, "=", false},
    {"DateNotEquals", match_date, "=", true},
    {"DateLessThan", match_date, "<", false},
    {"DateLessThanEquals", match_date, "<=", false},
    {"DateGreaterThan", match_date, ">", false},
    {"DateGreaterThanEquals", match_date, ">=", false},
};

const struct comparison *comparison_named(const char *name, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
        if (strncmp(comparisons[i].name, name, length) == 0 && comparisons[i].name[length] == '\0')
            return &comparisons[i];
    }
    return NULL;
}

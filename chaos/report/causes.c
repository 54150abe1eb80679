#include "chaos/report/causes.h"

const char *const cause_titles[CAUSE_COUNT] = {
    [CAUSE_LAPSED_VISIBILITY] = "Lapsed visibility",
    [CAUSE_RETRIED_SEND] = "Retried send",
    [CAUSE_LOST_RECEIVE] = "Lost receive",
    [CAUSE_LOST_DELETE] = "Lost delete",
    [CAUSE_DIAL] = "Dial",
    [CAUSE_UNKNOWN] = "Unknown cause",
};

const char *const cause_meanings[CAUSE_COUNT] = {
    [CAUSE_LAPSED_VISIBILITY] = "The lease ran out before a delete.",
    [CAUSE_RETRIED_SEND] = "The producer sent again, and both sends were stored.",
    [CAUSE_LOST_RECEIVE] = "A leader gave a lease that its successor never saw.",
    [CAUSE_LOST_DELETE] = "A leader acknowledged a delete that its successor never saw.",
    [CAUSE_DIAL] = "A dial made a delete miss or fail, or hid the answer to a send.",
    [CAUSE_UNKNOWN] = "The history does not prove a cause.",
};

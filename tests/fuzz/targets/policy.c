/* A Policy attribute: compiled, asked about a call, and edited. */
#include "common/policy/decide.h"
#include "frontend/queues/policy/permissions.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct policy_request request = {.action = "SendMessage",
                                                  .account = "111111111111",
                                                  .principal_arn = "arn:aws:iam::111111111111:root",
                                                  .source_ip = "10.0.0.1",
                                                  .region = "us-east-1"};
    if (!g_utf8_validate_len((const char *)data, size, NULL))
        return 0; /* The decoders refuse it. */
    g_autofree char *text = input_text(data, size);
    struct arena arena = {0};
    GError *error = NULL;
    Pb__QueueSettings settings = PB__QUEUE_SETTINGS__INIT;
    settings.name = "000000000000/q";
    Pb__Queue queue = PB__QUEUE__INIT;
    queue.settings = &settings;
    const bool accepted = policy_set_text(&queue, text, &arena, &error);
    check_outcome(accepted, &error);
    if (accepted) {
        policy_decide(&queue, &request);
        check_outcome(permission_remove(&queue, "label", &arena, &error), &error);
    }
    arena_clear(&arena);
    return 0;
}

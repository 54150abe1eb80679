"""Move tasks, which take messages out of a dead-letter queue again."""

import base64
import json
import time
import uuid

import pytest

from harness.accounts import OWNER
from harness.errors import INVALID_PARAMETER, NO_SUCH_QUEUE, NOT_FOUND, OVER_LIMIT, assert_error, invalid
from harness.load import in_parallel
from harness.protocols import PROTOCOLS
from harness.queue import bodies
from harness.wait import Stopwatch, wait_until

MISSING_ARN = f"arn:aws:sqs:us-east-1:{OWNER}:none"


def not_found(parameter):
    return NOT_FOUND.saying(f"The resource that you specified for the {parameter} parameter doesn't exist.")


def make_handle(source_arn):
    return base64.b64encode(
        json.dumps({"taskId": str(uuid.uuid4()), "sourceArn": source_arn}).encode()
    ).decode()


def start(dead, destination=None, rate=None):
    return dead.client.call(
        "StartMessageMoveTask",
        SourceArn=dead.arn,
        DestinationArn=destination and destination.arn,
        MaxNumberOfMessagesPerSecond=rate,
    )


def tasks_of(dead, count=None):
    return dead.client.ok("ListMessageMoveTasks", SourceArn=dead.arn, MaxResults=count).get("Results", [])


def wait_for_task(dead, condition):
    return wait_until(lambda: next(filter(condition, tasks_of(dead)), None), "a move task")


def wait_for_end(dead):
    return wait_for_task(dead, lambda task: task["Status"] not in ("RUNNING", "CANCELLING"))


def filled(dead, count):
    """Returns the source, and the bodies of its dead letters."""
    source, texts = dead.create_source(), [f"m{number:03}" for number in range(count)]
    source.dead_letter(texts)
    dead.wait_for_counts(count)
    return source, texts


def test_messages_go_back_to_their_own_sources(any_queue):
    sources = [any_queue.create_source() for _ in range(2)]
    for source in sources:
        source.dead_letter([source.name] * 3)
    any_queue.wait_for_counts(6)
    start_ms = time.time() * 1000
    start(any_queue).result()

    task = wait_for_end(any_queue)
    assert start_ms - 1000 <= task.pop("StartedTimestamp") <= time.time() * 1000 + 1000
    assert task == {
        "ApproximateNumberOfMessagesMoved": 6,
        "ApproximateNumberOfMessagesToMove": 6,
        "SourceArn": any_queue.arn,
        "Status": "COMPLETED",
    }
    assert any_queue.counts() == (0, 0, 0)
    for source in sources:
        assert bodies(source.drain()) == [source.name] * 3


def test_a_moved_message_starts_afresh(any_queue):
    source = any_queue.create_source()
    attributes = {"color": {"DataType": "String", "StringValue": "blue"}}
    (sent,) = source.dead_letter(["body"], group="group", MessageAttributes=attributes)
    before = any_queue.receive_one(VisibilityTimeout=0)
    time.sleep(0.1)
    start(any_queue).result()

    after = source.receive_one()
    assert after["MessageId"] != before["MessageId"]
    assert (after["Body"], after["MessageAttributes"]) == ("body", attributes)
    old, new = before["Attributes"], after["Attributes"]
    assert (new["ApproximateReceiveCount"], new["MessageGroupId"]) == ("1", "group")
    assert "DeadLetterQueueSourceArn" not in new
    for timestamp in ("SentTimestamp", "ApproximateFirstReceiveTimestamp"):
        assert int(new[timestamp]) > int(old[timestamp])
    if any_queue.fifo:
        assert new["MessageDeduplicationId"] == before["MessageId"]
        assert new["SequenceNumber"] > sent["SequenceNumber"]


def test_messages_go_to_a_given_destination_oldest_first_and_no_faster_than_the_rate(sqs, fifo):
    source, texts = filled(fifo, 30)
    destination = sqs.create_queue(fifo=True)
    stopwatch = Stopwatch()
    start(fifo, destination, rate=10).result()
    task = wait_for_end(fifo)
    assert stopwatch.has_reached(2)
    assert (task["Status"], task["DestinationArn"]) == ("COMPLETED", destination.arn)
    assert task["MaxNumberOfMessagesPerSecond"] == 10
    assert bodies(destination.drain()) == texts
    assert source.counts() == (0, 0, 0)


def test_a_task_can_be_cancelled_through_another_front_end(connect, queue):
    source, texts = filled(queue, 100)
    handle = start(queue, rate=1).result()["TaskHandle"]
    decoded = json.loads(base64.b64decode(handle))
    assert decoded == {"taskId": str(uuid.UUID(decoded["taskId"])), "sourceArn": queue.arn}
    running = wait_for_task(queue, lambda task: task["ApproximateNumberOfMessagesMoved"] > 0)
    assert (running["Status"], running["TaskHandle"]) == ("RUNNING", handle)
    text = "There is already a task running. "
    text += "Only one active task is allowed for a source queue arn at a given time."
    assert_error(start(queue), INVALID_PARAMETER.saying(text))

    other = connect(frontend=1)
    assert other.ok("CancelMessageMoveTask", TaskHandle=handle)["ApproximateNumberOfMessagesMoved"] > 0
    task = wait_for_end(queue)
    assert (task["Status"], task["ApproximateNumberOfMessagesToMove"]) == ("CANCELLED", 100)
    assert "TaskHandle" not in task
    other.ok("CancelMessageMoveTask", TaskHandle=handle)

    moved, left = bodies(source.drain()), bodies(queue.drain())
    assert len(moved) == task["ApproximateNumberOfMessagesMoved"] < 100
    assert sorted(moved + left) == texts


def test_tasks_are_listed_newest_first_and_an_ended_one_cannot_be_cancelled(sqs, queue):
    queue.create_source()
    assert sqs.ok("ListMessageMoveTasks", SourceArn=queue.arn) == {}
    for rate in (1, 2, 500):
        handle = start(queue, rate=rate).result()["TaskHandle"]
        assert wait_for_end(queue)["Status"] == "COMPLETED"
    for count, rates in [(None, [500]), (2, [500, 2]), (10, [500, 2, 1])]:
        assert [task["MaxNumberOfMessagesPerSecond"] for task in tasks_of(queue, count)] == rates
    error = INVALID_PARAMETER.saying("Only active tasks can be cancelled.")
    assert_error(sqs.call("CancelMessageMoveTask", TaskHandle=handle), error)


@pytest.mark.parametrize("named", [True, False], ids=["destination", "source"])
def test_deleting_where_messages_go_fails_the_task(queue, named):
    source, _ = filled(queue, 100)
    start(queue, source if named else None, rate=1).result()
    source.ok("DeleteQueue")
    task = wait_for_end(queue)
    assert (task["Status"], task["FailureReason"]) == ("FAILED", NO_SUCH_QUEUE.code)
    queue.wait_for_counts(100 - task["ApproximateNumberOfMessagesMoved"])


@pytest.mark.parametrize(
    ("action", "parameters", "error"),
    [
        ("StartMessageMoveTask", {"SourceArn": MISSING_ARN}, not_found("SourceArn")),
        ("ListMessageMoveTasks", {"SourceArn": MISSING_ARN}, not_found("SourceArn")),
        ("CancelMessageMoveTask", {"TaskHandle": make_handle(MISSING_ARN)}, not_found("SourceArn")),
        ("StartMessageMoveTask", {"DestinationArn": MISSING_ARN}, not_found("DestinationArn")),
        *[
            (
                "StartMessageMoveTask",
                {"SourceArn": arn},
                INVALID_PARAMETER.starting("You must use this format to specify the SourceArn:"),
            )
            for arn in ("nonsense", f"arn:aws:sns:us-east-1:{OWNER}:topic")
        ],
        *[
            (
                "StartMessageMoveTask",
                {"MaxNumberOfMessagesPerSecond": rate},
                invalid(
                    "MaxNumberOfMessagesPerSecond", None, "You must enter a number that's between 1 and 500."
                ),
            )
            for rate in (0, 501)
        ],
        *[
            (
                "ListMessageMoveTasks",
                {"MaxResults": count},
                invalid("MaxResults", None, "You must enter a number that's between 1 and 10."),
            )
            for count in (0, 11)
        ],
        (
            "CancelMessageMoveTask",
            {"TaskHandle": "garbage"},
            INVALID_PARAMETER.saying("Value for parameter TaskHandle is invalid."),
        ),
    ],
)
def test_a_bad_request_starts_nothing(sqs, queue, action, parameters, error):
    queue.create_source()
    assert_error(sqs.call(action, **{"SourceArn": queue.arn, **parameters}), error)
    assert tasks_of(queue) == []


def test_only_a_dead_letter_queue_can_be_drained(queue):
    assert_error(
        start(queue), INVALID_PARAMETER.saying("Source queue must be configured as a Dead Letter Queue.")
    )


def test_the_destination_must_have_the_same_type(queue, fifo):
    queue.create_source()
    assert_error(start(queue, fifo), INVALID_PARAMETER)


def test_an_unknown_task_cannot_be_cancelled(sqs, queue):
    reply = sqs.call("CancelMessageMoveTask", TaskHandle=make_handle(queue.arn))
    assert_error(reply, NOT_FOUND.saying("Task does not exist."))


def test_a_message_that_never_had_a_source_fails_the_task(queue):
    queue.create_source()
    queue.send()
    start(queue).result()
    task = wait_for_end(queue)
    assert (task["Status"], task["FailureReason"]) == ("FAILED", "CouldNotDetermineMessageSource")
    assert queue.counts() == (1, 0, 0)


def deny_sends(queue, principal="*", **members):
    statement = {"Effect": "Deny", "Principal": principal, "Action": "sqs:SendMessage", "Resource": "*"}
    queue.set(Policy=json.dumps({"Statement": [{**statement, **members}]}))


def ending(dead):
    task = wait_for_end(dead)
    return task["Status"], task.get("FailureReason")


DENIED = ("FAILED", "AccessDenied")
COMPLETED = ("COMPLETED", None)


@pytest.mark.parametrize(
    ("denial", "expected"),
    [
        ({}, DENIED),
        ({"principal": {"AWS": f"arn:aws:iam::{OWNER}:user/test"}}, DENIED),
        ({"principal": {"AWS": f"arn:aws:iam::{OWNER}:user/other"}}, COMPLETED),
        ({"Condition": {"Bool": {"aws:SecureTransport": "false"}}}, DENIED),
        ({"Condition": {"Bool": {"aws:SecureTransport": "true"}}}, COMPLETED),
        ({"Condition": {"IpAddress": {"aws:SourceIp": "127.0.0.0/8"}}}, DENIED),
        ({"Condition": {"NotIpAddress": {"aws:SourceIp": "127.0.0.0/8"}}}, COMPLETED),
    ],
)
def test_messages_go_back_only_if_their_source_lets_the_caller_send(queue, denial, expected):
    source, _ = filled(queue, 1)
    deny_sends(source, **denial)
    start(queue).result()
    assert ending(queue) == expected
    assert (queue.counts()[0], source.counts()[0]) == ((1, 0) if expected == DENIED else (0, 1))


def test_a_former_source_is_asked_too_and_one_with_no_dead_letters_is_not(queue):
    deny_sends(queue.create_source())
    former, _ = filled(queue, 1)
    former.set(RedrivePolicy="")
    deny_sends(former)
    start(queue).result()
    assert ending(queue) == DENIED
    former.set(Policy="")
    start(queue).result()
    assert ending(queue) == COMPLETED
    assert former.counts() == (1, 0, 0)


def test_a_new_denial_stops_a_running_task(sqs, queue):
    queue.create_source()
    queue.send_all(["slow"] * 100)
    destination = sqs.create_queue()
    start(queue, destination, rate=1).result()
    deny_sends(destination)
    assert ending(queue) == DENIED


def test_an_account_runs_a_hundred_tasks_at_once(start_cluster):
    cluster = start_cluster()
    destination = cluster.client().create_queue()

    def make_backlog(_):
        dead = destination.client.create_queue()
        dead.create_source()
        dead.send_all(["slow"] * 100)
        return dead

    last, *others = in_parallel(make_backlog, range(101))
    handles = in_parallel(lambda dead: start(dead, destination, rate=1).result()["TaskHandle"], others)
    for protocol in PROTOCOLS:
        assert_error(start(last.through(cluster.client(protocol)), destination), OVER_LIMIT)
    destination.client.ok("CancelMessageMoveTask", TaskHandle=handles[0])
    wait_for_end(others[0])
    start(last, destination).result()


def test_tasks_carry_on_while_each_zone_fails_in_turn(start_cluster):
    cluster = start_cluster()
    dead_queues = [cluster.client("json").create_queue(), cluster.client("query").create_queue(fifo=True)]
    backlogs = [filled(dead, 200) for dead in dead_queues]
    for dead in dead_queues:
        start(dead, rate=25).result()
    for step, node in enumerate(cluster.nodes):
        wait_for_task(
            dead_queues[0], lambda task, step=step: task["ApproximateNumberOfMessagesMoved"] > 50 * step
        )
        node.kill()
        tasks_of(dead_queues[0])
        node.start()
        node.wait_ready()

    for dead, (source, texts) in zip(dead_queues, backlogs, strict=True):
        task = wait_for_end(dead)
        assert (task["Status"], task["ApproximateNumberOfMessagesMoved"]) == ("COMPLETED", 200)
        moved = bodies(source.drain())
        assert (moved if dead.fifo else sorted(moved)) == texts
        assert dead.counts() == (0, 0, 0)

"""Several accounts on one cluster, and what queue policies let them do to each other's queues."""

import pytest

from harness.accounts import OWNER, PARTNER, STRANGER
from harness.client import unique_name
from harness.errors import ACCESS_DENIED, INVALID_HANDLE, NO_SUCH_QUEUE, assert_error
from harness.queue import bodies, numbered

PARTNER_ARN = f"arn:aws:iam::{PARTNER}:root"


@pytest.fixture
def partner(connect):
    return connect(key="partner", secret="partner")


@pytest.fixture
def stranger(connect):
    return connect(key="stranger", secret="stranger")


def statement(**members):
    """Lets the partner send, unless members are replaced, or removed with None."""
    usual = {
        "Effect": "Allow",
        "Principal": {"AWS": PARTNER_ARN},
        "Action": "sqs:SendMessage",
        "Resource": "*",
    }
    return {name: value for name, value in (usual | members).items() if value is not None}


def set_policy(queue, *statements):
    queue.set(Policy={"Version": "2012-10-17", "Statement": statements})


def may_send(client, queue):
    before = queue.counts()[0]
    reply = queue.through(client).call("SendMessage", MessageBody="x")
    if reply.status != 200:
        assert_error(reply, ACCESS_DENIED)
    assert queue.counts()[0] == before + (reply.status == 200)
    return reply.status == 200


def test_each_account_has_its_own_names(sqs, partner):
    name = unique_name()
    ours = sqs.create_queue(name)
    assert partner.ok("ListQueues", QueueNamePrefix=name) == {}
    assert_error(partner.call("GetQueueUrl", QueueName=name), NO_SUCH_QUEUE)

    theirs = partner.create_queue(name)
    assert (ours.account, theirs.account) == (OWNER, PARTNER)
    assert partner.ok("ListQueues", QueueNamePrefix=name) == {"QueueUrls": [theirs.url]}
    partner.ok("SendMessage", QueueUrl=name, MessageBody="x")
    assert (ours.counts(), theirs.counts()) == ((0, 0, 0), (1, 0, 0))


def test_keys_of_one_account_share_its_queues_and_are_told_apart_as_senders(connect, queue):
    queue.send()
    queue.through(connect(key="colleague", secret="colleague")).send()
    assert len({message["Attributes"]["SenderId"] for message in queue.receive_exactly(2)}) == 2


@pytest.mark.parametrize(
    ("action", "parameters"),
    [
        ("DeleteQueue", {}),
        ("GetQueueAttributes", {"AttributeNames": ["All"]}),
        ("ListDeadLetterSourceQueues", {}),
        ("ListQueueTags", {}),
        ("PurgeQueue", {}),
        ("ReceiveMessage", {}),
        ("SendMessageBatch", {"Entries": [{"Id": "a", "MessageBody": "x"}]}),
        ("SetQueueAttributes", {"Attributes": {"DelaySeconds": "1"}}),
    ],
)
def test_without_a_policy_another_account_may_do_nothing(queue, partner, action, parameters):
    queue.send()
    assert_error(queue.through(partner).call(action, **parameters), ACCESS_DENIED)
    assert queue.counts() == (1, 0, 0)


def test_another_account_cannot_move_messages(queue, partner):
    queue.create_source()
    queue.send()
    theirs = partner.create_queue()
    assert_error(
        partner.call("StartMessageMoveTask", SourceArn=queue.arn, DestinationArn=theirs.arn), ACCESS_DENIED
    )
    assert_error(partner.call("ListMessageMoveTasks", SourceArn=queue.arn), ACCESS_DENIED)
    assert queue.counts() == (1, 0, 0)


def test_a_move_task_cannot_fill_the_queue_of_another_account(queue, partner):
    theirs = partner.create_queue()
    theirs.create_source()
    reply = partner.call("StartMessageMoveTask", SourceArn=theirs.arn, DestinationArn=queue.arn)
    assert 400 <= reply.status < 500


def test_a_move_task_is_refused_where_a_policy_denies_it(sqs, queue):
    source = queue.create_source()
    set_policy(source, statement(Effect="Deny", Principal="*"))
    assert_error(
        sqs.call("StartMessageMoveTask", SourceArn=queue.arn, DestinationArn=source.arn), ACCESS_DENIED
    )
    set_policy(queue, statement(Effect="Deny", Principal="*", Action="sqs:StartMessageMoveTask"))
    assert_error(sqs.call("StartMessageMoveTask", SourceArn=queue.arn), ACCESS_DENIED)


def test_a_handle_is_no_use_on_a_namesake_in_another_account(queue, partner):
    theirs = partner.create_queue(queue.name)
    for each in (queue, theirs):
        each.send()
    theirs.receive_one()
    assert_error(
        theirs.call("DeleteMessage", ReceiptHandle=queue.receive_one()["ReceiptHandle"]), INVALID_HANDLE
    )
    for each in (queue, theirs):
        each.wait_for_counts(0, 1)


def test_a_permission_is_for_one_account_and_lasts_until_it_is_removed(queue, partner, stranger):
    queue.ok("AddPermission", Label="l", AWSAccountIds=[PARTNER], Actions=["SendMessage", "GetQueueUrl"])
    assert (
        partner.ok("GetQueueUrl", QueueName=queue.name, QueueOwnerAWSAccountId=OWNER)["QueueUrl"] == queue.url
    )
    assert may_send(partner, queue)
    assert not may_send(stranger, queue)
    assert_error(queue.through(partner).call("ReceiveMessage"), ACCESS_DENIED)
    queue.ok("RemovePermission", Label="l")
    assert not may_send(partner, queue)


def test_a_permission_covers_the_batch_form(queue, partner):
    actions = ["SendMessage", "ReceiveMessage", "ChangeMessageVisibility", "DeleteMessage"]
    queue.ok("AddPermission", Label="l", AWSAccountIds=[PARTNER], Actions=actions)
    shared = queue.through(partner)
    shared.send_all(["x"])
    message = shared.receive_one()
    assert bodies([message]) == ["x"]
    shared.batch(
        "ChangeMessageVisibilityBatch", [{"ReceiptHandle": message["ReceiptHandle"], "VisibilityTimeout": 99}]
    )
    shared.delete_all([message])
    queue.wait_for_counts(0)


@pytest.mark.parametrize(
    ("action", "parameters"),
    [
        ("AddPermission", {"Label": "l", "AWSAccountIds": [STRANGER], "Actions": ["SendMessage"]}),
        ("DeleteQueue", {}),
        ("ListQueueTags", {}),
        ("RemovePermission", {"Label": "l"}),
        ("SetQueueAttributes", {"Attributes": {"DelaySeconds": "1"}}),
        ("TagQueue", {"Tags": {"k": "v"}}),
        ("UntagQueue", {"TagKeys": ["k"]}),
    ],
)
def test_no_policy_gives_away_the_owners_actions(queue, partner, action, parameters):
    set_policy(queue, statement(Action="sqs:*"))
    assert_error(queue.through(partner).call(action, **parameters), ACCESS_DENIED)


def condition(operator, key, value):
    return {"Condition": {operator: {key: value}}}


@pytest.mark.parametrize(
    ("members", "allowed"),
    [
        ({}, True),
        ({"Principal": "*"}, True),
        ({"Principal": {"AWS": "*"}}, True),
        ({"Principal": {"AWS": [STRANGER, PARTNER]}}, True),
        ({"Principal": {"AWS": STRANGER}}, False),
        ({"Principal": {"Service": "sns.amazonaws.com"}}, False),
        ({"Principal": None}, False),
        ({"Action": "*"}, True),
        ({"Action": "SQS:send*"}, True),
        ({"Action": ["sqs:PurgeQueue", "sqs:Send?essage"]}, True),
        ({"Action": "sqs:ReceiveMessage"}, False),
        ({"Action": "sns:*"}, False),
        ({"Action": None, "NotAction": "sqs:ReceiveMessage"}, True),
        ({"Action": None, "NotAction": "sqs:SendMessage"}, False),
        ({"Resource": f"arn:aws:sqs:*:{OWNER}:q*"}, True),
        ({"Resource": f"arn:aws:sqs:us-east-1:{OWNER}:another"}, False),
        (condition("StringEquals", "aws:PrincipalAccount", PARTNER), True),
        (condition("StringEquals", "aws:PrincipalAccount", [STRANGER, OWNER]), False),
        (condition("StringNotEquals", "aws:PrincipalAccount", STRANGER), True),
        (condition("StringLike", "aws:PrincipalAccount", "111*"), True),
        (condition("ArnLike", "aws:PrincipalArn", f"arn:aws:iam::{PARTNER}:*"), True),
        (condition("ArnEquals", "aws:SourceArn", f"arn:aws:sns:us-east-1:{OWNER}:topic"), False),
        (condition("IpAddress", "aws:SourceIp", "127.0.0.0/8"), True),
        (condition("IpAddress", "aws:SourceIp", "192.0.2.0/24"), False),
        (condition("NotIpAddress", "aws:SourceIp", "127.0.0.0/8"), False),
        (condition("Bool", "aws:SecureTransport", "false"), True),
        (condition("Bool", "aws:SecureTransport", "true"), False),
        (condition("DateGreaterThan", "aws:CurrentTime", "2020-01-01T00:00:00Z"), True),
        (condition("DateLessThan", "aws:CurrentTime", "2020-01-01T00:00:00Z"), False),
        (condition("StringEquals", "aws:PrincipalOrgID", "o-1"), False),
        (condition("StringNotEquals", "aws:NoSuchKey", "v"), False),
        (condition("BinaryEquals", "aws:PrincipalAccount", "AAAA"), False),
    ],
    ids=str,
)
def test_what_a_statement_allows(queue, partner, members, allowed):
    set_policy(queue, statement(**members))
    assert may_send(partner, queue) == allowed


def test_a_deny_beats_an_allow_wherever_it_stands(queue, partner, stranger):
    statements = [statement(Principal="*"), statement(Effect="Deny")]
    for order in (statements, statements[::-1]):
        set_policy(queue, *order)
        assert not may_send(partner, queue)
        assert may_send(stranger, queue)


def test_a_deny_that_cannot_be_evaluated_applies(queue, partner):
    set_policy(
        queue, statement(), statement(Effect="Deny", **condition("BinaryEquals", "aws:NoSuchKey", "AAAA"))
    )
    assert not may_send(partner, queue)


def test_a_deny_binds_the_owner_who_can_still_lift_it(sqs, queue):
    set_policy(
        queue, statement(Effect="Deny", Principal="*", **condition("Bool", "aws:SecureTransport", "false"))
    )
    assert not may_send(sqs, queue)
    assert_error(queue.call("SendMessageBatch", Entries=numbered([queue.entry()])), ACCESS_DENIED)
    queue.set(Policy="")
    assert may_send(sqs, queue)


def test_no_policy_admits_an_unsigned_call(connect, queue):
    queue.set(SqsManagedSseEnabled=False)
    set_policy(queue, statement(Principal="*"))
    assert not may_send(connect(key=None), queue)


@pytest.mark.parametrize(("key", "account"), [("test", OWNER), ("partner", PARTNER)])
def test_sts_tells_callers_who_they_are(cluster, key, account):
    identity = cluster.boto3("sts", key=key, secret=key).get_caller_identity()
    assert identity["Account"] == account
    assert identity["Arn"].startswith(f"arn:aws:iam::{account}:")
    assert identity["UserId"]


def test_sts_checks_the_signature(cluster):
    sts = cluster.boto3("sts", secret="wrong")
    with pytest.raises(sts.exceptions.ClientError, match="SignatureDoesNotMatch"):
        sts.get_caller_identity()

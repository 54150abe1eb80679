"""Signature Version 4, in headers and in presigned URLs. botocore does the signing."""

import itertools
import re
import socket
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlencode

import pytest
from botocore.auth import SigV4Auth, SigV4QueryAuth
from botocore.awsrequest import AWSRequest

from harness.client import Request, read_reply
from harness.errors import ACCESS_DENIED, INCOMPLETE_SIGNATURE, UNKNOWN_KEY, WRONG_SIGNATURE, assert_error
from harness.queue import bodies
from harness.wait import PATIENCE_S

query_only = pytest.mark.parametrize("protocol", ["query"])


def signed_at(minutes_from_now, signer_class, sqs, request, **options):
    class Signer(signer_class):
        def _modify_request_before_signing(self, request):
            moment = datetime.now(UTC) + timedelta(minutes=minutes_from_now)
            request.context["timestamp"] = moment.strftime("%Y%m%dT%H%M%SZ")
            super()._modify_request_before_signing(request)

    Signer(sqs.credentials, "sqs", sqs.region, **options).add_auth(request)
    return Request(
        request.method, request.url.removeprefix(sqs.endpoint), dict(request.headers), request.data
    )


def encoded_send(queue, body="x"):
    return queue.client.protocol.encode("SendMessage", {"QueueUrl": queue.url, "MessageBody": body})


def signed_send(queue, body="x", **extra_headers):
    headers, encoded = encoded_send(queue, body)
    return queue.client.sign("POST", "/", headers | extra_headers, encoded)


def presigned_send(queue, minutes_from_now=0, expires=3600):
    query = urlencode({"Action": "SendMessage", "MessageBody": "pre signed/é~"}, quote_via=quote)
    request = AWSRequest("GET", f"{queue.url}?{query}", data=b"")
    return signed_at(minutes_from_now, SigV4QueryAuth, queue.client, request, expires=expires)


@pytest.mark.parametrize(
    ("credentials", "error"),
    [
        ({"key": None}, ACCESS_DENIED),
        ({"key": "nobody"}, UNKNOWN_KEY.saying("The security token included in the request is invalid.")),
        ({"secret": "wrong"}, WRONG_SIGNATURE),
    ],
)
def test_bad_credentials_change_nothing(connect, queue, credentials, error):
    intruder = connect(**credentials)
    assert_error(intruder.call("ListQueues"), error)
    assert_error(queue.through(intruder).call("SendMessage", MessageBody="x"), error)
    assert_error(queue.through(intruder).call("DeleteQueue"), error)
    assert queue.counts() == (0, 0, 0)


@pytest.mark.parametrize("credentials", [{"region": "eu-north-1"}, {"token": "a/session+token="}])
def test_any_region_and_a_session_token_are_accepted(connect, queue, credentials):
    queue.through(connect(**credentials)).send()
    assert queue.counts() == (1, 0, 0)


def test_a_signature_for_another_service_is_refused(sqs, queue):
    assert_error(sqs.send(sqs.sign("POST", "/", *encoded_send(queue), service="s3")), WRONG_SIGNATURE)


@pytest.mark.parametrize("part", ["body", "header", "path", "query", "host"])
def test_every_signed_part_is_checked(sqs, queue, part):
    request = signed_send(queue, "original", **{"X-Extra": "one"})
    match part:
        case "body":
            request.body = request.body.replace(b"original", b"tampered")
        case "header":
            request.headers["X-Extra"] = "two"
        case "path":
            request.target = f"/{queue.account}/{queue.name}"
        case "query":
            request.target = "/?DelaySeconds=1"
        case "host":
            request.headers["Host"] = "queues.test"
    assert_error(sqs.send(request), WRONG_SIGNATURE)
    assert queue.counts() == (0, 0, 0)


def test_a_claimed_body_hash_does_not_stand_in_for_the_body(sqs, queue):
    request = signed_send(queue, **{"X-Amz-Content-SHA256": "UNSIGNED-PAYLOAD"})
    assert_error(sqs.send(request), WRONG_SIGNATURE)


def test_headers_outside_the_signed_list_are_free(sqs, queue):
    request = signed_send(queue)
    request.headers |= {"User-Agent": "anything", "X-Forwarded-For": "127.0.0.2"}
    sqs.send(request).result()


def test_the_commas_need_no_spaces(sqs, queue):
    request = signed_send(queue)
    request.headers["Authorization"] = request.headers["Authorization"].replace(", ", ",")
    sqs.send(request).result()


def test_signed_values_are_trimmed_collapsed_and_joined(sqs, queue):
    request = signed_send(queue, **{"X-Extra": "a b,c"})
    del request.headers["X-Extra"]
    connection = sqs.connect()
    connection.putrequest("POST", "/")
    extra = [("x-EXTRA", "  a    b "), ("X-Extra", "c"), ("Content-Length", len(request.body))]
    for name, value in [*request.headers.items(), *extra]:
        connection.putheader(name, value)
    connection.endheaders(request.body)
    read_reply(connection).result()
    connection.close()


@query_only
@pytest.mark.parametrize("path", ["/{account}/{name}", "/{account}/%71{rest}"])
def test_the_path_and_the_query_are_made_canonical(sqs, queue, path):
    path = path.format(account=queue.account, name=queue.name, rest=queue.name[1:])
    request = sqs.sign("GET", f"{path}?Action=SendMessage&MessageBody=a%20b%2F%C3%A9~&z=2&z=1&empty=")
    request.target = f"{path}?z=1&empty&MessageBody=%61%20b/%c3%a9%7E&z=2&Action=SendMessage"
    sqs.send(request).result()
    assert bodies(queue.receive()) == ["a b/é~"]


def test_dot_segments_and_doubled_slashes_are_signed_as_botocore_signs_them(sqs, queue):
    headers, body = sqs.protocol.encode("ListQueueTags", {"QueueUrl": queue.url})
    for segments in itertools.product(["", ".", "..", "...", "a", ".a", "%2E%2E"], repeat=3):
        for ending in ("", "/"):
            path = "/" + "/".join(segments) + ending
            assert sqs.send(sqs.sign("POST", path, headers, body)).status == 200, path


@query_only
@pytest.mark.parametrize(
    "path",
    [
        "/{account}/./{name}",
        "/{account}/other/../{name}",
        "//{account}//{name}/.",
        "/../{account}/{name}/a/..",
    ],
)
def test_a_path_with_dot_segments_names_the_queue_that_was_signed_for(sqs, queue, path):
    query = "?Action=SendMessage&MessageBody=a"
    request = sqs.sign("GET", f"/{queue.account}/{queue.name}{query}")
    request.target = path.format(account=queue.account, name=queue.name) + query
    sqs.send(request).result()
    assert bodies(queue.receive()) == ["a"]
    request.target = f"/{queue.account}/{queue.name}/../other{query}"
    assert sqs.send(request).code == "SignatureDoesNotMatch"


@pytest.mark.parametrize("pattern", [r"Credential=\S+ ", r"SignedHeaders=\S+ ", r", Signature=\w+", r" .*"])
def test_a_malformed_authorization_is_incomplete(sqs, queue, pattern):
    request = signed_send(queue)
    request.headers["Authorization"] = re.sub(pattern, "", request.headers["Authorization"])
    assert_error(sqs.send(request), INCOMPLETE_SIGNATURE)


@pytest.mark.parametrize(("minutes", "accepted"), [(-6, True), (6, True), (-16, False), (17, False)])
def test_clocks_may_differ_by_fifteen_minutes(sqs, queue, minutes, accepted):
    reply = sqs.send(
        signed_at(minutes, SigV4Auth, sqs, AWSRequest("POST", f"{sqs.endpoint}/", *encoded_send(queue)))
    )
    if accepted:
        reply.result()
    else:
        assert_error(reply, WRONG_SIGNATURE)
    assert queue.counts() == (int(accepted), 0, 0)


def test_the_text_of_an_expired_signature(sqs, queue):
    request = signed_at(-16, SigV4Auth, sqs, AWSRequest("POST", f"{sqs.endpoint}/", *encoded_send(queue)))
    pattern = r"Signature expired: (\w+) is now earlier than (\w+) \((\w+) - 15 min\.\)"
    signed, limit, now = re.fullmatch(pattern, sqs.send(request).message).groups()
    assert signed == request.headers["X-Amz-Date"]
    assert datetime.fromisoformat(now) - datetime.fromisoformat(limit) == timedelta(minutes=15)


def test_a_chunked_body_is_hashed_whole(sqs, queue):
    request = signed_send(queue, "in pieces")
    request.body = [request.body[start : start + 7] for start in range(0, len(request.body), 7)]
    sqs.send(request).result()
    assert bodies(queue.receive()) == ["in pieces"]


def test_a_client_that_expects_100_continue_gets_it(cluster, queue):
    request = signed_send(queue)
    headers = {
        "Host": f"127.0.0.1:{cluster.port}",
        "Expect": "100-continue",
        "Content-Length": len(request.body),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in (request.headers | headers).items())
    with (
        socket.create_connection(("127.0.0.1", cluster.port), PATIENCE_S) as link,
        link.makefile("rb") as lines,
    ):
        link.sendall(f"POST / HTTP/1.1\r\n{head}\r\n".encode())
        assert lines.readline() + lines.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        link.sendall(request.body)
        assert lines.readline() == b"HTTP/1.1 200 OK\r\n"


@query_only
class TestPresigned:
    @pytest.mark.parametrize("token", [None, "a/session+token="])
    def test_a_url_is_enough(self, connect, queue, token):
        request = presigned_send(queue.through(connect(token=token)))
        assert request.headers == {}
        queue.client.send(request).result()
        assert bodies(queue.receive()) == ["pre signed/é~"]

    def test_boto3_presigns_too(self, cluster, sqs, queue):
        parameters = {"QueueUrl": queue.url, "MessageBody": "from boto3"}
        url = cluster.boto3().generate_presigned_url("send_message", parameters, HttpMethod="GET")
        sqs.send(Request("GET", url.removeprefix(cluster.endpoint), {}, b"")).result()
        assert bodies(queue.receive()) == ["from boto3"]

    def test_it_cannot_be_altered(self, sqs, queue):
        request = presigned_send(queue)
        request.target += "&DelaySeconds=5"
        assert_error(sqs.send(request), WRONG_SIGNATURE)

    def test_it_lasts_fifteen_minutes_whatever_it_asks_for(self, sqs, queue):
        sqs.send(presigned_send(queue, minutes_from_now=-6, expires=1)).result()
        reply = sqs.send(presigned_send(queue, minutes_from_now=-16, expires=3600))
        assert_error(reply, WRONG_SIGNATURE.starting("Signature expired: "))

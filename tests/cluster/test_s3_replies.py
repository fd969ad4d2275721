"""Replies that Amazon's API reference allows, from a proxy in front of the real server."""

import io
import json
import os
import sys
import zipfile
from contextlib import ExitStack
from itertools import count as count_from

import fsspec.config
import pytest
import requests
from hamcrest import (
    assert_that,
    calling,
    contains_string,
    equal_to,
    greater_than,
    has_items,
    raises,
    starts_with,
)

from runners import client_variables
from runners.engines.job_server import reserve_port
from tests.cluster.relay import Reply, create_certificate, create_error_reply, relay_to
from tests.commands import execute, fails, spawn, succeeds, write
from tools.object_store import BUCKET, PUBLIC_BUCKET
from transforms import WordCountError
from transforms.results.commit.target import Target
from transforms.storage import Location, location

DENIED = create_error_reply(403, "AccessDenied")
RESULT_KEYS = ["out/_SUCCESS", "out/_summary.json", "out/part-r-00000"]


@pytest.fixture
def use_proxy(store, monkeypatch):
    """Send this process's requests through a new relay, which takes the options of `relay_to`."""
    with ExitStack() as stack:

        def start_proxy(intercept=lambda _: None, **options):
            relay = stack.enter_context(relay_to(store.server, intercept=intercept, **options))
            monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
            location._connect.cache_clear()
            return relay

        yield start_proxy
    location._connect.cache_clear()


@pytest.fixture
def fsspec_settings(monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "s3", {})
    location._connect.cache_clear()
    yield fsspec.config.conf["s3"]
    location._connect.cache_clear()


def create_empty_page(token=""):
    continuation = f"<NextContinuationToken>{token}</NextContinuationToken>" if token else ""
    body = f"<IsTruncated>true</IsTruncated><KeyCount>0</KeyCount>{continuation}"
    return Reply(200, f"<ListBucketResult>{body}</ListBucketResult>".encode())


@pytest.fixture
def send_empty_first_page(store):
    def intercept(request):
        token = request.query.get("continuation-token")
        if not request.is_listing or token not in (None, "start"):
            return None
        if token is None:
            return create_empty_page("start")
        # The server does not know this token, so ask it for its own first page.
        parameters = {"Bucket": BUCKET, "Prefix": request.query["prefix"]}
        parameters |= {"Delimiter": "/"} if "delimiter" in request.query else {}
        url = store.client.generate_presigned_url("list_objects_v2", parameters)
        reply = requests.get(url, timeout=60)
        return Reply(reply.status_code, reply.content)

    return intercept


class TestListings:
    @pytest.mark.smoke
    def test_an_empty_first_page_hides_no_output(self, s3, use_proxy, send_empty_first_page, count):
        s3.put("out/thesis.txt", b"precious")
        use_proxy(send_empty_first_page)
        arguments = [write("in.txt", "a"), f"--output={s3}/out"]
        assert_that(count(*arguments), fails(1, "already exists"))
        assert_that(count(*arguments, "--overwrite"), fails(1, "thesis.txt"))
        assert_that(s3.keys(), equal_to(["out/thesis.txt"]))

    def test_an_empty_first_page_hides_no_input(self, s3, use_proxy, send_empty_first_page, count):
        s3.put("in/1/deep/a.txt", b"a")
        s3.put("in/2/deep/b.txt", b"a b")
        use_proxy(send_empty_first_page)
        assert_that(count(f"{s3}/in/*/deep").rows, equal_to([("a", 2), ("b", 1)]))

    @pytest.mark.parametrize(
        "reply",
        [
            DENIED,
            Reply(404),
            create_error_reply(404, "NoSuchKey"),
            Reply(200),
            Reply(200, b"<html><body>Sign in</body></html>"),
            create_empty_page(),
        ],
        ids=["403", "404", "NoSuchKey", "no-body", "html", "no-token"],
    )
    def test_a_failed_listing_is_not_an_absent_output(self, s3, use_proxy, count, reply):
        s3.put("out/part-r-00000", b"precious")
        use_proxy(lambda request: request.query.get("prefix", "").endswith("/out/") and reply)
        assert_that(count(write("in.txt", "a"), f"{s3}/out"), fails(1, "/out"))
        assert_that(s3.keys(), equal_to(["out/part-r-00000"]))

    def test_a_denied_listing_of_concurrent_jobs_publishes_nothing(self, s3, use_proxy, count):
        use_proxy(lambda request: request.query.get("prefix", "").endswith("wordcount-") and DENIED)
        assert_that(count(write("in.txt", "a"), f"{s3}/out"), fails(1, "cannot list", "denied"))
        assert_that(s3.keys(), equal_to([]))

    def test_a_directory_bucket_shows_concurrent_jobs(self, s3, use_proxy, count):
        refusal = create_error_reply(400, "InvalidRequest")
        use_proxy(lambda request: not request.query.get("prefix", "/").endswith("/") and refusal)
        assert_that(count(write("in.txt", "a"), f"{s3}/out"), succeeds())
        s3.put(".out.wordcount-0123456789ab/plan", b"{}")
        s3.put(".out.wordcount-0123456789ab/work/claimed", b"out")
        outcome = count("in.txt", f"{s3}/out", "--overwrite")
        assert_that(outcome.err, contains_string("another job is about to write"))

    def test_a_key_and_the_keys_below_it_are_both_read(self, s3, use_proxy, count):
        """SeaweedFS cannot store such keys, so the proxy serves `x` and lists it."""
        s3.put("in/x/y.txt", b"b")
        prefix = f"{s3}/in/".removeprefix(f"s3://{BUCKET}/")
        listing = (
            "<ListBucketResult><IsTruncated>false</IsTruncated>"
            f"<Contents><Key>{prefix}x</Key><Size>1</Size><ETag>1</ETag></Contents>"
            f"<CommonPrefixes><Prefix>{prefix}x/</Prefix></CommonPrefixes></ListBucketResult>"
        )

        def add_key(request):
            if request.path.endswith("/in/x"):
                return Reply(200, b"a", (("ETag", "1"),))
            return request.query.get("prefix") == prefix and Reply(200, listing.encode())

        use_proxy(add_key)
        assert_that(count(f"{s3}/in").rows, equal_to([("a", 1), ("b", 1)]))
        assert_that(count(f"{s3}/in/x").rows, equal_to([("a", 1), ("b", 1)]))
        for path in ("in/x/", "in/x/*"):
            assert_that(count(f"{s3}/{path}").rows, equal_to([("b", 1)]))

    def test_a_denied_head_of_an_unlisted_key_means_absent(self, s3, use_proxy, count):
        s3.put("table/day=1/a.txt", b"a")
        use_proxy(lambda request: request.method == "HEAD" and "=" not in request.path and DENIED)
        assert_that(count(f"{s3}/table/day=1/a.txt").rows, equal_to([("a", 1)]))
        s3.put("secret.txt", b"a")
        assert_that(count(f"{s3}/secret.txt"), fails(1, "permission denied"))

    def test_without_list_permission_only_an_optional_path_is_absent(self, s3, use_proxy, count):
        s3.put("day=1/a.txt", b"a")
        use_proxy(lambda request: not request.path.endswith("/a.txt") and DENIED)
        assert_that(count(f"{s3}/day=1/a.txt").rows, equal_to([("a", 1)]))
        log = Location.of(f"{s3}/_delta_log")
        assert_that(log.find_entry_if_permitted(), equal_to(None))
        assert_that(calling(log.entry), raises(WordCountError, "permission denied"))


class TestDeletes:
    def test_a_commit_deletes_only_what_the_old_summary_lists(self, s3, count, monkeypatch):
        count(write("in.txt", "a b"), f"{s3}/out", "--num_shards=2")
        s3.put("out/notes.txt", b"written after the last check")
        s3.put("out/deep/part-r-00001", b"likewise")
        monkeypatch.setattr(Target, "check", lambda _: True)
        count("in.txt", f"{s3}/out", "--overwrite")
        expected = [*RESULT_KEYS, "out/notes.txt", "out/deep/part-r-00001"]
        assert_that(sorted(s3.keys()), equal_to(sorted(expected)))

    def test_a_store_that_needs_content_md5_keeps_no_leftovers(self, s3, use_proxy, count):
        def require_md5(request):
            is_refused = "delete" in request.query and "Content-MD5" not in request.headers
            return is_refused and create_error_reply(400, "MissingContentMD5")

        use_proxy(require_md5)
        assert_that(count(write("in.txt", "a"), f"{s3}/out"), succeeds())
        assert_that(s3.keys(), equal_to(RESULT_KEYS))

    def test_a_role_that_cannot_delete_gets_a_result_and_a_warning(
        self, s3, use_proxy, count, caplog
    ):
        use_proxy(lambda request: request.method in ("DELETE", "POST") and DENIED)
        outcome = count(write("in.txt", "a"), f"{s3}/out", f"--report={s3}/r.html")
        assert_that(outcome, succeeds())
        assert_that(caplog.text.count("can be deleted: permission denied"), equal_to(2))
        assert_that(s3.keys(), has_items(*RESULT_KEYS, "r.html"))

        outcome = count(write("in.txt", "b"), f"{s3}/out", "--overwrite")
        assert_that(outcome.err, contains_string("needs the permission to delete"))
        assert_that(s3.get("out/part-r-00000"), equal_to(b"a\t1\n"))

        use_proxy()
        assert_that(count("in.txt", f"{s3}/out", "--overwrite"), succeeds())
        assert_that(s3.get("out/part-r-00000"), equal_to(b"b\t1\n"))


class TestRetries:
    def test_a_conflict_on_a_conditional_write_is_retried(self, s3, use_proxy, count):
        numbers, conflict = count_from(1), create_error_reply(409, "ConditionalRequestConflict")
        use_proxy(lambda r: "If-None-Match" in r.headers and next(numbers) % 2 and conflict)
        assert_that(count(write("in.txt", "a"), f"{s3}/out"), succeeds())
        assert_that(next(numbers), equal_to(5))

    def test_an_error_in_deleting_one_key_is_retried(self, s3, use_proxy, count):
        numbers, error = count_from(1), create_error_reply(500, "InternalError")
        use_proxy(lambda r: r.method == "DELETE" and next(numbers) in (1, 4) and error)
        assert_that(count(write("in.txt", "a"), f"{s3}/out"), succeeds())
        assert_that(next(numbers), greater_than(4))
        assert_that(s3.keys(), equal_to(RESULT_KEYS))

    def test_a_tls_error_in_a_body_is_retried(self, s3, use_proxy, here, monkeypatch):
        s3.put("file", content := os.urandom(5_000_000))
        certificate = create_certificate(here)
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        relay = use_proxy(fault=lambda number, _: number < 3 and "corrupt", certificate=certificate)
        assert_that(Location.of(f"{s3}/file").read() == content)
        assert_that(relay.requests, equal_to(3))


class TestSettings:
    def test_an_untrusted_certificate_names_the_variable(self, s3, use_proxy, count, here):
        use_proxy(certificate=create_certificate(here))
        assert_that(count(f"{s3}/in.txt"), fails(1, "not trusted", "AWS_CA_BUNDLE"))

    def test_a_public_bucket_is_read_by_the_command_and_by_a_worker(self, store, fsspec_settings):
        store.client.create_bucket(Bucket=PUBLIC_BUCKET)
        store.client.put_object(Bucket=PUBLIC_BUCKET, Key="in/a.txt", Body=b"a")
        url = f"s3://{PUBLIC_BUCKET}/in"
        keyless = os.environ | {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
        assert_that(execute(url, env=keyless), fails(1, "FSSPEC_S3_ANON=true"))
        outcome = execute(url, env=keyless | {"FSSPEC_S3_ANON": "true"})
        assert_that(outcome.rows, equal_to([("a", 1)]))

        fsspec_settings["anon"] = True
        worker = (
            "from runners import client_variables; client_variables.accept();"
            f"from transforms.storage import Location; print(Location('{url}/a.txt').read())"
        )
        environment = keyless | client_variables.offer()
        outcome = execute(command=[sys.executable, "-c", worker], env=environment)
        assert_that(outcome.out, equal_to("b'a'\n"), outcome.err)

    def test_a_misspelled_request_parameter_is_refused(self, s3, count, fsspec_settings):
        fsspec_settings["s3_additional_kwargs"] = {"ServerSideEncrytion": "AES256"}
        assert_that(count(write("in.txt", "a"), f"{s3}/out"), fails(1, "ServerSideEncrytion"))

    def test_a_kms_key_is_not_lost_by_overwriting(self, s3, use_proxy, count, fsspec_settings):
        count(write("in.txt", "a"), f"{s3}/out")
        headers = (("x-amz-server-side-encryption-aws-kms-key-id", "key/7"), ("ETag", "1"))
        head = Reply(200, s3.get("out/_summary.json"), headers)
        use_proxy(lambda r: r.method == "HEAD" and r.path.endswith("out/_summary.json") and head)
        assert_that(count("in.txt", f"{s3}/out", "--overwrite"), fails(1, "key/7", "SSEKMSKeyId"))
        assert_that(s3.keys(), equal_to(RESULT_KEYS))
        fsspec_settings["s3_additional_kwargs"] = {"ServerSideEncryption": "AES256"}
        use_proxy()
        assert_that(count("in.txt", f"{s3}/out", "--overwrite"), succeeds())

    def test_workers_get_the_commands_settings(self, store, s3, here):
        """The pool has only keys of its own, and an endpoint that refuses connections."""
        s3.put("in.txt", b"a b a")
        certificate, refused = create_certificate(here), []

        def enforce_policy(request):
            is_write = request.method == "PUT"
            has_encryption = request.headers["x-amz-server-side-encryption"] == "AES256"
            has_payer = request.headers["x-amz-request-payer"] == "requester"
            if has_payer and (has_encryption or not is_write):
                return None
            refused.append(request)
            return DENIED

        address = f"127.0.0.1:{reserve_port()}"
        pool_environment = os.environ | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{reserve_port()}"}
        pool_command = [sys.executable, "-m", "pipelines.worker"]
        with (
            relay_to(store.server, intercept=enforce_policy, certificate=certificate) as relay,
            spawn(f"--pool={address}", command=pool_command, env=pool_environment) as pool,
        ):
            profile = f"[profile lab]\nendpoint_url = {relay.url}\n"
            profile += "request_checksum_calculation = when_required\n"
            environment = os.environ | {
                "AWS_CONFIG_FILE": str(write("config", profile)),
                "AWS_PROFILE": "lab",
                "AWS_CA_BUNDLE": certificate.name,
                "FSSPEC_S3_REQUESTER_PAYS": "true",
                "FSSPEC_S3_S3_ADDITIONAL_KWARGS": json.dumps({"ServerSideEncryption": "AES256"}),
            }
            del environment["AWS_ENDPOINT_URL"]
            flags = ["--runner=FlinkRunner", "--environment_type=EXTERNAL"]
            flags.append(f"--environment_config={address}")
            try:
                assert_that(pool.stderr.readline().decode(), starts_with("Serving"))
                outcome = execute(f"{s3}/in.txt", f"{s3}/out", *flags, env=environment)
            finally:
                pool.terminate()
        assert_that(outcome, succeeds())
        assert_that(refused, equal_to([]))
        assert_that(s3.get("out/part-r-00000"), equal_to(b"a\t2\nb\t1\n"))


@pytest.mark.parametrize(
    ("members", "expected"), [({}, []), ({"a.txt": "a b"}, [("a", 1), ("b", 1)])]
)
def test_a_small_zip_is_read(s3, count, members, expected):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    s3.put("in.zip", content.getvalue())
    assert_that(count(f"{s3}/in.zip").rows, equal_to(expected))

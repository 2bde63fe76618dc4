import hashlib
import json
import random

import pytest

from tests.support.pictures import as_base64, opened, picture, png_claiming
from tests.support.scripts import output_of, run_body
from tests.support.web_server import Reply
from toolhost import Context
from toolhost.uploads import NewFile

DOT = as_base64(picture())
HELLO = "upload://oolAVzPEUkgQrnm5NhVtGVilPFX.txt"


def create(host, content=DOT, name="dot.png", **context):
    params = {"name": name, "content": content}
    return output_of(host, "return upload.create(params.name, params.content)", params, context=context)


def read(host, reference, max_pixels=None, **context):
    params = {"upload": reference, "max": max_pixels}
    return output_of(host, "return upload.getBase64(params.upload, params.max)", params, context=context)


def test_an_upload_has_an_id_a_url_and_a_short_url(host):
    upload = create(host, "aGVsbG8=", "notes/a.txt")
    assert upload.keys() == {"id", "url", "short_url"}
    assert upload["short_url"] == HELLO
    assert upload["url"] == "http://127.0.0.1:8000/uploads/oolAVzPEUkgQrnm5NhVtGVilPFX.txt"


@pytest.mark.parametrize("form", ["bytes", "bytes.buffer", "new Blob([bytes])", "Buffer.from(bytes)"])
def test_bytes_are_the_same_upload_as_their_base64(host, form):
    body = f"const bytes = new TextEncoder().encode('hello'); return upload.create('a.txt', {form})"
    from_bytes = output_of(host, body)
    assert from_bytes == create(host, "aGVsbG8=", "a.txt")


def test_get_url_finds_a_file_whatever_the_prefix_or_extension(host):
    url = create(host, "aGVsbG8=", "a.txt")["url"]
    asked = [
        HELLO,
        HELLO.removeprefix("upload://"),
        HELLO.replace("txt", "exe"),
        "upload://abc.txt",
        "?",
        7,
        None,
    ]
    found = output_of(host, "return params.asked.map(upload.getUrl)", {"asked": asked})
    assert found == [url, url, url, None, None, None, None]


@pytest.mark.parametrize(
    ("content", "name", "reason"),
    [("", "a.txt", "is empty"), (None, "a.txt", "is empty"), (DOT, "", "needs a name")],
)
def test_a_failure_is_returned(host, content, name, reason):
    assert reason in create(host, content, name)["error"]


def test_a_broken_store_is_returned_as_a_failure_and_leaves_no_record(host, home):
    (home / "uploads").write_text("not a folder")
    assert "could not store the file" in create(host, "aGVsbG8=", "a.txt")["error"]
    assert output_of(host, f"return upload.getUrl('{HELLO}')") is None


def test_an_image_is_read_back_by_id_or_short_url(host):
    upload = create(host)
    for reference in (upload["id"], str(upload["id"]), upload["short_url"]):
        assert read(host, reference) == DOT
    assert read(host, upload["id"], -1) == DOT
    assert opened(read(host, upload["id"], 300)).size == (20, 15)


def test_what_is_unknown_or_no_image_reads_as_null(host):
    for reference in (
        create(host, "aGVsbG8=", "a.txt")["id"],
        1,
        -1,
        2**53 - 1,
        "upload://abc.png",
        "",
        None,
    ):
        assert read(host, reference) is None


def test_a_bomb_throws(host):
    short_url = create(host, as_base64(png_claiming(50_000, 50_000)))["short_url"]
    assert run_body(host, f"upload.getBase64('{short_url}')").error.kind == "limit"


@pytest.mark.parametrize(
    ("reader", "allowed"),
    [
        ({"user_id": 7}, True),
        ({"username": "ANN"}, True),
        ({"user_id": 7, "username": "renamed"}, True),
        ({"user_id": 8, "username": "ann"}, False),
        ({"username": "bob"}, False),
        ({}, False),
    ],
)
def test_an_id_opens_a_file_only_to_its_uploader(host, reader, allowed):
    upload = create(host, user_id=7, username="ann")
    assert read(host, upload["id"], **reader) == (DOT if allowed else None)
    assert read(host, upload["short_url"], **reader) == DOT


def test_ids_of_runs_without_a_user_cannot_be_counted_through(host):
    create(host)
    body = """const { id } = upload.create("mine.txt", "aGk=");
        const guesses = Array.from({ length: 50 }, (_, n) => [n, id + n, id - n]).flat();
        return guesses.filter((guess) => upload.getBase64(guess))"""
    assert output_of(host, body) == []


def test_two_users_with_the_same_bytes_have_an_id_each_and_one_file(host):
    ann, bob = create(host, username="ann"), create(host, username="bob")
    assert read(host, bob["id"], username="bob") == DOT
    assert read(host, ann["id"], username="bob") is None
    assert len(list(host.services.uploads.files.walk())) == 1


def test_a_simulated_upload_is_seen_by_its_own_run_alone(host):
    body = """const file = upload.create("dot.png", params.dot);
        return [file, upload.getUrl(file.short_url), upload.getBase64(file.id), upload.create("a.txt")]"""
    file, url, image, failure = output_of(host, body, {"dot": DOT}, options={"simulate_writes": True})
    assert (url, image) == (file["url"], DOT)
    assert "is empty" in failure["error"]
    assert read(host, file["short_url"]) is None
    assert list(host.services.uploads.files.walk()) == []


def test_a_secret_in_a_text_file_is_masked(host):
    output_of(host, "secrets.mask('hunter2-hunter2'); upload.create('log.txt', btoa('key: hunter2-hunter2'))")
    [(_, data)] = host.services.uploads.files.walk()
    assert data.startswith(b"key: ")
    assert b"hunter2" not in data


def test_a_run_cannot_upload_without_end(host):
    run = run_body(host, "for (;;) upload.create('a.txt', 'aGk=')", options={"simulate_writes": True})
    assert (run.error.kind, run.error.message) == ("limit", "A run may upload at most 100 files.")


def test_an_image_too_large_for_the_heap_says_how_to_shrink_it(host):
    large = NewFile("large.png", picture() + bytes(7_000_000))
    upload = host.services.uploads.create(large, Context())
    assert "smaller maxPixels" in run_body(host, f"upload.getBase64({upload.id})").error.message


@pytest.mark.parametrize("caption", ["plain", "a “curly” quote"])
@pytest.mark.parametrize("size", [3 * 2**20 * 3 // 4, 3 * 2**20], ids=["3 MB of text", "3 MB of image"])
@pytest.mark.parametrize("read", ["http.post(params.url).body", "await (await fetch(params.url)).text()"])
def test_three_megabytes_of_base64_pass_from_http_to_an_upload_in_the_default_heap(
    host, web_server, caption, size, read
):
    data = random.Random(1).randbytes(size)
    body = json.dumps(
        {"data": [{"revised_prompt": caption, "b64_json": as_base64(data)}]}, ensure_ascii=False
    )
    url = web_server.on("/images", Reply(body, headers={"Content-Type": "application/json"}))
    # As globals, both are alive through every collection and when the heap is measured.
    script = f"""body = {read};
        image = JSON.parse(body).data[0];
        for (let i = 0; i < 1e6; i++) garbage = [i];
        return [image.revised_prompt, upload.create("image.png", image.b64_json).error]"""
    assert output_of(host, script, {"url": url}, options={"test": True}) == [caption, None]
    assert [sha1 for sha1, _ in host.services.uploads.files.walk()] == [hashlib.sha1(data).hexdigest()]


def test_the_log_names_an_upload_with_a_secret_that_was_masked_too_late(host):
    run = run_body(
        host,
        """const early = upload.create("a.txt", btoa("key: hunter2-hunter2"));
        secrets.mask("hunter2-hunter2");
        upload.create("b.txt", btoa("key: hunter2-hunter2"));
        return early.short_url""",
    )
    in_time, warning = run.logs
    assert in_time.message == "Masking replaced a secret with REDACTED in what upload.create was given."
    assert warning.message.startswith(f"{run.output} holds a secret")


def test_the_log_says_why_a_file_that_is_no_image_reads_as_null(host):
    run = run_body(host, "return upload.getBase64(upload.create('a.txt', 'aGk=').id)")
    assert run.output is None
    assert "is not an image" in run.logs[0].message

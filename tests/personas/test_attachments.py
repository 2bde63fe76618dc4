import base64
from datetime import timedelta

import pytest

from tests.support.model_servers import call
from tests.support.pdfs import pdf_of, text_page
from tests.support.personas import store_body, store_persona
from tests.support.pictures import as_base64, opened, picture, png_claiming
from tests.support.scripts import cli, key_caller, run_body, spec_of
from toolhost import ToolContext, tool
from toolhost.accounts.caller import PYTHON
from toolhost.context import Context
from toolhost.db.base import now
from toolhost.errors import InvalidError, LimitError, NotFoundError
from toolhost.models.messages import Image, Message
from toolhost.operations.backup import back_up
from toolhost.personas.options import ChatOptions
from toolhost.tools.presets import PRESETS
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool
from toolhost.uploads import NewFile

NOTES = ("notes.txt", b"Private notes")
READ_ALL = "return context.attachments.map((file) => [file.filename, upload.getText(file.id)])"


@pytest.fixture(autouse=True)
def helper(host, model):
    store_body(host, "reader", READ_ALL)
    store_persona(host, tools=["reader"], allowed_groups=["everyone"])


def read_in(host, model, **given):
    model.will(call("reader"), "Done")
    reply = host.chat("Helper", "Read them", **given)
    assert reply.tool_executions[0].error is None
    return reply, reply.tool_executions[0].output


def attached(host, reply):
    entries = host.personas.conversations.get(reply.conversation_id).entries
    return [file for entry in entries for file in entry.attachments]


def stored(host):
    return sorted(data for _, data in host.services.uploads.files.walk())


def on_file(host, body, file):
    script = f"function invoke() {{ const {{id}} = context.attachments[0]; {body} }}"
    return host.run(Tool(spec_of(script)), files=[file])


def test_tools_read_the_files_of_this_and_earlier_messages(host, model, tmp_path):
    (tmp_path / "Report.PDF").write_bytes(pdf_of(text_page("Sales rose")))
    first, _ = read_in(host, model, files=[tmp_path / "Report.PDF"])
    table = ("../t.csv", b"\xef\xbb\xbfa,b\r\n1,2")
    _, (report, csv) = read_in(host, model, files=[table], conversation=first.conversation_id)
    assert (report[0], report[1].strip(), csv) == ("Report.PDF", "Sales rose", ["t.csv", "a,b\r\n1,2"])
    assert [file.content_type for file in attached(host, first)] == ["application/pdf", "text/csv"]


def test_the_model_is_told_of_files_and_shown_the_images(host, model):
    photo = picture("JPEG", (2000, 1500))
    model.will("Seen")
    reply = host.chat(
        "Helper",
        "",
        files=[("photo.jpg", photo), NOTES, ("huge.png", png_claiming(10**5, 10**5))],
    )
    transcript = host.personas.conversations.get(reply.conversation_id)
    (image,) = transcript.entries[0].message.parts
    sent = str(model.bodies[0])
    assert opened(image.base64).width < 2000
    assert image.base64 in sent
    assert all(f'"id": {file.id}, "filename": "{file.filename}"' in sent for file in attached(host, reply))
    assert "Private notes" not in sent
    assert transcript.title == "photo.jpg, notes.txt, huge.png"
    assert photo in stored(host)


def test_an_image_that_is_a_part_of_the_message_is_attached_too(host, model):
    image = Image(media_type="image/png", base64=as_base64(picture()))
    model.will("Seen")
    reply = host.personas.chat("Helper", Message(role="user", content=["Look", image]))
    (file,) = attached(host, reply)
    assert (file.filename, str(model.bodies[0]).count(image.base64)) == ("image-1.png", 1)
    assert run_body(host, f"return upload.getBase64({file.id})").output == image.base64


def test_an_image_may_have_its_type_in_capitals_and_be_in_url_safe_base64(host, model):
    model.will("Seen")
    image = Image(media_type="IMAGE/PNG", base64="-_-_AA")
    host.personas.chat("Helper", Message(role="user", content=[image]))
    assert "data:image/png;base64,+/+/AA==" in str(model.bodies[0])


@pytest.mark.parametrize(
    ("media_type", "digits", "cause"),
    [("png", "AA==", "'png' is not an image's type"), ("image/png", "A", "an image is not base64")],
)
def test_an_image_that_cannot_be_sent_is_refused_and_the_chat_goes_on(host, model, media_type, digits, cause):
    model.will("Hi", "Again")
    same = ChatOptions(caller=PYTHON, conversation=host.chat("Helper", "Hello").conversation_id)
    image = Image(media_type=media_type, base64=digits)
    with pytest.raises(InvalidError, match=cause):
        host.personas.chat("Helper", Message(role="user", content=[image]), same)
    assert host.personas.chat("Helper", "Hello", same).text == "Again"


def test_a_file_is_read_only_for_its_user(host, model):
    reply, _ = read_in(host, model, files=[NOTES], context={"username": "sam"})
    body = f"return upload.getText('{attached(host, reply)[0].id}')"
    contexts = [{"username": "SAM"}, {"username": "kim"}, {}]
    assert [run_body(host, body, context=one).output for one in contexts] == ["Private notes", None, None]
    assert read_in(host, model, conversation=reply.conversation_id, context={"username": "kim"})[1] == []


def test_a_file_of_no_user_is_closed_to_other_keys_whatever_context_they_send(host, model):
    model.will("Got it")
    reply = host.personas.chat("Helper", "Here", ChatOptions("rest", caller=key_caller(1), files=[NOTES]))
    (file,) = attached(host, reply)
    forged = Context(attachments=[file.model_dump()], conversation_id=reply.conversation_id)
    probe = store_body(host, "probe", f"return [context.attachments, upload.getText({file.id})]")
    runs = [
        host.runner.run(probe, {}, RunOptions("rest", context=forged, caller=key_caller(n))) for n in (1, 2)
    ]
    assert [run.output for run in runs] == [[[], "Private notes"], [[], None]]
    assert "`attachments` that was given in the context is ignored" in runs[1].logs[0].message


def test_no_short_url_opens_an_attachment(host, model):
    read_in(host, model, files=[NOTES])
    short_url = NewFile(*NOTES).short_url
    assert host.services.uploads.stored(short_url) is None
    assert run_body(host, f"return upload.getBytes('{short_url}')").output is None


def test_a_file_goes_with_the_last_thing_that_holds_it(host, model):
    first, _ = read_in(host, model, files=[NOTES, ("own.txt", b"own"), ("public.txt", b"public")])
    second, _ = read_in(host, model, files=[NOTES])
    upload = host.services.uploads.create(NewFile("public.txt", b"public"), Context())
    host.services.uploads.delete(host.services.uploads.create(NewFile(*NOTES), Context()).id)

    host.personas.conversations.delete(first.conversation_id)
    assert stored(host) == [b"Private notes", b"public"]
    file_id = attached(host, second)[0].id
    host.personas.conversations.delete_before(now() + timedelta(seconds=1))
    host.services.uploads.delete(upload.id)
    assert stored(host) == []
    assert run_body(host, f"return upload.getBytes({file_id})").output is None


def test_a_message_that_is_refused_leaves_no_file(host):
    options = ChatOptions("rest", conversation="unknown", caller=key_caller(), files=[NOTES])
    with pytest.raises(NotFoundError):
        host.personas.chat("Helper", "Here", options)
    assert stored(host) == []


def test_a_removal_between_the_file_and_its_row_does_not_lose_it(host, model, monkeypatch):
    uploads = host.services.uploads
    put = uploads.files.put

    def put_and_lose(data):
        put(data)
        uploads.removals.catch_up(lambda: None)

    monkeypatch.setattr(uploads.files, "put", put_and_lose)
    assert read_in(host, model, files=[NOTES])[1] == [["notes.txt", "Private notes"]]


@pytest.mark.parametrize(
    ("files", "error", "message"),
    [
        ([("a.txt", b"")], InvalidError, "a.txt is empty"),
        ([("", b"x")], InvalidError, "needs a name"),
        (["/no/such/file"], InvalidError, "/no/such/file cannot be read: No such file"),
        ([("a.txt", "text")], InvalidError, "as a path, or as a pair"),
        ([("a.bin", bytes(20_000_001))], LimitError, "may have 20,000,000"),
        ([NOTES] * 101, LimitError, "At most 100 files"),
    ],
)
def test_bad_files_are_refused(host, files, error, message):
    with pytest.raises(error, match=message):
        host.chat("Helper", "Here", files=files)
    assert host.personas.conversations.list().items == []


def test_bytes_come_whole_and_are_no_text(host):
    file = ("a.bin", bytes(range(256)))
    assert on_file(host, "return [...upload.getBytes(id)]", file).output == list(range(256))
    assert "a.bin is not UTF-8 text" in on_file(host, "return upload.getText(id)", file).error.message
    assert stored(host) == []


@pytest.mark.parametrize(
    ("function", "data", "length"),
    [
        ("getBytes", bytes(7_900_000), 7_900_000),
        ("getText", "é".encode() * 7_900_000, 7_900_000),
        ("getText", "€".encode() * 3_900_000, 3_900_000),
        ("getBytes", bytes(8_100_000), None),
        ("getText", "€".encode() + b"a" * 4_100_000, None),
    ],
    ids=range(5),
)
def test_a_file_is_read_if_it_fits_the_heap(host, function, data, length):
    run = on_file(host, f"return upload.{function}(id).length", ("a.txt", data))
    assert (run.output, run.error and run.error.kind) == (length, None if length else "limit")


def test_uploads_are_read_the_same_way(host):
    body = """const made = upload.create("page.html", btoa("<h1>Hi</h1>"));
      return [upload.getText(made.id).trim(), upload.getBytes(made.short_url).length, upload.getText(1)]"""
    assert run_body(host, body).output == ["# Hi", 11, None]


def test_a_run_replays_without_its_files(host, model):
    reply, output = read_in(host, model, files=[NOTES])
    host.services.uploads.files.remove(NewFile(*NOTES).sha1)
    recorded = host.runs.get(reply.tool_executions[0].id)
    assert host.replays.run(recorded, host.tools.get("reader")).run.output == output


def test_a_python_tool_reads_attachments(host, model):
    @tool
    def peek(context: ToolContext) -> list[str]:
        """Reads the file."""
        (file,) = context.attachments
        return [context.read_text(file.id), base64.b64encode(context.read_bytes(file.id)).decode()]

    model.will(call("peek"), "Done")
    reply = host.chat("Helper", "Look", files=[NOTES], tools=peek, context={"attachments": [1, 2]})
    assert reply.tool_executions[0].output == ["Private notes", as_base64(NOTES[1])]


def test_the_preset_reads_a_long_file_in_parts(host):
    preset = Tool(next(one.spec for one in PRESETS if one.spec.tool_name == "read_attachment"))
    files = [("long.md", b"a" * 20_000 + b"end")]
    first = host.run(preset, files=files).output
    rest = host.run(preset, {"start": first["next"]}, files=files).output
    assert (len(first["text"]), rest["text"], rest["next"]) == (20_000, "end", None)


def test_a_backup_holds_attachments_and_counts_a_missing_one(host, model, tmp_path):
    read_in(host, model, files=[NOTES, ("lost.txt", b"lost")])
    host.services.uploads.files.remove(NewFile("lost.txt", b"lost").sha1)
    saved = back_up(host.settings, tmp_path / "site.zip")
    assert (saved.uploads, saved.missing_uploads) == (1, 1)
    assert saved.manifest.tables["conversation_attachments"].rows == 2


@pytest.mark.slow
def test_the_command_line_attaches_files(host, model, tmp_path):
    for name in ("a.txt", "b c.txt"):
        (tmp_path / name).write_text(f"In {name}")
    model.will(call("reader"), "Done", "Bye")
    typed = f"/attach {tmp_path}/missing\n/attach '{tmp_path}/b c.txt'\nRead\nThanks\n"
    ended = cli("chat", "Helper", "--file", str(tmp_path / "a.txt"), stdin=typed)
    assert "missing cannot be read" in ended.stderr
    assert '[["a.txt","In a.txt"],["b c.txt","In b c.txt"]]' in ended.stderr.replace(", ", ",")
    assert str(model.bodies[-1]).count("Attached files") == 1
    assert "In a.txt" in cli("run", "reader", "--file", str(tmp_path / "a.txt")).stdout

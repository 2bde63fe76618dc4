import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from PIL import ExifTags, Image

from tests.support.pictures import opened, picture, png_claiming
from tests.support.waiting import wait_until
from toolhost.errors import LimitError
from toolhost.uploads.images import PROCESSES_PER_OWNER, image_within


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_png_or_jpeg_that_fits_keeps_its_bytes(kind):
    image = image_within(picture(kind), 40 * 30)
    assert (image.data, image.media_type) == (picture(kind), f"image/{kind.lower()}")


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "BMP", "AVIF"])
def test_other_formats_become_png(kind):
    result = opened(image_within(picture(kind)).data)
    assert (result.format, result.size) == ("PNG", (40, 30))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "P"), ("PNG", "1"), ("PNG", "LA"), ("JPEG", "RGB"), ("JPEG", "L"), ("JPEG", "CMYK")],
)
def test_a_large_image_shrinks_and_keeps_its_shape(kind, mode):
    result = opened(image_within(picture(kind, (800, 400), mode, 0), 5000).data)
    assert (result.format, result.size) == (kind, (100, 50))


def test_a_thin_image_also_ends_within_the_limit():
    assert opened(image_within(picture(size=(5000, 1)), 100).data).size == (100, 1)


def test_shrinking_keeps_transparency():
    image = image_within(picture(mode="RGBA", colour=(255, 0, 0, 0)), 100)
    assert opened(image.data).getpixel((0, 0))[3] == 0


def test_sixteen_bit_grey_keeps_its_shade():
    image = image_within(picture(mode="I;16", colour=0x8000), 100)
    assert opened(image.data).getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_shrunk_photo_stays_upright(mode):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert opened(image_within(picture("JPEG", (800, 400), mode, exif=exif), 5000).data).size == (50, 100)


@pytest.mark.parametrize("side", [9_000, 11_000, 60_000])
def test_a_decompression_bomb_is_refused(side):
    with pytest.raises(LimitError, match="more than 64,000,000 pixels"):
        image_within(png_claiming(side, side))


@pytest.mark.parametrize("data", [b"hello", b"<svg/>", picture("EPS"), picture("GIF")[:20], picture()[:50]])
def test_what_cannot_be_read_as_an_image_is_none(data):
    assert image_within(data, 100) is None


def test_a_large_image_is_never_decoded_in_this_process(monkeypatch):
    data = picture(size=(1600, 800))
    with monkeypatch.context() as patch:
        patch.delattr(Image.Image, "resize")
        image = image_within(data, 5000)
        assert image_within(data[: len(data) // 2], 5000) is None
    assert (opened(image.data).size, opened(image.data).getpixel((0, 0))) == ((100, 50), (255, 0, 0))


def test_one_owners_images_wait_for_each_other_and_not_for_ever_and_stall_no_other(monkeypatch):
    slow, quick = picture(size=(1000, 1000)), picture(size=(1600, 800))
    run, begun, release = subprocess.run, [], Event()

    def held_up(command, **options):
        if options["input"] is slow:
            begun.append(command)
            release.wait(60)
            return subprocess.CompletedProcess(command, 0, b"done")
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", held_up)
    with ThreadPoolExecutor(16) as threads:
        crowd = [threads.submit(image_within, slow, 100, owner="busy") for _ in range(16)]
        try:
            wait_until(lambda: len(begun) == PROCESSES_PER_OWNER)
            assert opened(image_within(quick, 5000, owner="other", seconds=30).data).size == (100, 50)
            with pytest.raises(LimitError, match="in time"):
                image_within(quick, 5000, owner="busy", seconds=0.05)
            assert len(begun) == PROCESSES_PER_OWNER
        finally:
            release.set()
    assert {one.result().data for one in crowd} == {b"done"}

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from socialcore.faces.decode import UnusableImageError, decode, decode_with_flags


def saved(image, file_format, **options):
    stream = io.BytesIO()
    image.save(stream, file_format, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("file_format", "options"),
    [("PNG", {}), ("TIFF", {"compression": "tiff_lzw"}), ("WEBP", {"lossless": True}), ("BMP", {})],
)
def test_lossless_formats_give_the_same_pixels(drawings, file_format, options):
    data = saved(Image.fromarray(drawings[0]), file_format, **options)
    np.testing.assert_array_equal(decode(data), drawings[0])


@pytest.mark.parametrize(
    ("mode", "file_format"),
    [("RGB", "HEIF"), ("RGB", "AVIF"), ("RGB", "JPEG"), ("CMYK", "JPEG"), ("P", "GIF")],
)
def test_lossy_formats_keep_the_colours(drawings, mode, file_format):
    image = Image.fromarray(drawings[0]).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert (
        np.abs(decode(saved(image, file_format, quality=95)) - drawings[0].astype(int)).mean() < 3
    )


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
@pytest.mark.parametrize("file_format", ["PNG", "TIFF"])
def test_rotation_in_exif_is_applied_once(drawings, orientation, turns, file_format):
    upright = drawings[0][:, 20:]
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(Image.fromarray(np.rot90(upright, turns)), file_format, exif=exif)
    np.testing.assert_array_equal(decode(data), upright)


def test_sixteen_bits_are_scaled_not_clipped(drawings):
    deep = drawings[0].astype(np.uint16) * 257
    grey = drawings[0][..., 1]
    colour = cv2.imencode(".png", deep[..., ::-1])[1].tobytes()
    np.testing.assert_array_equal(decode(colour), drawings[0])
    for suffix in (".png", ".tif"):
        decoded = decode(cv2.imencode(suffix, deep[..., 1])[1].tobytes())
        np.testing.assert_array_equal(decoded, np.dstack([grey] * 3))


def deep_file(values, suffix):
    return cv2.imencode(suffix, values[..., ::-1] if values.ndim == 3 else values)[1].tobytes()


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_fewer_bits_in_a_sixteen_bit_file_fill_the_range_and_are_flagged(drawings, bits, suffix):
    photo = drawings[0].copy()
    photo[0, 0] = 255
    deep = (photo * ((2**bits - 1) / 255)).round().astype(np.uint16)
    np.testing.assert_equal(decode_with_flags(deep_file(deep, suffix)), (photo, ["bit-depth"]))
    np.testing.assert_array_equal(decode(deep_file(deep[..., 1], suffix))[..., 1], photo[..., 1])


@pytest.mark.parametrize(("noise", "flags"), [(0, []), (100, ["bit-depth"])])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_dim_sixteen_bit_file_stays_dim(drawings, noise, flags, suffix):
    for dim in (drawings[0] // 5, drawings[0][..., 1] // 5):
        data = deep_file(dim.astype(np.uint16) * 257 + noise, suffix)
        np.testing.assert_equal(decode_with_flags(data), (decode(dim), flags))


def test_a_stated_depth_is_believed(drawings):
    dim = drawings[0][..., 1] // 5
    low = (dim * (16383 / 255)).round().astype(np.uint16)
    files = [saved(Image.fromarray(low), "TIFF", tiffinfo={281: 16383})]  # MaxSampleValue
    for png in (deep_file(low, ".png"), deep_file(low << 2, ".png")):
        files.append(png[:33] + chunk(b"sBIT\x0e") + png[33:])
    for data in files:
        np.testing.assert_equal(decode_with_flags(data), (decode(dim), []))


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def display_p3():
    """The profile of sRGB, with Display P3's primaries in their place."""
    profile = bytearray(SRGB)
    primaries = [0.5151, 0.2412, -0.0011], [0.292, 0.6922, 0.0419], [0.1571, 0.0666, 0.7841]
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=True):
        (start,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, start + 8, *(round(65536 * value) for value in xyz))
    return bytes(profile)


def in_display_p3(pixels):
    profiles = io.BytesIO(SRGB), io.BytesIO(display_p3())
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), *profiles))


@pytest.mark.parametrize(
    ("file_format", "options"),
    [
        *((name, {"icc_profile": display_p3()}) for name in ("PNG", "TIFF", "JPEG", "HEIF")),
        ("HEIF", {"color_primaries": 12, "transfer_characteristics": 13}),
    ],
)
def test_a_colour_profile_is_applied(file_format, options):
    skin = np.full((64, 64, 3), (205, 130, 95), np.uint8)
    wide = in_display_p3(skin)
    assert np.abs(wide - skin.astype(int)).max() > 6
    data = saved(Image.fromarray(wide), file_format, **options)
    for photo in (data, Image.open(io.BytesIO(data))):
        np.testing.assert_allclose(decode(photo), skin, atol=2)


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_a_profile_is_applied_to_a_palette_and_under_transparency(mode):
    skin = np.full((8, 8, 3), (205, 130, 95), np.uint8)
    image = Image.fromarray(in_display_p3(skin)).convert(mode, palette=Image.Palette.ADAPTIVE)
    np.testing.assert_allclose(decode(saved(image, "PNG", icc_profile=display_p3())), skin, atol=1)


@pytest.mark.parametrize("profile", [SRGB, SRGB[:200], b"text"], ids=["sRGB", "cut", "text"])
def test_an_srgb_or_broken_profile_leaves_the_pixels_alone(drawings, profile):
    for photo in (drawings[0], drawings[0][..., 1]):
        data = saved(Image.fromarray(photo), "PNG", icc_profile=profile)
        np.testing.assert_array_equal(decode(data), decode(photo))


def test_a_dark_eight_bit_file_stays_dark(drawings):
    dark = drawings[0] // 8
    np.testing.assert_array_equal(decode(saved(Image.fromarray(dark), "PNG")), dark)


def test_grey_and_palette_become_rgb(drawings):
    for mode in "LP":
        image = Image.fromarray(drawings[0]).convert(mode)
        np.testing.assert_array_equal(decode(saved(image, "PNG")), image.convert("RGB"))


def test_transparent_pixels_are_white_and_opaque_ones_unchanged(drawings):
    rgba = np.dstack([drawings[0], np.full((320, 320), 255, np.uint8)])
    rgba[:10] = 0
    decoded = decode(saved(Image.fromarray(rgba), "PNG"))
    assert (decoded[:10] == 255).all()
    np.testing.assert_array_equal(decoded[10:], drawings[0][10:])


def test_paths_may_hold_any_letters(drawings, tmp_path):
    Image.fromarray(drawings[0]).save(tmp_path / "é 顔.png")
    np.testing.assert_array_equal(decode(tmp_path / "é 顔.png"), drawings[0])


def chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def png_header(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT")


def test_each_unusable_image_has_its_reason(drawings, tmp_path):
    jpeg = saved(Image.fromarray(drawings[0]), "JPEG")
    cases = [
        (b"", "empty file"),
        (b"face,rating\n", "not an image"),
        (jpeg[: len(jpeg) // 2], "truncated"),
        (tmp_path / "absent.jpg", "no such file"),
        (png_header(11_500), "120 megapixels"),
        (png_header(40_000), "120 megapixels"),
        (drawings[0] / 255, "uint8"),
    ]
    for photo, reason in cases:
        with pytest.raises(UnusableImageError, match=reason):
            decode(photo)

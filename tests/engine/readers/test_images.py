import shutil

import numpy as np
import pytest
from PIL import Image

from eigenscope import InputError
from eigenscope.engine.readers.images import read_images

RAMP = np.add.outer(np.arange(12) * 12, np.arange(10) * 8).astype(np.uint8)


def test_every_way_of_saving_a_picture_gives_the_same_pixels(tmp_path, write):
    Image.fromarray(RAMP).save(tmp_path / "a.happy", "GIF")
    Image.fromarray(RAMP).convert("RGB").save(tmp_path / "a.sad.PNG")
    Image.fromarray(RAMP.astype(np.uint16) * 257).save(tmp_path / "b_2.png")
    Image.fromarray(RAMP.astype(np.uint16) * 257).save(tmp_path / "b_10.pgm")
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view
    Image.fromarray(np.rot90(RAMP)).save(tmp_path / "c.png", exif=exif)
    Image.fromarray(RAMP.repeat(2, 0).repeat(2, 1)).save(tmp_path / "d.bmp")
    write("README", "faces")
    write("._a.png", "junk")
    images = read_images(tmp_path)
    assert images.names == ["a.happy", "a.sad.PNG", "b_2.png", "b_10.pgm", "c.png", "d.bmp"]
    assert images.people == list("aabbcd")
    np.testing.assert_allclose(images.pixels[:5], np.stack([RAMP / 255] * 5), atol=1e-6)
    np.testing.assert_allclose(images.pixels[5], RAMP / 255, atol=0.02)
    assert images.notes == ("Fitted 1 images to 10×12",)


def test_damaged_images_are_named_and_left_out(data, tmp_path):
    shutil.copytree(data / "faces/att_faces/s1", tmp_path / "s1", copy_function=shutil.copyfile)
    shutil.copytree(data / "faces/corrupted_crlf", tmp_path / "s2", copy_function=shutil.copyfile)
    (tmp_path / "cut.pgm").write_bytes((tmp_path / "s1/1.pgm").read_bytes()[:5000])
    images = read_images(tmp_path)
    assert len(images.names) == 10
    assert [note.split(":")[0] for note in images.notes] == [
        f"Left out {n}" for n in ("cut.pgm", "s2/s1_6.pgm", "s2/s8_8.pgm")
    ]


def test_a_folder_without_faces_and_a_file_are_named(tmp_path, write):
    with pytest.raises(InputError, match="found 0 usable images"):
        read_images(tmp_path)
    with pytest.raises(InputError, match="a folder of face images is needed"):
        read_images(write("a.txt", "x"))


def test_unscaled_tiffs_an_icon_and_train_and_test_folders(tmp_path):
    for index, (folder, kind) in enumerate([("anna/train", "f4"), ("anna/test", "i4"), ("bo/train", "u1")]):
        (tmp_path / folder).mkdir(parents=True)
        Image.fromarray(RAMP[index:].astype(kind)).save(tmp_path / folder / "1.tif")
    Image.new("L", (2, 2)).save(tmp_path / "anna/a.png")
    images = read_images(tmp_path)
    assert (images.pixels.shape, images.people) == ((4, 11, 10), ["anna", "anna", "anna", "bo"])
    np.testing.assert_allclose(images.pixels[1:].mean(axis=(1, 2)), RAMP.mean() / 255, atol=0.06)

import shutil
import zipfile

import numpy as np
import pytest
import scipy.io
import skimage.data
from PIL import Image

from eigenscope import InputError
from eigenscope.engine.readers.image_arrays import read_image_array
from eigenscope.engine.readers.images import read_images
from eigenscope.engine.readers.people import people_of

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
    assert images.notes == ("Fitted 1 image to 10×12",)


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
    with pytest.raises(InputError, match="a folder, a whole zip file or an array"):
        read_images(write("a.txt", "x"))


def test_unscaled_tiffs_an_icon_and_train_and_test_folders(tmp_path):
    for index, (folder, kind) in enumerate([("anna/train", "f4"), ("anna/test", "i4"), ("bo/train", "u1")]):
        (tmp_path / folder).mkdir(parents=True)
        Image.fromarray(RAMP[index:].astype(kind)).save(tmp_path / folder / "1.tif")
    Image.new("L", (2, 2)).save(tmp_path / "anna/a.png")
    images = read_images(tmp_path)
    assert (images.pixels.shape, images.people) == ((4, 11, 10), ["anna", "anna", "bo", "anna"])
    np.testing.assert_allclose(images.pixels[1:].mean(axis=(1, 2)), RAMP.mean() / 255, atol=0.06)


def test_a_zip_file_reads_as_its_folder(data, tmp_path):
    with zipfile.ZipFile(tmp_path / "f.zip", "w") as archive:
        for path in (data / "faces/att_faces").glob("s[12]/*"):
            archive.write(path, f"faces/{path.parent.name}/{path.name}")
        archive.writestr("__MACOSX/faces/s1/._1.pgm", "junk")
    packed, loose = read_images(tmp_path / "f.zip"), read_images(data / "faces/att_faces")
    np.testing.assert_array_equal(packed.pixels, loose.pixels[:20])
    assert (packed.people, packed.notes) == (loose.people[:20], ())


@pytest.mark.parametrize(
    ("name", "arrange"),
    [
        ("a.npy", lambda faces: faces),
        ("a.npy", lambda faces: faces.reshape(60, -1)),
        ("a.npy", lambda faces: (255 * faces).round().astype(np.uint8)[..., None].repeat(3, -1)),
        ("a.npy", lambda faces: faces[:, None].repeat(3, 1)),
        ("a.npy", lambda faces: faces.swapaxes(1, 2).reshape(60, -1).T),
        ("a.mat", lambda faces: 255 * faces.swapaxes(1, 2).reshape(60, -1)),
        ("a.mat", lambda faces: faces.reshape(60, -1)),
        ("a.mat", lambda faces: faces.transpose(1, 2, 0)),
    ],
)
def test_arrays_come_out_the_right_way_up(data, tmp_path, name, arrange):
    faces = read_images(data / "faces/att_faces").pixels[::5][:60]
    if name.endswith(".mat"):
        scipy.io.savemat(tmp_path / name, {"fea": arrange(faces), "gnd": np.arange(60) // 2 + 1.0})
    else:
        np.save(tmp_path / name, arrange(faces))
    images = read_image_array(tmp_path / name, None, None, None)
    np.testing.assert_allclose(images.pixels, faces, atol=1e-5)
    assert images.people[2] == ("2" if name.endswith(".mat") else "")


@pytest.mark.parametrize("name", ["olivettifaces.mat", "ORL_32x32_v73.mat"])
def test_public_matlab_files_are_upright(data, name):
    images = read_image_array(data / "faces" / name, None, None, None)
    mean = images.pixels.mean(0)
    assert (len(images.pixels), len(set(images.people))) == (400, 40)
    assert np.abs(mean - mean[:, ::-1]).mean() < np.abs(mean - mean[::-1]).mean() / 2
    assert mean[: len(mean) // 8].mean() > mean[-len(mean) // 8 :].mean() + 0.1  # the forehead is on top


def test_faces_in_phone_photos_are_found_and_aligned(tmp_path):
    pytest.importorskip("cv2")
    heif = pytest.importorskip("pillow_heif")
    portrait, random = Image.fromarray(skimage.data.astronaut()), np.random.default_rng(0)
    for number, (side, tilt, place) in enumerate([(2400, 0, (0, 0)), (1700, 14, (1900, 900)), (2000, -12, (900, 500))]):
        photo = Image.fromarray(random.integers(0, 256, (6, 8, 3), np.uint8)).resize((4000, 3000))
        photo.paste(portrait.resize((side, side)).rotate(tilt), place)
        if number:
            exif = Image.Exif()
            exif[0x0112] = 6
            photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / f"IMG_{number}.JPG", exif=exif)
        else:
            heif.from_pillow(photo.reduce(3)).save(tmp_path / "IMG_0.HEIC", enc_params={"preset": "ultrafast"})
    Image.fromarray(skimage.data.grass()).resize((2000, 1500)).save(tmp_path / "IMG_9.jpg")
    images = read_images(tmp_path, align=None)
    assert images.notes == ("Left out IMG_9.jpg: no face was found in it",)
    assert np.corrcoef(images.pixels.reshape(3, -1)).min() > 0.85
    assert np.corrcoef(read_images(tmp_path, align=False).pixels[:3].reshape(3, -1)).min() < 0.3


@pytest.mark.parametrize(
    "naming",
    [
        "{0}/{1}.png",
        "{0}/day{1}/a.png",
        "set/{0}/images/{1}.png",
        "{0}{1}.png",
        "{0}_take{1}.png",
        "{1}_{0}.png",
        "User.{0}.{1}.jpg",
    ],
)
def test_people_are_told_apart_however_they_are_named(naming):
    people = people_of([naming.format(name, take) for name in ("ann", "bo", "cy") for take in (1, 2)])
    assert people[::2] == people[1::2]
    assert len(set(people) - {""}) == 3


@pytest.mark.parametrize(
    "naming", ["IMG_000{}.JPG", "{}.png", "IMG-20240101-WA000{}.jpg", "WhatsApp Image 2024-01-0{} at 10.10.jpeg"]
)
def test_a_cameras_names_name_nobody(naming):
    assert set(people_of([naming.format(number) for number in range(4)])) == {""}


def test_a_given_height_people_by_images_and_byte_labels(data, tmp_path):
    faces = read_images(data / "faces/att_faces").pixels.reshape(40, 10, 112, 92)[:, :3]
    flat, names = faces.reshape(120, 112, 92), np.char.encode([f"é{n // 3}" for n in range(120)], "utf-8")
    for values, height in ((faces, None), (flat.reshape(120, -1), 112), (flat.swapaxes(1, 2).reshape(120, -1), 112)):
        np.savez(tmp_path / "a.npz", x_test=values, y_test=names, y_train=np.arange(120))
        images = read_image_array(tmp_path / "a.npz", None, height, None)
        np.testing.assert_array_equal(images.pixels, flat)
        assert images.people[3] == ("é1" if height else "2")

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from milviz import InputError, read_images
from milviz.encoders.marks import Look, are_on_black, look_of, read_masks
from milviz.encoders.masks import split_off_masks
from milviz.io.files import File
from tests.encoders.raw import noise, saved, tiff

SIDE = 56
MARK = np.zeros((SIDE, SIDE), bool)
MARK[8:20, 10:25] = MARK[35:50, 30:44] = True


def photograph(seed=0, form="PNG"):
    colours = np.dstack([noise(seed + i, 14, 14) for i in range(3)])
    return saved(Image.fromarray(colours).resize((SIDE, SIDE)), form)


def painted(ground, mark, kind=np.uint8):
    return np.array([ground, mark], kind)[MARK.astype(int)]


def with_palette(numbers, *colours, **options):
    image = Image.fromarray(numbers.astype(np.uint8))
    image.putpalette([level for colour in colours for level in colour])
    return saved(image, **options)


def numbered(kind, run):
    numbers = np.zeros(MARK.shape, kind)
    numbers[MARK] = np.arange(MARK.sum()) // run + 1
    return numbers


ROUND = Image.new("L", (8 * SIDE, 8 * SIDE))
ImageDraw.Draw(ROUND).ellipse((70, 90, 300, 350), fill=255)
FORMS = {
    "0 and 1": saved(painted(0, 1)),
    "one bit": saved(MARK),
    "white first in the palette": with_palette(~MARK, (255,) * 3, (0,) * 3),
    "a palette with no black": with_palette(MARK, (68, 1, 84), (253, 231, 37)),
    "a palette that is all black": with_palette(MARK, (0,) * 3, (0,) * 3),
    "a clear colour": with_palette(MARK, (255,) * 3, (0,) * 3, transparency=0),
    "red on white": saved(painted((255,) * 3, (255, 0, 0))),
    "black on white": saved(painted(255, 0)),
    "black on white, as a JPEG": saved(painted(255, 0), "JPEG"),
    "dark blue": saved(painted((0,) * 3, (0, 0, 1))),
    "classes from 1": saved(painted(1, 2)),
    "thin objects": saved(numbered(np.uint8, 2)),
    "objects in 16 bits": saved(numbered(np.uint16, 5) * 300),
    "objects in 64 bits": tiff(numbered(np.int64, 5)),
    "probabilities": tiff(painted(0, 0.9, float) + noise(0, SIDE, SIDE) / 2550 * MARK),
    "nearly opaque": saved(painted((0, 0, 0, 254), (255,) * 4)),
    "evenly faint": saved(painted((0, 0, 0, 100), (255, 255, 255, 100))),
    "alpha alone": saved(painted((255, 255, 255, 0), (255, 255, 255, 90))),
    "black ink": saved(painted((0,) * 4, (0, 0, 0, 255))),
    "a clear margin": saved(
        np.dstack([painted(0, 255), np.pad(np.full((52, 52), 255, np.uint8), 2)])
    ),
    "JPEG": saved(painted(0, 255), "JPEG"),
    "once a JPEG": saved(Image.open(io.BytesIO(saved(painted(0, 255), "JPEG")))),
    "twice the size": saved(MARK.repeat(2, 0).repeat(2, 1)),
}


def marks_in(*masks):
    files = [File.of_bytes("mask", mask) for mask in masks]
    return read_masks(files, File.of_bytes("image", photograph()), are_on_black(files))


@pytest.mark.parametrize("form", FORMS)
def test_a_mask_is_known_and_read_by_what_it_shows(form):
    assert np.array_equal(marks_in(FORMS[form]), MARK)
    assert look_of(File.of_bytes("x", FORMS[form])) == Look.MASK


@pytest.mark.parametrize("blur", [0, 1, 3])
def test_a_soft_edge_is_cut_in_its_middle(blur):
    soft = ROUND.resize((SIDE, SIDE)).filter(ImageFilter.GaussianBlur(blur))
    assert np.array_equal(marks_in(saved(soft)), np.asarray(soft) > 127)


def test_several_masks_add_up_and_blank_ones_add_nothing():
    clear = saved(np.zeros((SIDE, SIDE, 4), np.uint8))
    black = with_palette(np.ones(MARK.shape), (255,) * 3, (0,) * 3)
    assert np.array_equal(marks_in(saved(MARK), clear, black, saved(MARK.T)), MARK | MARK.T)


@pytest.mark.parametrize(
    ("plain", "other", "keys"),
    [
        (painted((255,) * 3, (255,) * 3), "red on white", 0),
        (painted((68, 1, 84), (68, 1, 84)), "a palette with no black", 0),
        (painted((128, 0, 0), (128, 0, 0)), "dark blue", 4),
        (painted(255, 255), "black on white", 0),
        (painted(255, 0), "one bit", 4),
        (painted(1, 1), "classes from 1", 0),
        (painted(1, 2), "0 and 1", 4),
    ],
)
def test_the_other_masks_tell_whether_one_with_no_black_is_full_or_blank(plain, other, keys):
    files = {"a.png": photograph(), "b.png": photograph(1)}
    bags = read_images(files | {"masks/a.png": saved(plain), "masks/b.png": FORMS[other]})
    assert bags.instance_labels[:4].sum() == keys
    assert bags.instance_labels[4:].tolist() == [True, False, False, True]


def spots(seed):
    """As under a fluorescence microscope, with the background set to 0."""
    rng, (y, x) = np.random.default_rng(seed), np.indices(MARK.shape)
    light = sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / 8) for a, b in rng.uniform(0, SIDE, (5, 2)))
    return saved(rng.poisson(200 * light).clip(0, 255).astype(np.uint8))


def split(names, **options):
    """Of files in which a star marks a mask. Gives the images, and their masks, by name."""
    files = [
        File.of_bytes(name.strip("*"), saved(MARK) if "*" in name else photograph(i))
        for i, name in enumerate(names)
    ]
    images, masks = split_off_masks(files, None, [], **options)
    return {image.name: sorted(mask.name for mask in masks.get(image, [])) for image in images}


@pytest.mark.parametrize(
    ("image", "masks"),
    [
        ("{c}/{n}.jpg", "{c}/{n}.png"),
        ("{c}/{n}.png", "{c}/{n}_outline.png|{c}/{n}_outline_2.png"),
        ("{c}/{n}.png", "{c}/{n}m.png"),
        ("{c}/{n}.png", "{c}/roi-00{n}.png"),
        ("{c}/{n}.png", "Umrisse/{c}/{n}.png"),
        ("{c}/{n}.png", "{c}_lesions/{n}.png"),
        ("{c}/{n}.png", "masks/{c}_{n}.png"),
        ("{c}/{c} ({n}).png", "{c}/{c} ({n})_mask.png|{c}/{c} ({n})_mask_1.png"),
        ("{c}/img_{n}.png", "{c}/mask_{n}.png"),
        ("images/{c}/{n}.png", "objects/{c}/{n}/0.png|objects/{c}/{n}/1.png"),
        ("{c}x{n}/images/{c}x{n}.png", "{c}x{n}/masks/f3a.png|{c}x{n}/masks/9e1.png"),
        ("{c}/case{n}/image.png", "{c}/case{n}/mask.png"),
        ("{c}/case{n}/photo.png", "{c}/case{n}/label.png"),
        ("{c}/images/{n}_training.tif", "{c}/1st_manual/{n}_manual1.gif"),
        ("{c}/{n}.png", "masks_1/{c}/{n}.png|masks_2/{c}/{n}.png"),
        ("label_{c}/{n}.png", "label_{c}/SegmentationClass/{n}.png"),
        ("{c}/मिल é{n}.png", "gt/{c}/मिल e\u0301{n}.png"),
    ],
)
@pytest.mark.parametrize("classes", [("good", "bad"), ("0", "1")])
def test_masks_are_paired_in_every_layout(image, masks, classes):
    expected = {
        image.format(c=c, n=n): sorted(masks.format(c=c, n=n).split("|"))
        for c in classes
        for n in (0, 1, 2, 11)
    }
    names = [*expected, *(f"*{mask}" for each in expected.values() for mask in each)]
    assert (
        split(np.random.default_rng(0).permutation(names).tolist(), needs_classes=True) == expected
    )


@pytest.mark.parametrize(
    "names",
    [
        "masks/1.png masks/2.png gloves/1.png gloves/2.png",
        "with_mask/1.png without_mask/1.png",
        "a/1.png a/1_mask.png b/1.png b/1_mask.png",
        "photos/1.png photos/2.png *drawings/1.png *drawings/2.png",
        "cats/1.png dogs/1.png *drawings/1.png",
        "*circles/1.png *squares/1.png *stars/2.png",
        "*label_0/1.png *label_1/1.png",
    ],
)
def test_classes_are_not_taken_for_masks(names):
    assert split(names.split(), needs_classes=True) == {n.strip("*"): [] for n in names.split()}


def test_dark_photographs_are_not_taken_for_masks():
    files = {f"{c}/{n}.png": photograph(n) for c in "ab" for n in range(3)}
    files |= {f"{c}/{n}_dapi.png": spots(n) for c in "ab" for n in range(3)}
    assert len(read_images(files)) == 12


def test_no_real_photograph_looks_like_a_mask_even_if_mostly_blank(real_data):
    for name in ("img76.jpg", "img94.jpg", "img95.jpg"):
        path = real_data / "real" / "colon_images" / name
        for data in (path.read_bytes(), saved(Image.open(path))):
            assert look_of(File.of_bytes(name, data)) == Look.PHOTOGRAPH


def test_a_mask_of_no_image_is_left_out_and_one_of_two_is_refused():
    names = ["good/1.png", "good/2.png", "bad/1.png", "*masks/bad/1.png", "*masks/bad/2.png"]
    assert split(names) == {"good/1.png": [], "good/2.png": [], "bad/1.png": ["masks/bad/1.png"]}
    with pytest.raises(InputError, match=r"masks/1.png fits several images: 'good/1.png'"):
        split([*names[:3], "*masks/1.png"])

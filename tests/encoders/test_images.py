import io
import shutil

import imagecodecs
import numpy as np
import pytest
from PIL import Image

import milviz
from milviz import InputError, read_images
from milviz.encoders import texture
from milviz.encoders.images import preview_patches
from milviz.encoders.patches import Grid, coverage, default_patch_size
from milviz.io import photographs
from milviz.io.questions import Question
from tests.encoders.raw import images, noise, saved, written

CLASSES = images("good/a.png", "good/b.png", "bad/c.png", "bad/d.png")


def labels(bags):
    return dict(zip(bags.ids, bags.labels, strict=True))


def test_a_folder_a_zip_and_uploads_give_the_same_bags(tmp_path):
    folder = written(tmp_path / "set", CLASSES)
    archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set")
    first, *others = map(read_images, (folder, archive, dict(sorted(CLASSES.items()))))
    assert labels(first) == {"a.png": "good", "b.png": "good", "c.png": "bad", "d.png": "bad"}
    assert [bags.fingerprint for bags in others] == [first.fingerprint] * 2


def test_a_table_gives_the_roles_and_its_other_columns_are_never_features():
    table = (
        b"image;label;defect;patient;hospital;split;age\nD;bad;crack;p2;south;test;61\n"
        b"x/a.jpg;good;none;p1;north;train;40\nc.png;bad;pit;p1;north;train;52\ngone;bad;;p;n;test;1"
    )
    bags = read_images(CLASSES | {"labels.csv": table})
    assert labels(bags) == {"D": "bad", "x/a.jpg": "good", "c.png": "bad"}
    assert (bags.groups.tolist(), bags.sites[0]) == (["p2", "p1", "p1"], "south")
    assert bags.is_test.tolist() == [True, False, False]
    assert bags.feature_names == texture.FEATURE_NAMES
    assert bags.columns["defect"].tolist() == ["crack"] * 2 + ["none"] * 2 + ["pit"] * 2
    assert np.array_equal(bags[0], read_images({"d.png": CLASSES["bad/d.png"]})[0])
    assert "'gone'" in bags.notes[0] and "'b.png'" in bags.notes[1]
    asked = read_images(CLASSES | {"labels.csv": table}, numeric="age")
    assert (asked.feature_names[0], asked[2][:, 0].tolist()) == ("age", [52, 52])
    again = read_images(CLASSES | {"labels.csv": table}, like=asked)
    assert np.array_equal(again.instances[:6], asked.instances)


def test_folders_give_the_split_and_two_levels_are_asked_about():
    bags = read_images(images("train/ok/1.png", "train/bad/1.png", "test/ok/1.png"))
    assert (bags.labels.tolist(), bags.is_test.tolist()) == (["ok", "bad", "ok"], [0, 0, 1])
    files = images("north/ok/1.png", "north/bad/2.png", "south/ok/3.png")
    with pytest.raises(Question) as asked:
        read_images(files)
    assert list(asked.value.candidates) == ["folder 1", "folder 2"]
    bags = read_images(files, label="folder 2", site="folder 1")
    assert bags.sites.tolist() == ["north", "north", "south"]


def test_a_table_for_each_side():
    tables = {"train.csv": b"id,label\na,0\nc,1\n", "test.csv": b"id,label\nb,0\nd,1\n"}
    bags = read_images(CLASSES | tables)
    assert sorted(bags.ids[bags.is_test]) == ["b", "d"] and len(bags) == 4


@pytest.mark.parametrize("seed", range(20))
def test_patches_cover_every_pixel_and_are_cut_where_they_say(seed):
    rng = np.random.default_rng(seed)
    width, height, side = map(int, rng.integers(8, 70, 3))
    grid = Grid.of((width, height), side, rng.choice([0, 0.25, 0.5]))
    pixels, covered = noise(seed, width, height), np.zeros((height, width), bool)
    cut = np.concatenate(list(grid.rows(pixels)))
    for (x, y), patch in zip(grid.corners.astype(int), cut, strict=True):
        assert np.array_equal(patch, pixels[y : y + side, x : x + side])
        covered[y : y + side, x : x + side] = True
    assert covered.all() and len(np.unique(grid.corners, axis=0)) == len(grid)


def test_patch_sizes_overlap_and_the_preview():
    files = {"a.png": saved(noise(0, 64, 64)), "tiny.png": saved(noise(1, 5, 3))}
    for size, overlap, count in ((32, 0, 4), (32, 0.5, 9), (60, 0, 4)):
        bags = read_images(files, patch_size=size, overlap=overlap)
        assert bags.sizes.tolist() == [count, 1] and np.isfinite(bags.instances).all()
        assert preview_patches(files, size, overlap).n_patches == count + 1
    assert [default_patch_size([size]) for size in ((300, 300), (4000, 3000))] == [28, 196]
    assert coverage(np.array([7]), 28, np.arange(0, 57, 14)).tolist() == [[0.25, 0.5, 0.25, 0]]


def test_one_picture_in_every_form_has_the_same_features():
    grey, turned = noise(0), Image.Exif()
    turned[274] = 6
    sideways = np.rot90(grey).copy()
    forms = {
        "grey.png": saved(grey),
        "rgb.bmp": saved(np.dstack([grey] * 3), "BMP"),
        "palette.gif": saved(grey, "GIF"),
        "alpha.png": saved(np.dstack([0 * grey, 255 - grey])),  # black ink, over white
        "deep.png": saved(grey.astype(np.uint16) * 257),
        "deep.tif": saved(grey.astype(np.uint16) * 257, "TIFF"),
        "turned.png": saved(sideways, exif=turned),
        "turned.tif": saved(sideways, "TIFF", exif=turned),
        "turned.webp": saved(sideways, "WEBP", exif=turned, lossless=True),
    }
    bags = read_images(forms)
    for name, rows in zip(forms, bags, strict=True):
        assert np.allclose(rows, bags[0]) and bags.originals[name].size == (56, 28), name


def test_deep_images_share_one_scale_which_new_images_follow():
    dim, bright = (saved(np.full((28, 28), level, np.uint16)) for level in (200, 4000))
    bags = read_images({"dim.png": dim, "bright.png": bright})
    column = bags.feature_names.index("mean brightness at scale 1")
    assert bags.instances[:, column] == pytest.approx([200 / 4095, 4000 / 4095], abs=0.003)
    assert np.array_equal(read_images({"new.png": dim}, like=bags)[0], bags[0])


@pytest.mark.parametrize("train_bits", [8, 12])
def test_a_new_deep_image_depends_on_no_other_file(train_bits):
    twelve, sixteen = (saved(noise(0).astype(np.uint16) * factor) for factor in (16, 257))
    train = read_images({"a.png": twelve if train_bits == 12 else saved(noise(0))})
    alone = read_images({"new.png": twelve}, like=train)
    among = read_images({"new.png": twelve, "other.png": sixteen}, like=train)
    assert np.array_equal(alone[0], among[0])
    column = train.feature_names.index("mean brightness at scale 1")
    for bag in among:
        np.testing.assert_allclose(bag[:, column], train[0][:, column], atol=0.005)


@pytest.mark.parametrize("encode", [imagecodecs.png_encode, imagecodecs.tiff_encode])
@pytest.mark.parametrize("factor", [1, 257])
def test_colour_of_16_bits_keeps_its_lower_bits(encode, factor):
    colour = np.dstack([noise(seed) for seed in range(3)])
    deep = read_images({"a.png": bytes(encode(colour.astype(np.uint16) * factor))})
    assert np.allclose(deep[0], read_images({"a.png": saved(colour)})[0])


@pytest.mark.parametrize("white", [1, 255])
@pytest.mark.parametrize("name", ["masks/c.png", "ground_truth/bad/c_mask.png", "bad/c_mask.png"])
def test_a_patch_that_touches_its_mask_is_a_key(name, white):
    mask = np.zeros((28, 56), np.uint8)
    mask[3, 28] = white
    files = images("good/a.png", "bad/c.png") | {name: saved(mask)}
    assert read_images(files).instance_labels.tolist() == [False, False, False, True]
    lacking = read_images(files | images("bad/d.png"))
    assert lacking.instance_labels is None and "'d.png'" in " ".join(lacking.notes)


def test_masks_by_folder_by_column_and_not_at_all(tmp_path):
    mask = saved(np.arange(56)[None].repeat(28, axis=0) < 5)
    files = images("a.png", "b.png")
    apart = written(tmp_path, {"a.png": mask, "b.png": mask})
    assert read_images(files, masks=apart).instance_labels.tolist() == [True, False] * 2
    named = files | {"x.png": mask, "t.csv": b"file,label,outline\na.png,1,x.png\nb.png,0,\n"}
    assert read_images(named, instance_label="outline").instance_labels.tolist() == [1, 0, 0, 0]
    faces = images("mask/1.png", "bare/2.png")
    assert read_images(faces).labels.tolist() == ["mask", "bare"]
    assert len(read_images(images("mask/1.png", "bare/1.png"), masks=False)) == 2


@pytest.mark.parametrize(
    ("files", "options", "said"),
    [
        ({"cut.png": saved(noise(0))[:400]}, {}, "cut.png cannot be read"),
        ({"cut.jpg": saved(noise(0), "JPEG")[:900]}, {}, "cut.jpg cannot be read"),
        ({"empty.jpg": b""}, {}, "empty.jpg cannot be read"),
        ({"vast.png": saved(Image.new("1", (9000, 9000)))}, {}, "vast.png has more than"),
        (
            {"bad/wide.png": saved(Image.new("1", (900, 900)))},
            {"patch_size": 8},
            "wide.png would make",
        ),
        ({"masks/a.png": saved(noise(0, 28, 56))}, {}, "masks/a.png is 28 × 56"),
        ({"t.csv": b"image,label\na,1\na,0\n"}, {}, "gives bag a two different labels"),
        ({"t.csv": b"image,label\nx,1\ny,0\n"}, {}, "No column of t.csv"),
        (images("bad/a.png") | {"t.csv": b"image,label\na,1\nb,0\n"}, {}, "fits several"),
        ({}, {"overlap": 50}, "share of the patch"),
        ({}, {"encoder": "minilm"}, "must be one of"),
        ({}, {"patchsize": 3}, "no option"),
    ],
)
def test_bad_input_is_named(files, options, said):
    with pytest.raises(InputError, match=said):
        read_images(CLASSES | files, **options)


def test_features_are_cached_by_content_and_a_cancel_keeps_them(monkeypatch, tmp_path):
    monkeypatch.setenv("MILVIZ_FEATURE_CACHE", str(tmp_path))
    calls, real = [], texture.texture
    monkeypatch.setattr(texture, "texture", lambda *given: calls.append(1) or real(*given))

    def cancel(share, step):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_images(CLASSES, progress=cancel)
    assert len(calls) == 2
    bags = read_images(CLASSES)
    renamed = read_images({f"{name}.png": data for name, data in CLASSES.items()})
    assert len(calls) == 4 and np.array_equal(renamed.instances, bags.instances)
    read_images(CLASSES, patch_size=14)
    assert len(calls) == 8


def test_a_saved_run_keeps_its_pictures_and_takes_new_images(tmp_path):
    files = images(*(f"{'good' if i % 2 else 'bad'}/{i}.png" for i in range(12)))
    files["bad/0.png"] = saved(Image.fromarray(noise(0)).resize((1000, 100)))
    bags = read_images(files, patch_size=40, overlap=0.25)
    milviz.fit_run(bags, bags[:3]).save(tmp_path / "run")
    run = milviz.load_run(tmp_path / "run")
    kept = run.test.originals["0.png"]
    assert (kept.size, photographs.restored(kept.picture).size) == ((1000, 100), (800, 80))
    new = read_images({"incoming/x.png": files["good/1.png"]}, like=run.train)
    assert new.labels is None and np.array_equal(new[0], bags[1])
    assert run.predict(new).score[0] == pytest.approx(run.predict().score[1])
    with pytest.raises(InputError, match="40 pixels"):
        read_images(files, like=run.train, patch_size=20)
    with pytest.raises(InputError, match="40 pixels"):
        run.predict(read_images(files))


def slides(**more):
    import h5py

    files = {"labels.csv": more.pop("table", b"slide,label\na,0\nb,1\n")}
    for seed, name in enumerate("ab"):
        with h5py.File(stream := io.BytesIO(), "w") as file:
            file["features"] = np.random.default_rng(seed).normal(size=(4, 3))
            file["coords"] = [[0, 0], [500, 0], [0, 500], [500, 500]]
            file["coords"].attrs.update(more.get("stated", {}))
        files[f"{name}.h5"] = stream.getvalue()
    return milviz.read_bags(files | {"thumbnails/a.jpg": saved(noise(0, *more["size"]), "JPEG")})


def test_a_slides_thumbnail_is_placed_only_where_its_scale_can_be_told():
    stated = {"level0_width": 4000, "level0_height": 1000, "patch_size_level0": 512}
    slide = slides(size=(80, 20), stated=stated).originals["a"]
    assert (slide.size, slide.patch, slide.picture is None) == ((4000, 1000), (512, 512), False)
    table = b"slide,label,width,height\na,0,8000,2000\nb,1,1,1\n"
    assert slides(size=(80, 20), table=table).originals["a"].size == (8000, 2000)
    assumed, unplaced = slides(size=(50, 50)), slides(size=(80, 20))
    assert assumed.originals["a"].size == (1000, 1000) and "taken to end" in " ".join(assumed.notes)
    assert "a" not in unplaced.originals and "not shown" in " ".join(unplaced.notes)

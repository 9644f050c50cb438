import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from milviz import InputError, read_documents, read_images, read_slides
from milviz._utils.progress import silent
from milviz.data.originals import Encoder
from milviz.encoders.bert import Bert
from milviz.encoders.minilm import MiniLM
from milviz.encoders.pretrained import MODELS
from tests.encoders.raw import images, noise, saved
from tests.encoders.scans import CORNERS, write_slide

TEXTS = pd.DataFrame(
    {"text": ["The battery dies fast. The soup was tasty.", "It runs out of power in an hour."]}
)


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MILVIZ_FEATURE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def minilm():
    if not MODELS["minilm"].is_installed:
        assert not os.environ.get("CI"), "CI must have the extra 'text'"
        pytest.skip("the extra 'text' is not installed")
    return read_documents(TEXTS, "minilm")


def test_minilm_knows_meaning_and_padding_changes_nothing(minilm, monkeypatch, tmp_path):
    battery, soup, power = minilm.instances
    assert battery @ power > 0.4 > 0.2 > battery @ soup and power @ power == pytest.approx(1)
    assert MODELS["minilm"].is_on_disk
    monkeypatch.setenv("MILVIZ_FEATURE_CACHE", str(tmp_path / "other"))
    alone = read_documents({"a.txt": b"The soup was tasty."}, like=minilm)
    assert np.allclose(alone[0], soup, atol=1e-5)
    monkeypatch.setattr("milviz.encoders.minilm.MiniLM", None)  # the cache answers
    assert np.array_equal(read_documents({"b.txt": b"The soup was tasty."}, "minilm")[0], alone[0])


def test_minilm_gives_the_reference_vectors(minilm, real_data):
    texts = pd.read_csv(real_data / "shift" / "reviews_sentences.csv").text[1:2]
    expected = np.load(real_data / "shift" / "reviews_minilm.npy")[1].astype(float)
    found = read_documents(texts.to_frame(), "minilm")[0][0]
    assert np.allclose(found, expected / np.linalg.norm(expected), atol=1e-3)


def test_a_sentence_is_cut_by_its_tokens_and_noted_also_from_the_cache(minilm):
    fits, long = "a " * 254, "a " * 254 + "zebra"  # a token more opens and closes each
    texts = pd.DataFrame({"text": [fits, long, "好" * 300]})
    for bags in (read_documents(texts, "minilm"), read_documents(texts, "minilm")):
        assert "missed the end of 2 sentences" in " ".join(bags.notes)
        assert np.allclose(bags[0], bags[1], atol=1e-5)
    assert "missed" not in " ".join(minilm.notes)


@pytest.mark.slow
def test_bert_in_numpy_agrees_with_onnx_runtime(minilm):
    from huggingface_hub import hf_hub_download

    for name in ("config.json", "model.safetensors"):
        path = hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name)
    model = MiniLM(MODELS["minilm"].folder(Encoder("minilm"), False, silent))
    model.network = Bert(Path(path).parent)
    assert np.allclose(model(list(minilm.texts))[0], minilm.instances, atol=1e-5)


@pytest.mark.slow
def test_multilingual_finds_each_sentences_translation(minilm):
    texts = [
        "The battery dies fast. The soup was tasty. The train is late.",
        "电池很快就没电了。汤很好喝。火车晚点了。",
        "बैटरी जल्दी खत्म हो जाती है। सूप स्वादिष्ट था। ट्रेन देर से चल रही है।",
        "البطارية تنفد بسرعة. كان الحساء لذيذا. القطار متأخر.",
    ]
    english, *others = read_documents(pd.DataFrame({"text": texts}), "multilingual")
    for other in others:
        assert np.array_equal(english @ other.T > 0.6, np.eye(3))


def test_only_naming_an_encoder_downloads_it(minilm, monkeypatch, capsys):
    import huggingface_hub

    asked = []

    def offline(repository, name, revision, force_download):
        asked.append(revision)
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    new = {"a.txt": b"Something new."}
    with pytest.raises(InputError, match=r"Name that encoder to download .*87 MB"):
        read_documents(new, like=minilm)
    assert not asked and not MODELS["minilm"].is_on_disk
    with pytest.raises(InputError, match="could not be downloaded"):
        read_documents(new, "minilm", like=minilm)
    assert asked == [MODELS["minilm"].revision] and "87 MB" in capsys.readouterr().err


def test_a_model_from_a_folder(minilm, tmp_path):
    downloaded = MODELS["minilm"].folder(Encoder("minilm"), False, silent)
    folder = shutil.copytree(downloaded, tmp_path / "model")
    bags = read_documents({"a.txt": b"New words."}, "minilm", model_folder=folder)
    assert bags.schema.encoder == minilm.schema.encoder  # so the pinned checksum is right
    (folder / "onnx" / "model.onnx").write_bytes(b"something else")
    with pytest.raises(InputError, match="other weights"):
        read_documents(TEXTS, like=bags)
    with pytest.raises(InputError, match=r"The model in .* cannot be read"):
        read_documents(TEXTS, "minilm", model_folder=folder)
    with pytest.raises(InputError, match=r"lacks onnx/model\.onnx"):
        read_documents(TEXTS, "minilm", model_folder=tmp_path)


def test_a_download_with_another_hash_is_not_used_and_is_fetched_again(tmp_path, monkeypatch):
    hub, asked = pytest.importorskip("huggingface_hub"), []

    def download(repository, name, revision, force_download):
        asked.append(force_download)
        (tmp_path / name).write_bytes(b"abc" if len(asked) > 1 else b"abd")
        return str(tmp_path / name)

    def cached(repository, name, revision):
        return str(tmp_path / name) if asked else None

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "try_to_load_from_cache", cached)
    of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # FIPS 180-2
    model = replace(MODELS["minilm"], files={"weights": of_abc})
    with pytest.raises(InputError, match="SHA-256 differs"):
        model.folder(Encoder("minilm"), True, silent)
    with pytest.raises(InputError, match="damaged on this computer"):
        model.folder(Encoder("minilm"), False, silent)
    assert model.folder(Encoder("minilm"), True, silent) == tmp_path and asked == [False, True]


def test_telemetry_is_off_before_the_runtime_loads(minilm):
    code = """
import os, sys, milviz
def hook(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(hook)
milviz.read_documents({"a.txt": b"Words that no cache has."}, "minilm")"""
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [b"1"]


def test_a_missing_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(MODELS, "dinov2", replace(MODELS["dinov2"], modules=("no_such_module",)))
    with pytest.raises(InputError, match=r'pip install "\.\[vision\]"'):
        read_images(images("a.png"), "dinov2")


needs_vision = pytest.mark.skipif(
    not os.environ.get("MILVIZ_TEST_DINOV2"), reason="set MILVIZ_TEST_DINOV2=1"
)


@needs_vision
@pytest.mark.parametrize(("token", "registers"), [(14, 4), (16, 0), (16, 1)])
def test_dinov2_follows_a_folders_configuration(token, registers, tmp_path):
    import torch
    import transformers

    sizes = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        "dinov2_with_registers" if registers else "dinov2",
        patch_size=token,
        **sizes | ({"num_register_tokens": registers} if registers else {}),
    )
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(tmp_path)
    pixels = np.dstack([noise(seed, 6 * token, 4 * token) for seed in range(3)])
    options = {"model_folder": tmp_path, "patch_size": 2 * token}
    bags = read_images({"a.png": saved(pixels)}, "dinov2", **options)
    scaled = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        states = model(torch.tensor(scaled).float().permute(2, 0, 1)[None]).last_hidden_state
    tokens = states[0, -24:].numpy().reshape(4, 6, 12)
    expected = [tokens[y : y + 2, x : x + 2].mean(axis=(0, 1)) for y in (0, 2) for x in (0, 2, 4)]
    assert np.allclose(bags[0], expected, atol=1e-3)
    if registers:
        transformers.AutoConfig.for_model("dinov2", patch_size=token, **sizes).save_pretrained(
            tmp_path
        )
        with pytest.raises(InputError, match="do not fit its config"):
            read_images({"b.png": saved(pixels[::-1])}, "dinov2", **options)


@needs_vision
def test_dinov2_gives_the_mean_of_each_patchs_tokens():
    import torch
    from transformers import AutoModel

    pixels = np.dstack([noise(seed, 84, 56) for seed in range(3)])
    long = saved(Image.fromarray(pixels).resize((1000, 30)))
    bags = read_images({"a.png": saved(pixels), "long.png": long}, "dinov2")
    model = AutoModel.from_pretrained("facebook/dinov2-small", revision=MODELS["dinov2"].revision)
    scaled = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        states = model(torch.tensor(scaled).float().permute(2, 0, 1)[None]).last_hidden_state
    tokens = states[0, 1:].numpy().reshape(4, 6, 384)
    expected = [tokens[y : y + 2, x : x + 2].mean(axis=(0, 1)) for y in (0, 2) for x in (0, 2, 4)]
    assert np.allclose(bags[0], expected, atol=1e-3)
    assert bags[1].shape == (72, 384) and np.isfinite(bags[1]).all()


def scaled_patches(path, mean, spread, side):
    import torch

    whole = Image.open(path)
    patches = [whole.crop((x, y, x + 128, y + 128)).resize((side, side)) for x, y in CORNERS]
    return torch.tensor((np.array(patches) / 255 - mean) / spread).float().permute(0, 3, 1, 2)


@needs_vision
def test_dinov2_gives_the_class_token_of_each_patch_of_a_slide(tmp_path):
    from transformers import AutoModel

    bags = read_slides(path := write_slide(tmp_path / "a.tiff", True), "dinov2", 128)
    model = AutoModel.from_pretrained("facebook/dinov2-small", revision=MODELS["dinov2"].revision)
    patches = scaled_patches(path, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], 224)
    assert np.allclose(bags[0], model(patches).pooler_output.detach(), atol=1e-3)


@needs_vision
@pytest.mark.parametrize("kind", ["vit", "resnet"])
def test_slides_take_any_model_from_a_folder_but_never_a_pickle(kind, tmp_path):
    import torch
    import transformers

    sizes = {
        "vit": {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2},
        "resnet": {"embedding_size": 8, "hidden_sizes": [12], "depths": [1]},
    }
    config = transformers.AutoConfig.for_model(kind, image_size=64, **sizes[kind])
    model = transformers.AutoModelForImageClassification.from_config(config).eval()
    model.save_pretrained(folder := tmp_path / "model")
    path = write_slide(tmp_path / "a.tiff", True)
    for mean in (0.5, 0.7):  # the features of the first must not be reused
        stated = {"image_mean": [mean] * 3, "image_std": [0.25] * 3, "size": {"shortest_edge": 64}}
        (folder / "preprocessor_config.json").write_text(json.dumps(stated))
        output = model.base_model(scaled_patches(path, mean, 0.25, 64))
        expected = output.last_hidden_state[:, 0] if kind == "vit" else output.pooler_output
        bags = read_slides(path, patch_size=128, model_folder=folder)
        assert np.allclose(bags[0], expected.flatten(1).detach(), atol=1e-4)
    with pytest.raises(InputError, match="not a DINOv2"):
        read_slides(path, "dinov2", model_folder=folder)
    (folder / "model.safetensors").unlink()
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="can run code"):
        read_slides(path, model_folder=folder)
